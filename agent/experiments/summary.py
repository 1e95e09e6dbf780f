"""What an experiment found."""

from collections import Counter
from statistics import fmean
from typing import Self

from ..common.records import Data
from ..evaluators.scales import Better
from ..traces.masking import mask, preview
from .marks import Marks


class ScoreSummary(Data):
    name: str
    mean: float | None
    scored: int
    crashes: list[str]
    better: Better = "higher"
    value_counts: dict[str, int] = {}
    """By category. Categories have no mean."""
    hosted: bool = False
    missing: int = 0
    """Scores that had not come from LangSmith when the wait ended."""

    @classmethod
    def of(cls, name: str, marks: Marks, better: Better, *, hosted: bool = False, missing: int = 0) -> Self:
        scores = [mark.score for mark in marks.values() if mark.score is not None]
        values = [mask(mark.value) for mark in marks.values() if mark.value is not None]
        return cls(
            name=name,
            mean=fmean(scores) if scores else None,
            scored=len(scores) + len(values),
            crashes=[preview(mark.comment, 400) for mark in marks.values() if mark.fault == "evaluator"],
            better=better,
            value_counts=dict(Counter(values).most_common()),
            hosted=hosted,
            missing=missing,
        )


class Summary(Data):
    experiment: str
    url: str | None
    examples: int
    failures: list[str]
    """Why the agent failed, once for each example that it failed on."""
    scores: list[ScoreSummary]
    attached: list[str]
    """Evaluators that LangSmith runs by itself."""
    skipped: list[str]
    """Those given as files that were not run here, because the very same is attached."""
    edits: dict[str, str] = {}
    """The key of each local version, by that of the attached evaluator from which it differs."""
