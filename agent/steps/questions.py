"""What the conversation asks, what it is told, and how plain answers are read."""

import re
from collections.abc import Sequence
from typing import Literal

from ..common.display import Block
from ..common.records import Data
from ..evaluators.candidates import Proposal

type Speaker = Literal["person", "script", "assistant"]

DATASET_PREFIX = "dataset:"

_YES = {"yes", "y", "approve", "approved", "i approve", "yes please"}
_NO = {"no", "n", "nope", "no thanks", "cancel", "reject", "skip", "none", "not now"}
_CASUAL_YES = {"ok", "okay", "sure", "yeah", "yep", "please", "go ahead", "do it"}


class Option(Data):
    value: str
    label: str = ""


class Question(Data):
    key: str
    """Its name in a script."""
    text: str
    id: str = ""
    """Differs each time that it is asked, so that an answer cannot reach a question that its author did not see."""
    details: list[Block] = []
    """What the question is about. For an approval, the exact configuration."""
    options: list[Option] = []
    default: str | None = None
    """What a blank answer means. None where an answer is required."""
    why: str = ""
    person_only: bool = False
    """An assistant cannot decide this."""
    is_approval: bool = False
    free_text: bool = False
    one_key: bool = False
    """Each option is chosen by its first letter."""


class Answer(Data):
    text: str = ""
    by: Speaker = "person"
    proposals: list[Proposal] | None = None
    draft: str | None = None
    """Python source or a judge's YAML, from an assistant that stands in for the model."""


def options(**labels: str) -> list[Option]:
    return [Option(value=value, label=label) for value, label in labels.items()]


RATE_ADVICE = "If you are unsure, start with 1.0: you see results soonest, and can lower it later."
RATE_QUESTION = Question(
    key="sampling_rate",
    text="What share of new runs should it score: 1.0, 0.5, 0.1 or another rate?",
    why=f"The rate sets the bill, so it has no default. {RATE_ADVICE}",
    person_only=True,
)
LABEL_QUESTION = Question(
    key="label",
    text="Should this run pass or fail?",
    options=[Option(value=value) for value in ("pass", "fail", "skip", "done")],
    why="The evaluator's verdict stays hidden until you answer, so that it cannot sway you.",
    person_only=True,
    one_key=True,
)


def plain(text: str) -> str:
    return " ".join(re.sub(r"[,.!]", " ", text.lower()).split())


def explicit(text: str) -> bool | None:
    """True for an explicit yes alone: "yes, but stricter" and "yes?" approve nothing."""
    return True if plain(text) in _YES else False if plain(text) in _NO else None


def yes_or_no(text: str) -> bool:
    """For questions that approve no write."""
    if (said := explicit(text)) is None and plain(text) not in _CASUAL_YES:
        raise ValueError(f"Answer yes or no, not {text!r}.")
    return said is not False


def chosen(text: str, among: Sequence[Option]) -> str | None:
    """The option that the words pick by number, by name, or by naming it and no other."""
    said = plain(text)
    ordinals = {"first": 1, "second": 2, "third": 3} | {str(number): number for number in range(1, len(among) + 1)}
    position = re.fullmatch(
        r"(?:(?:let's |i'll )?(?:go with|take|use|pick|do) )?(?:the |number |option |#)?(\w+)(?: one)?(?: please)?",
        said,
    )
    if position and 0 < ordinals.get(position[1], 0) <= len(among):
        return among[ordinals[position[1]] - 1].value
    named = [option.value for option in among if said == plain(option.value)]
    if not named and not re.search(r"\b(not?|never|don.?t|but|instead)\b", said):
        named = [option.value for option in among if re.search(rf"\b{re.escape(plain(option.value))}\b", said)]
    return named[0] if len(named) == 1 else None


def one_of(text: str, among: Sequence[Option]) -> str:
    if (value := chosen(text, among)) is None:
        raise ValueError(f"{text!r} is not one of: {', '.join(option.value for option in among)}.")
    return value


def parse_amount(text: str, what: str, most: float) -> float | None:
    """A positive number, with or without its unit. None for no."""
    if explicit(text) is False or text == "0":
        return None
    number = re.fullmatch(r"\$?\s*([0-9]*\.?[0-9]+)\s*(?:d|days?|usd|dollars?)?(?: a week)?", text.strip().lower())
    if not number or not 0 < float(number[1]) <= most:
        raise ValueError(f"Give {what}, up to {most:,.0f}, or answer no; not {text!r}.")
    return float(number[1])
