"""What a reply can mean, besides being the answer that was asked for. None of these is an approval."""

from dataclasses import dataclass
from typing import Literal

from ..common.records import Data


@dataclass(frozen=True)
class AsSaid:
    """It is for the open question, whose step makes of it what it can."""


@dataclass(frozen=True)
class Picked:
    """One of the open question's options, in other words."""

    option: str


@dataclass(frozen=True)
class Asks:
    """A question, which is answered and never kept as an answer."""


@dataclass(frozen=True)
class GoBack:
    key: str = ""
    """Of the question to return to. Blank for the one before."""


@dataclass(frozen=True)
class Gives:
    answers: dict[str, str]
    """By the key of their questions, whether earlier, open or still to come."""


@dataclass(frozen=True)
class Unclear:
    reason: str = "I am not sure what you mean."


class Look(Data):
    """A request to see something. Showing it needs no model."""

    at: Literal["fields", "findings", "cases", "tools", "run", "runs", "failing", "matches", "more"]
    text: str = ""
    """A run's id, or what to search for."""
    count: int = 1
    skipped: int = 0


type Meaning = AsSaid | Picked | Asks | GoBack | Gives | Unclear | Look
