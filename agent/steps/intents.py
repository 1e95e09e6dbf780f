"""What a reply asks for. The terminal, scripts and assistants all turn words into these, and here alone.

Every pattern must fit the whole reply. A word found somewhere in a sentence says too little: "drop the whitespace
check" holds "drop", and "it is too lenient" holds "lenient".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..backtest.sheets import SHEET_SUFFIXES
from ..common.records import Data
from ..evaluators.cases import is_cases_file
from ..evaluators.files import is_evaluator_file
from ..evaluators.rules_file import parse_rate
from ..evaluators.scales import Better
from ..evaluators.spec import Evaluator
from .questions import LABEL_QUESTION, RATE_ADVICE, Answer, Option
from .words import chosen, explicit, is_casual_yes, one_by_initial, plain, strictness_step

LONGEST_BACKFILL_DAYS = 400
HIGHEST_WEEKLY_LIMIT = 1_000_000

_RATE_WORDS = {"all": "1", "everything": "1", "every": "1", "half": "0.5", "a quarter": "0.25", "a tenth": "0.1"}
_OF_THE_RUNS = re.compile(r"(?: of)?(?: the)? (?:them|one|(?:run|thread|trace)s?)$")
_IN_THOUSANDS = r"-?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?"
_NUMBER = rf"{_IN_THOUSANDS}|-?[0-9]*[.,]?[0-9]+"
_THRESHOLD = re.compile(rf"(?:threshold|pass.at):? *({_NUMBER})", re.IGNORECASE)
_DIRECTION = re.compile(r"(?P<before>lower|higher) is better|better:? (?P<after>lower|higher)")
_FAILING = re.compile(r"failing(?: categor(?:y|ies))?: *(.+)", re.IGNORECASE)
_IDLE_TIME = re.compile(r"idle(?: time)?:? (?P<amount>[0-9]{1,6}) ?(?P<unit>s|sec\w*|m|min\w*|h|hours?)?")
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600}
_RATE = re.compile(r"(?:sampling )?rate:? *([-0-9.].*)", re.IGNORECASE)
_RETENTION = re.compile(r"(?P<off>no |don't |do not )?(?:extend(?:ed)? )?(?:the )?retention")
_DISMISSAL = re.compile(r"(?:dismiss|drop|remove|delete) cases? ((?:[0-9]{1,4}| and| )+)")
_NEW_CASE = re.compile(
    r'add (?:a )?case (?P<expect>pass|fail)(?: for "(?P<request>.+?)")?:(?P<reply>.*)', re.IGNORECASE | re.DOTALL
)
_SAMPLE = re.compile(r"sample(?: of| size)?:? *(?P<size>[0-9][0-9,]{0,8})(?: runs)?", re.IGNORECASE)
_CORRECTION = re.compile(r"(?:re)?label (?:run )?(?P<run>\S+) (?P<verdict>pass|fail|none)", re.IGNORECASE)
_ADDITION = re.compile(r"add:\s*(.+)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Yes:
    """A literal yes, which alone can approve."""


@dataclass(frozen=True)
class CasualYes:
    """Such as "ok". Enough to go on, but never to write."""


@dataclass(frozen=True)
class No:
    """A plain no."""


@dataclass(frozen=True)
class Pick:
    option: str


@dataclass(frozen=True)
class SetRate:
    rate: float


@dataclass(frozen=True)
class SetRetention:
    extend: bool


@dataclass(frozen=True)
class SetIdleTime:
    seconds: int


class Revise(Data):
    """What the next draft is made from. With none of these, the chosen candidate."""

    file: str | None = None
    step: str | None = None
    """With `file`, the name or filter of the child run that it is to score."""
    text: str | None = None
    """A whole draft, from an assistant."""
    revised: Evaluator | None = None
    pass_at: float | None = None
    better: Better | None = None
    failing: list[str] | None = None
    words: str | None = None
    strictness: int = 0
    """Where `words` ask for no more than a stricter (1) or a more lenient (-1) evaluator."""
    sentence: str | None = None
    """Where `words` ask to add this to a rubric."""
    is_repair: bool = False
    """The words are ours, asking to mend a fault, and not the person's."""


class EditCases(Data):
    dismiss: list[int] = []
    """By their numbers."""
    expect: Literal["pass", "fail"] | None = None
    reply: str = ""
    """With `expect`, the reply of a new case."""
    request: str = ""
    """What that reply answers, if the person said."""
    file: str | None = None


class EditLabels(Data):
    """Asks for more evidence from real runs, or to mend what there is."""

    action: Literal["read", "sample", "correct", "relabel", "share"]
    file: str = ""
    size: int = 0
    run_id: str = ""
    verdict: str | None = None
    """None takes the run's label away."""


type Intent = Yes | CasualYes | No | Pick | SetRate | SetRetention | SetIdleTime | Revise | EditCases | EditLabels


