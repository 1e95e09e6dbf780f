"""The few fixed phrasings that steer a conversation with no model. Each must fit the whole reply."""

import re
from collections.abc import Callable

from .meanings import Asks, Gives, GoBack, Look, Meaning
from .patterns import either, maybe, phrase
from .questions import DATASET_PREFIX
from .words import plain

EXAMPLES_AT_ONCE, MOST_EXAMPLES = 3, 20
PHRASES_HELP = (
    'At any question you can say "why?", "go back", "change the concern", "use project NAME", "rate 10%", '
    '"search WORD", "open run ID", "which tools fail?", "show a failing run", "show more" or "show the fields".'
)

_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10}
_ANY_KIND = ("a", "an", "the", "some", "few", "another", "more", "example", "sample")
_KEYS = {"rate": "sampling_rate", "sampling rate": "sampling_rate", "spend limit": "spend_limit"}
_COUNT = f"(?P<count>[0-9]{{1,3}}|{'|'.join(_NUMBERS)})"
_RATE = "(?P<rate>[0-9.]+ ?(?:%|percent)|[01]?[.][0-9]+)"

_BACK = phrase(maybe("go "), "back")
_CHANGE = phrase(
    either("change ", "go back to ", "back to "),
    maybe("the ", "my "),
    "(?P<what>project|group|application|concern|prefix|choice|sampling rate|rate|spend limit|backfill)",
    maybe(" to (?P<value>.+?)"),
)
_PERMISSION = phrase("change ", maybe("the ", "my "), either("permission", "send_runs"))
_SOURCE = phrase(either("use ", "switch to "), maybe("the "), "(?P<kind>project|dataset) (?P<name>.+?)")
_SET_RATE = phrase(either("sampling rate:? ", "rate:? ", "sample at ", "sample "), _RATE)
# check for rudeness in project support, at 10%
_CHECK_FOR = phrase(
    either("check (?:for|whether|if|that)", "watch for", "catch"),
    ":? (?P<concern>.+?)",
    maybe(r" (?:on|in) (?P<is_named>project )?(?P<project>\S+?)"),
    maybe(f",? at {_RATE}"),
)
_MORE = phrase(
    maybe("show me ", "show "),
    maybe(f"{_COUNT} ", "some ", "a few "),
    "more",
    maybe(" examples?", " runs?", " traces?"),
)
_OPEN = phrase(
    either("open ", "show me ", "show "), either(r"(?:run|trace) (?P<named>\S+?)", "(?P<id>[0-9a-f][0-9a-f-]{7,})")
)
# "Search results are irrelevant" is a concern, so more than two words need their quotes or their "for".
_SEARCH = phrase("search ", either('(?:for )?"(?P<quoted>.+)"', "for (?P<long>.+?)", r"(?P<short>\S+?(?: \S+?)?)"))
_TOOLS = phrase(either("show", "list"), maybe(" me"), maybe(" the"), " tools")
_WHICH_TOOLS = phrase(either("which", "what"), r" tools\b.*")
# show me three failing runs
_SHOW = phrase(
    "show",
    maybe(" me"),
    maybe(f" {_COUNT}"),
    r"\b(?P<kind>.*)\b",
    "(?P<what>trace|run|example|field|finding|case)(?P<plural>s?)",
)
_QUESTION = re.compile(
    r"help|why|.*\?|(show|tell) me\b.*|(why|which|what|how) (is|are|do|does|did|many)\b.*", re.DOTALL
)
_REQUEST = re.compile(r"(can|could|would|will) (you|we|it) (make|add|change|be|use|also|drop|remove)\b")

_BEFORE_A_DRAFT = (
    "project",
    "group",
    "agent",
    "answer_field",
    "application",
    "concern",
    "prefix",
    "choice",
    "another",
    "visit",
)
"""Once there is a draft, "check for apologies" asks to change it."""


def phrased(text: str, key: str, is_project: Callable[[str], bool]) -> Meaning | None:
    """`key` is the open question's."""
    text = " ".join(text.split())
    if _BACK.fullmatch(text):
        return GoBack()
    if _PERMISSION.fullmatch(text):
        return GoBack("permission")
    if change := _CHANGE.fullmatch(text):
        changed = _KEYS.get(change["what"].lower(), change["what"].lower())
        return Gives({changed: change["value"]}) if change["value"] else GoBack(changed)
    if source := _SOURCE.fullmatch(text):
        is_dataset = source["kind"].lower() == "dataset"
        return Gives({"project": DATASET_PREFIX + source["name"] if is_dataset else source["name"]})
    if key != "approve_attach" and (rate := _SET_RATE.fullmatch(text)):  # that question takes a rate itself
        return Gives({"sampling_rate": rate["rate"]})
    return _look(text) or _concern(text, key, is_project)


def is_question(text: str) -> bool:
    """One that asks for a change, as in "can you make it stricter?", is not."""
    return bool(_QUESTION.fullmatch(text.lower())) and not _REQUEST.match(text.lower())


def may_be_a_request(text: str) -> bool:
    return plain(text).startswith(("can ", "could ", "would ", "will ", "how about ", "what about "))


def asks_about_tools(text: str) -> bool:
    return bool(_WHICH_TOOLS.fullmatch(text))


def more_examples(count: int) -> Look:
    return Look(at="more", count=min(count, MOST_EXAMPLES) if count > 0 else EXAMPLES_AT_ONCE)


def _look(text: str) -> Look | Asks | None:
    if more := _MORE.fullmatch(text):
        return more_examples(_count(more))
    if run := _OPEN.fullmatch(text):
        return Look(at="run", text=run["named"] or run["id"])
    if search := _SEARCH.fullmatch(text):
        return Look(at="matches", text=search["quoted"] or search["long"] or search["short"], count=EXAMPLES_AT_ONCE)
    if _TOOLS.fullmatch(text):
        return Look(at="tools")
    if asks_about_tools(text):
        return Asks()
    if show := _SHOW.fullmatch(text):
        return _shown(show)
    return None


def _shown(show: re.Match[str]) -> Look | Asks:
    if (what := show["what"].lower()) in ("field", "finding", "case"):
        return Look.model_validate({"at": f"{what}s"})
    count = more_examples(_count(show)).count if show["plural"] else 1
    kind = [word for word in plain(show["kind"]).split() if word not in _ANY_KIND]
    if not kind:
        return Look(at="runs", count=count)
    if len(kind) == 1 and kind[0].startswith(("fail", "bad", "wrong", "flag", "broken", "worst")):
        return Look(at="failing", count=count)
    return Asks()


def _count(match: re.Match[str]) -> int:
    said = (match["count"] or "0").lower()
    return _NUMBERS.get(said) or int(said)


def _concern(text: str, key: str, is_project: Callable[[str], bool]) -> Gives | None:
    if key not in _BEFORE_A_DRAFT or not (check := _CHECK_FOR.fullmatch(text)):
        return None
    answers = {"concern": check["concern"]}
    if check["project"] and (check["is_named"] or is_project(check["project"])):
        answers["project"] = check["project"]
    elif check["project"]:  # as in "check for rudeness in greetings"
        answers["concern"] = text[check.start("concern") : check.end("project")]
    if check["rate"]:
        answers["sampling_rate"] = check["rate"]
    return Gives(answers)
