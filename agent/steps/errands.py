"""What someone who comes back to a project's live evaluators asks for. Each pattern must fit the whole reply."""

import re
from collections.abc import Sequence
from typing import Literal

from ..common.records import Data
from .patterns import either, maybe, phrase
from .questions import options
from .words import chosen

VISIT_OPTIONS = options(
    failures="show this week's failures",
    report="show the whole report",
    fix="revise an evaluator, and test it before it goes live",
    pause="stop one from scoring",
    resume="switch a paused one back on",
    queue="send its failures to an annotation queue",
    save="add this week's failures to a dataset",
    add="add another evaluator",
    done="finish",
)
WEEK = 7

_NUMBERS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1}
_DAYS = {"today": 1, "yesterday": 2, "month": 30}
_IT = maybe(" it", " this", " that", " (?:this|that|the) (?:one|evaluator|rule|check|judge)")
_SHOW = maybe("show me ", "show ")
_ARTICLE = maybe("an? ", "the ")
_FEW_WORDS = r"[\w' ]{0,30}"
_QUALIFIER = "(?:(?:the|it|its|it's|all|this|last|latest|recent|week's|month's|today's|yesterday's) )"
_RUNS = maybe("(?:the|number|run|failure)s? ") + r"#?(?P<runs>[\w ,#-]*?)" + maybe(" ones?")
"""As in "runs 1 and 3" or "the last one". `_take_runs` reads the words."""
_IS = either("'s ", " is ", " was ", " are ", " were ")
_REASON = maybe(either(r"\s*[:,;.-]\s*", " because ") + "(?P<words>.+)")
_CALLED = maybe(" (?:called |named )?(?P<words>.+?)")


def _request(*parts: str) -> re.Pattern[str]:
    return phrase(*parts, maybe(",? please"))


type Action = Literal[
    "failures",
    "more",
    "open",
    "false_alarm",
    "real",
    "report",
    "fix",
    "pause",
    "resume",
    "queue",
    "save",
    "add",
    "done",
]

_PHRASES: dict[Action, re.Pattern[str]] = {
    # show me this week's failed runs for it
    "failures": _request(
        maybe("(?:show|list)(?: me)? ", "what (?:are|were) "),
        _QUALIFIER + "{0,4}",
        either("failures?", "(?:failing|failed|flagged) (?:run|trace|thread)s?", "what (?:has )?failed"),
        maybe(r" (?:of|for|from|in|this|today|yesterday)\b" + _FEW_WORDS),
    ),
    # 2 is a false alarm: they asked for it
    "false_alarm": _request(_RUNS, _IS, either("(?:an? |all |both )?false (?:alarm|positive)s?", "fine"), _REASON),
    # 1 and 3 are real failures
    "real": _request(_RUNS, _IS, maybe("an? "), "real", maybe(" failures?"), _REASON),
    # open 2; show me the second one
    "open": _request(
        either("open ", "show me ", "show "),
        maybe("the ", "number ", "failure "),
        "#?(?P<runs>[0-9]{1,3}|[a-z]+(?= one))",
        maybe(" one"),
    ),
    "more": _request(_SHOW, "more", maybe(" failures")),
    "report": _request(_SHOW, maybe("the "), maybe("whole ", "full "), either("report", "chart", "trend")),
    # fix it: allow short replies
    "fix": _request(either("fix", "revise"), _IT, maybe("[:,]? (?P<words>.+)")),
    "pause": _request(either("pause", "disable", f"(?:switch|turn){_IT} off"), _IT),
    "resume": _request(either("resume", "unpause", "enable", f"(?:switch|turn){_IT} (?:back )?on"), _IT),
    # send its failures to a review queue called triage
    "queue": _request(
        maybe(f"(?:send|route) {_FEW_WORDS} to {_ARTICLE}(?:review |annotation )?"), "queue", _IT, _CALLED
    ),
    # save them to a dataset called regressions. The words after "save" are as few as can be.
    "save": _request("save", f"(?: {_FEW_WORDS}?)??", maybe(f" to {_ARTICLE}dataset{_CALLED}")),
    "add": _request("add", maybe(" (?:an|another|a new)(?: one| evaluator)?")),
    "done": _request(either("done", "finish", "quit", "exit", "no", "nothing", "that's all")),
}
# A verb says more than the word "failures" after it.
_ORDER: list[Action] = [*(action for action in _PHRASES if action != "failures"), "failures"]


class Errand(Data):
    action: Action
    name: str | None = None
    """The evaluator, if the words name one."""
    numbers: list[int] = []
    """Of failures in the last list. -1 is its last."""
    run_ids: list[str] = []
    """Whole ids, or how they begin."""
    words: str = ""
    """A reason, what to change, or the name of a queue or dataset."""
    days: int = WEEK


def errand_of(text: str, names: Sequence[str]) -> Errand | None:
    """`names` are those of the live evaluators."""
    said, name = _with_name_taken_out(" ".join(text.replace("\u2019", "'").split()), names)
    if said.isdigit():
        return None  # an option's number, which only the question can read
    said = chosen(said, VISIT_OPTIONS) or said
    for action in _ORDER:
        if match := _PHRASES[action].fullmatch(said):
            parts = match.groupdict()
            errand = Errand(action=action, name=name, words=(parts.get("words") or "").strip('"'), days=_days(said))
            if _take_runs(errand, parts.get("runs") or ""):
                return errand
    return None


def _with_name_taken_out(said: str, names: Sequence[str]) -> tuple[str, str | None]:
    for name in sorted(names, key=len, reverse=True):
        without, count = re.subn(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "it", said, count=1, flags=re.IGNORECASE)
        if count and said.lower() not in (option.value for option in VISIT_OPTIONS):
            return ("failures" if without == "it" else without), name
    return said, None


def _take_runs(errand: Errand, said: str) -> bool:
    """False if the words are not about runs."""
    for word in re.findall(r"[\w-]+", said.lower()):
        if word.isdigit() and len(word) <= 3:
            errand.numbers.append(int(word))
        elif word in _NUMBERS:
            errand.numbers.append(_NUMBERS[word])
        elif re.fullmatch(r"[0-9a-f][0-9a-f-]{5,}", word):
            errand.run_ids.append(word)
        elif word not in ("and", "that", "this", "it", "one", "the", "run"):
            return False
    return True


def _days(said: str) -> int:
    if count := re.search(r"\b([1-9][0-9]?) days\b", said):
        return int(count[1])
    return next((days for word, days in _DAYS.items() if word in said.lower()), WEEK)
