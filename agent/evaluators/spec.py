"""The two kinds of evaluator. One name serves the evaluator, its rule, its prompt handle and its feedback key."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, FiniteFloat

from ..common.records import Data

RESERVED_NAMES = frozenset({"key", "score", "comment", "reasoning"})
MAX_NAME_LENGTH = 180

type ScoreType = Literal["bool", "float", "int"]
type Language = Literal["python", "javascript"]


def _metric_name(name: str) -> str:
    if name in RESERVED_NAMES:
        raise ValueError(f"{name!r} means something to LangSmith; name the evaluator after what it measures")
    if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a name is 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def _handle(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise ValueError(f"{name!r} is also the prompt's handle: start with a letter and use only a-z, 0-9, - and _")
    return _metric_name(name)


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]*", name):
        raise ValueError(f"{name!r} cannot be a placeholder: use letters, digits and _")
    return name


class CodeEvaluator(Data):
    kind: Literal["code"] = "code"
    name: Annotated[str, AfterValidator(_metric_name)]
    source: str
    """Exactly the text that is approved, tested and uploaded."""
    language: Language = "python"
    pass_at: FiniteFloat | None = None


class Judge(Data):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["judge"] = "judge"
    name: Annotated[str, AfterValidator(_handle)]
    rubric: str = Field(min_length=1)
    score: ScoreType = "bool"
    variables: dict[Annotated[str, AfterValidator(_variable_name)], str] = Field(min_length=1)
    model: str | None = None
    pass_at: FiniteFloat | None = None


type Evaluator = Annotated[CodeEvaluator | Judge, Field(discriminator="kind")]


def slug(text: str) -> str:
    """Text as a part of a file name or a handle."""
    return re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-")