def intent_of(answer: Answer, among: Sequence[Option] = ()) -> Intent:
    """Words that fit nothing else ask for a change. Raises ValueError for a rate that cannot be."""
    text = answer.text
    if answer.draft:
        return Revise(text=answer.draft)
    if (said := explicit(text)) is not None:
        return Yes() if said else No()
    if is_casual_yes(text):
        return CasualYes()
    if edit := _cases_edit(text):
        return edit
    if labels_edit := _labels_edit(text):
        return labels_edit
    if own_file := file_named(text):
        return own_file
    if option := chosen(text, among):
        return _labels_edit(option) or Pick(option)
    if threshold := _THRESHOLD.fullmatch(text):
        return Revise(pass_at=_number(threshold[1]))
    if direction := _DIRECTION.fullmatch(plain(text)):
        return Revise.model_validate({"better": direction["before"] or direction["after"]})
    if failing := _FAILING.fullmatch(text):
        return Revise(failing=[name.strip() for name in failing[1].split(",") if name.strip()])
    if idle := _IDLE_TIME.fullmatch(plain(text)):
        return SetIdleTime(int(idle["amount"]) * _SECONDS_IN[(idle["unit"] or "s")[0]])
    if rate := _RATE.fullmatch(text):
        return SetRate(parse_rate(rate[1]))
    if (retention := _RETENTION.fullmatch(plain(text))) and plain(text) != "retention":
        return SetRetention(extend=not retention["off"])
    if addition := _ADDITION.fullmatch(text):
        return Revise(words=text, sentence=addition[1])
    return Revise(words=text, strictness=strictness_step(text))


def file_named(text: str) -> Revise | None:
    """`check.py`, or `check.py on STEP`."""
    if is_evaluator_file(Path(text)):
        return Revise(file=text)
    file, _, step = text.partition(" on ")
    return Revise(file=file, step=step.strip()) if step and is_evaluator_file(Path(file)) else None


def _cases_edit(text: str) -> EditCases | None:
    if is_cases_file(Path(text)):
        return EditCases(file=text)
    if dismissal := _DISMISSAL.fullmatch(plain(text)):
        return EditCases(dismiss=[int(number) for number in re.findall("[0-9]+", dismissal[1])])
    if new := _NEW_CASE.fullmatch(text):
        return EditCases.model_validate(
            {"expect": new["expect"].lower(), "request": new["request"] or "", "reply": new["reply"].strip()}
        )
    return None


def _labels_edit(text: str) -> EditLabels | None:
    path = text.strip("'\"")  # a terminal quotes a file that is dropped on it
    if Path(path).suffix.lower() in SHEET_SUFFIXES:
        return EditLabels(action="read", file=path)
    if sample := _SAMPLE.fullmatch(text):
        return EditLabels(action="sample", size=int(sample["size"].replace(",", "")))
    if correction := _CORRECTION.fullmatch(text):
        verdict = correction["verdict"].lower()
        return EditLabels(action="correct", run_id=correction["run"], verdict=None if verdict == "none" else verdict)
    match plain(text):
        case "sample":
            return EditLabels(action="sample")
        case "relabel":
            return EditLabels(action="relabel")
        case "share" | "share labels" | "share the labels" | "save labels" | "save the labels":
            return EditLabels(action="share")
    return None


def is_one_stray_word(intent: Intent) -> bool:
    """More likely a mistyped option than a request."""
    if not isinstance(intent, Revise) or not intent.words:
        return False
    return " " not in intent.words and not (intent.strictness or intent.sentence)


def parse_sampling_rate(text: str) -> float:
    if re.search(r"\b(unsure|not sure|don.?t know|no idea|you (choose|pick|decide))\b", plain(text)):
        raise ValueError(f"{RATE_ADVICE} Type the rate to confirm it.")
    return parse_rate(_RATE_WORDS.get(_OF_THE_RUNS.sub("", plain(text)), text))


def parse_label(text: str) -> str:
    return one_by_initial(text, LABEL_QUESTION.options)


def parse_prefix(text: str) -> str:
    if not text or explicit(text) is False:
        return ""
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,60}", text):
        raise ValueError(f"{text!r} cannot be a prefix: start with a letter and use only a-z, 0-9, - and _.")
    return text if text[-1] in "-_" else f"{text}-"


def parse_weekly_limit(text: str) -> float | None:
    return _amount(text, "an amount in dollars", HIGHEST_WEEKLY_LIMIT)


def parse_backfill_days(text: str) -> float | None:
    return _amount(text, "a number of days", LONGEST_BACKFILL_DAYS)


def _number(text: str) -> float:
    """A comma parts thousands, as evalsmith prints them. Where it cannot, it is a decimal comma."""
    return float(text.replace(",", "" if re.fullmatch(_IN_THOUSANDS, text) else "."))


def _amount(text: str, what: str, most: float) -> float | None:
    """A positive number, with or without its unit. None for no."""
    if explicit(text) is False or text == "0":
        return None
    number = re.fullmatch(rf"\$?\s*({_NUMBER})\s*(?:d|days?|usd|dollars?)?(?: a week)?", text.strip().lower())
    if not number or not 0 < _number(number[1]) <= most:
        raise ValueError(f"Give {what}, up to {most:,.0f}, or answer no; not {text!r}.")
    return _number(number[1])
