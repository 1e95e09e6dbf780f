"""Things to show. Every string in them is plain text: renderers must never read it as markup."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field

from .records import Data

type Tone = Literal["plain", "heading", "quiet", "good", "warning", "problem"]


class Text(Data):
    type: Literal["text"] = "text"
    text: str
    tone: Tone = "plain"


class Table(Data):
    type: Literal["table"] = "table"
    title: str = ""
    columns: list[str]
    rows: list[list[str]]


class Facts(Data):
    """Labelled values, one to a line."""

    type: Literal["facts"] = "facts"
    title: str = ""
    facts: dict[str, str]


class Code(Data):
    type: Literal["code"] = "code"
    title: str = ""
    language: str
    text: str


class Bars(Data):
    type: Literal["bars"] = "bars"
    title: str = ""
    counts: dict[str, int]


type Block = Annotated[Text | Table | Facts | Code | Bars, Field(discriminator="type")]


def diff(old: str, new: str, title: str) -> Code:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))
    return Code(title=title, language="diff", text="\n".join(lines[2:]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(rate: float) -> str:
    return f"{rate * 100:g}%"


def filled(facts: Mapping[str, str]) -> dict[str, str]:
    """Without those that are blank."""
    return {name: value for name, value in facts.items() if value}


def first_few(items: Sequence[str], most: int) -> list[str]:
    """With a count in place of the rest."""
    if len(items) <= most:
        return list(items)
    return [*items[:most], f"and {len(items) - most} more"]
