"""What someone who comes back to a project's live evaluators asks for. Each pattern must fit the whole reply."""

import re
from collections.abc import Sequence
from typing import Literal

from ..common.records import Data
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
_IT = r"(?:\ (?:it|this|that|(?:this|that|the)\ (?:one|evaluator|rule|check|judge)))?"
_RUNS = r"(?:(?:the|number|run|failure)s?\ )?\#?(?P<runs>[\w\ ,\#-]*?)(?:\ ones?)?"
_IS = r"(?:'s|\ is|\ was|\ are|\ were)"
_REASON = r"(?:\s*[:,;.-]\s*|\ because\ )(?P<words>.+)"


def _phrase(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?:can|could)\ you\ |please\ )?(?:{pattern})(?:,?\ please)?[.!?]*", re.VERBOSE | re.I)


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
    "failures": _phrase(
        r"""(?:(?:show|list)(?:\ me)?\ |what\ (?:are|were)\ )?
            (?:(?:the|it|its|it's|all|this|last|latest|recent|week's|month's|today's|yesterday's)\ ){0,4}
            (?:failures?|(?:failing|failed|flagged)\ (?:run|trace|thread)s?|what\ (?:has\ )?failed)
            (?:\ (?:of|for|from|in|this|today|yesterday)\b[\w'\ ]{0,30})?"""
    ),
    "false_alarm": _phrase(rf"{_RUNS}{_IS}\ (?:(?:an?\ |all\ |both\ )?false\ (?:alarm|positive)s?|fine)(?:{_REASON})?"),
    "real": _phrase(rf"{_RUNS}{_IS}\ (?:an?\ )?real(?:\ failures?)?(?:{_REASON})?"),
    "open": _phrase(
        r"(?:open|show(?:\ me)?)\ (?:the\ |number\ |failure\ )?\#?(?P<runs>[0-9]{1,3}|[a-z]+(?=\ one))(?:\ one)?"
    ),
    "more": _phrase(r"(?:show\ (?:me\ )?)?more(?:\ failures)?"),
    "report": _phrase(r"(?:show\ (?:me\ )?)?(?:the\ )?(?:whole\ |full\ )?(?:report|chart|trend)"),
    "fix": _phrase(rf"(?:fix|revise){_IT}(?:[:,]?\ (?P<words>.+))?"),
    "pause": _phrase(rf"(?:pause|disable){_IT} | (?:switch|turn){_IT}\ off{_IT}"),
    "resume": _phrase(rf"(?:resume|unpause|enable){_IT} | (?:switch|turn){_IT}\ (?:back\ )?on{_IT}"),
    "queue": _phrase(
        rf"""(?:(?:send|route)\ [\w'\ ]{{0,30}}\ to\ (?:an?\ |the\ )?(?:review\ |annotation\ )?)?
             queue{_IT}(?:\ (?:called\ |named\ )?(?P<words>.+?))?"""
    ),
    "save": _phrase(
        r"save(?:\ [\w'\ ]{0,30}?)??(?:\ to\ (?:an?\ |the\ )?dataset(?:\ (?:called\ |named\ )?(?P<words>.+?))?)?"
    ),
    "add": _phrase(r"add(?:\ (?:an|another|a\ new)(?:\ (?:one|evaluator))?)?"),
    "done": _phrase(r"done|finish|quit|exit|no|nothing|that's\ all"),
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
