"""Puts one key's scores, categories and crashes on a single line of numbers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ..evaluators.grading import merit_of
from ..evaluators.scales import Better
from ..workspace.score_notes import ScoreNotes
from .marks import ExampleMark

STORED_DECIMALS = 4
"""The SDK rounds what it uploads, so a baseline has no more."""


@dataclass(frozen=True)
class Yardstick:
    notes: ScoreNotes
    better: Better
    worst: float | None
    """What a crash counts as. None if the scale has no bad end, as with a length that should be short."""
    span: float

    @classmethod
    def of(cls, notes: ScoreNotes, marks: Iterable[ExampleMark]) -> Self:
        marks = list(marks)
        if notes.failing and any(mark.value is not None for mark in marks):
            return cls(notes, "higher", worst=0, span=1)
        scores = [mark.score for mark in marks if mark.score is not None and not mark.fault]
        low, high = notes.bounds or (min([0, *scores]), max([1, *scores]))
        if notes.better == "higher":
            return cls(notes, "higher", low if notes.bounds or low == 0 else None, high - low)
        return cls(notes, "lower", high if notes.bounds or high == 1 else None, high - low)

    def number(self, mark: ExampleMark) -> float | None:
        """A failing category is 0, and any other is 1."""
        if mark.fault:
            return self.worst
        if mark.value is not None:
            return float(not self.notes.grading.is_failing(mark.value))
        return None if mark.score is None else round(float(mark.score), STORED_DECIMALS)

    def room_below(self, mean: float) -> float:
        """How much worse a mean could get."""
        return math.inf if self.worst is None else self.gain(self.worst, mean)

    def gain(self, before: float, after: float) -> float:
        """Positive if `after` is better. Rounded, so that equal means compare as equal."""
        return round(merit_of(after - before, self.better), 9)


def is_unordered(notes: ScoreNotes, marks: Iterable[ExampleMark]) -> bool:
    """Categories are neither better nor worse until some are named as failing."""
    return not notes.failing and any(mark.value is not None for mark in marks)
