"""The types of score that a judge can give: what it is told, and which replies are usable."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple, Self

from ..common.records import Json
from .stated_scale import ends_stated_in

type ScoreType = Literal["bool", "float", "int", "category"]
type Better = Literal["higher", "lower"]
type Score = bool | int | float
type Bounds = tuple[float, float]

MAX_CATEGORY_LENGTH = 100


class Mark(NamedTuple):
    """What an evaluator said, as LangSmith stores it: a category is a value with no score."""

    score: Score | None = None
    value: str | None = None


@dataclass(frozen=True)
class Scale(ABC):
    better: Better = "higher"

    json_type: ClassVar[str]

    @property
    @abstractmethod
    def instruction(self) -> str:
        """What the judge is told to set its score to."""

    @abstractmethod
    def read(self, said: object) -> Mark:
        """Raises ValueError, with what was wanted, if a judge may not say this."""

    @property
    def schema(self) -> Json:
        return {"type": self.json_type, "description": self.instruction}

    @property
    def summary(self) -> str:
        return f"{self.better} is better"

    def declared(self, better: Better, bounds: Bounds | None, categories: Sequence[str] | None) -> Self:
        """As a judge's file declares it. Raises ValueError for a key that does not suit this type."""
        if bounds is not None:
            raise ValueError("range is only for `score: int` and `score: float`")
        if categories is not None:
            raise ValueError("categories need `score: category`")
        return replace(self, better=better)

    def widened_by(self, rubric: str, pass_at: float | None) -> Self:
        """Allowing for a scale that only the rubric states."""
        return self

    def from_feedback(self, score: float | None, value: object = None) -> Mark:
        """LangSmith stores every score as a float."""
        return self.read(score)

    def are_verdicts(self, numbers: Set[Score]) -> bool:
        """Whether these scores, all 0 or 1, stand for false and true."""
        return True


@dataclass(frozen=True)
class BoolScale(Scale):
    json_type = "boolean"

    @property
    def instruction(self) -> str:
        return "true if the rubric is met, false if it is not"

    def read(self, said: object) -> Mark:
        if not isinstance(said, bool):
            raise ValueError("true or false")
        return Mark(said)

    def from_feedback(self, score: float | None, value: object = None) -> Mark:
        return self.read(bool(score) if score in (0, 1) else score)


@dataclass(frozen=True)
class FloatScale(Scale):
    bounds: Bounds = (0, 1)
    is_declared: bool = False
    """Bounds that the file does not declare stay out of the prompt and the schema, which are fingerprinted."""

    json_type = "number"
    noun: ClassVar[str] = "a number"
    usual_instruction: ClassVar[str] = "a number from 0 to 1, where {better} is better"

    @property
    def instruction(self) -> str:
        if self.is_declared:
            return f"{self.noun} {self._span}, where {self.better} is better"
        return self.usual_instruction.format(better=self.better)

    @property
    def schema(self) -> Json:
        low, high = map(_plain, self.bounds)
        return super().schema | ({"minimum": low, "maximum": high} if self.is_declared else {})

    @property
    def summary(self) -> str:
        return f"{self._span}; {super().summary}" if self.is_declared else super().summary

    def read(self, said: object) -> Mark:
        low, high = self.bounds
        if isinstance(said, bool) or not isinstance(said, int | float) or abs(said) == math.inf:
            raise ValueError(self.noun)
        if not low <= said <= high:
            advice = "" if self.is_declared else "; for another scale, give the judge a `range`"
            raise ValueError(f"{self.noun} {self._span}{advice}")
        return Mark(said)

    def declared(self, better: Better, bounds: Bounds | None, categories: Sequence[str] | None) -> Self:
        scale = super().declared(better, None, categories)
        if bounds is None:
            return scale
        if bounds[0] >= bounds[1]:
            raise ValueError("range is [lowest, highest], as in [1, 5]; if low scores are good, add `better: lower`")
        return replace(scale, bounds=bounds, is_declared=True)

    def widened_by(self, rubric: str, pass_at: float | None) -> Self:
        if self.is_declared:
            return self
        ends = [*self.bounds, *ends_stated_in(rubric)]
        if pass_at is not None:
            ends.append(pass_at)
        if max(ends) > self.bounds[1]:
            ends.append(0)  # "out of 10" does not say where it starts
        return replace(self, bounds=(min(ends), max(ends)))

    def are_verdicts(self, numbers: Set[Score]) -> bool:
        return not self.is_declared or self.bounds == (0, 1)

    @property
    def _span(self) -> str:
        return f"from {_plain(self.bounds[0])} to {_plain(self.bounds[1])}"


@dataclass(frozen=True)
class IntScale(FloatScale):
    bounds: Bounds = (1, 5)

    json_type = "integer"
    noun = "a whole number"
    usual_instruction = "a whole number where {better} is better, from 1 to 5 unless the rubric gives a scale"

    def declared(self, better: Better, bounds: Bounds | None, categories: Sequence[str] | None) -> Self:
        if bounds and not all(float(end).is_integer() for end in bounds):
            raise ValueError("the range of `score: int` is two whole numbers")
        return super().declared(better, bounds, categories)

    def from_feedback(self, score: float | None, value: object = None) -> Mark:
        return self.read(None if score is None else _plain(score))

    def are_verdicts(self, numbers: Set[Score]) -> bool:
        return self.bounds == (0, 1) if self.is_declared else 0 in numbers


@dataclass(frozen=True)
class CategoryScale(Scale):
    categories: tuple[str, ...] = ()
    """Empty for a judge made elsewhere that may answer with any text."""

    json_type = "string"

    @property
    def instruction(self) -> str:
        return "the one category that fits best, of: " + ", ".join(f'"{name}"' for name in self.categories)

    @property
    def schema(self) -> Json:
        return super().schema | {"enum": list(self.categories)}

    @property
    def summary(self) -> str:
        return f"one of {', '.join(self.categories)}"

    def read(self, said: object) -> Mark:
        if isinstance(said, str):
            for name in self.categories or [said]:
                if is_same_category(name, said):
                    return Mark(value=name)
        raise ValueError(self.summary)

    def declared(self, better: Better, bounds: Bounds | None, categories: Sequence[str] | None) -> Self:
        super().declared(better, bounds, None)
        if better != "higher":
            raise ValueError("categories have no order: in place of `better`, list the bad ones under `failing`")
        if not categories or len(categories) < 2:
            raise ValueError("`score: category` needs two or more categories, as in `categories: [billing, other]`")
        for place, name in enumerate(categories):
            if not name.strip() or not name.isprintable() or len(name) > MAX_CATEGORY_LENGTH:
                raise ValueError(f"a category is 1 to {MAX_CATEGORY_LENGTH} printable characters")
            if any(is_same_category(name, earlier) for earlier in categories[:place]):
                raise ValueError(f"the category {name!r} is listed twice")
        return replace(self, categories=tuple(categories))

    def from_feedback(self, score: float | None, value: object = None) -> Mark:
        return self.read(value)


SCALES: dict[ScoreType, Scale] = {
    "bool": BoolScale(),
    "float": FloatScale(),
    "int": IntScale(),
    "category": CategoryScale(),
}


def scale_of_schema(field: Json) -> Scale:
    """For a judge that is known only by what LangSmith holds."""
    if field.get("type") == BoolScale.json_type:
        return BoolScale()
    if field.get("type") == CategoryScale.json_type:
        return CategoryScale(categories=tuple(map(str, field.get("enum") or ())))
    return FloatScale(bounds=(field.get("minimum", -math.inf), field.get("maximum", math.inf)), is_declared=True)


def is_same_category(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def _plain(number: float) -> float:
    """5 for 5.0."""
    return int(number) if float(number).is_integer() else number
