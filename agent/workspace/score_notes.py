"""What an evaluator's scores mean, kept in its metadata so that the workspace alone can tell a pass from a failure.

LangSmith's feedback configs cannot serve: one holds for its key in every project of the workspace, and has no place
for a threshold or for failing categories. They are only read, for evaluators that other tools made.
"""

from typing import Self

from pydantic import ValidationError

from ..common.records import Data, Json
from ..evaluators.grading import Grading
from ..evaluators.scales import Better, Bounds, FloatScale
from ..evaluators.spec import Evaluator, Judge
from .api import NO_SUCH_ROUTE, Api, Refused

FORMAT = 1
_NOTE = "evalsmith_scores"


class ScoreNotes(Data):
    better: Better = "higher"
    failing: list[str] | None = None
    range: tuple[float, float] | None = None
    pass_at: float | None = None
    implied_range: tuple[float, float] | None = None
    """Of a judge that declares none: that of its type of score, or of its rubric."""

    @classmethod
    def of(cls, evaluator: Evaluator) -> Self:
        declared = implied = None
        if isinstance(evaluator, Judge) and isinstance(scale := evaluator.scale, FloatScale):
            declared = evaluator.range
            implied = None if declared else scale.bounds
        return cls(
            better=evaluator.better,
            failing=sorted(evaluator.failing) if evaluator.failing else None,
            range=declared,
            implied_range=implied,
            pass_at=evaluator.pass_at,
        )

    @property
    def unusual(self) -> Json:
        """Where it departs from a plain score, of which more is better."""
        return self.model_dump(exclude={"pass_at", "implied_range"}, exclude_defaults=True)

    @property
    def grading(self) -> Grading:
        return Grading(self.pass_at, self.better, tuple(self.failing or ()))

    @property
    def metadata(self) -> Json:
        return {_NOTE: {"format": FORMAT, **self.model_dump(mode="json")}}

    def differ_from(self, held: "ScoreNotes | None") -> bool:
        """An evaluator with no notes is taken for a plain score, which is not worth a write to say."""
        return bool(self.unusual) if held is None else self != held

    @property
    def bounds(self) -> Bounds | None:
        return self.range or self.implied_range

    def is_in_range(self, score: float) -> bool:
        return self.bounds is None or self.bounds[0] <= score <= self.bounds[1]


def notes_on(hosted: Json) -> ScoreNotes | None:
    """None if there are none that this version can read."""
    note = (hosted.get("metadata") or {}).get(_NOTE)
    if not isinstance(note, dict) or note.get("format") != FORMAT:
        return None
    try:
        return ScoreNotes.model_validate(note)
    except ValidationError:
        return None


def configured_notes(api: Api, key: str) -> ScoreNotes | None:
    """What the workspace's feedback config says of this key, if it has one that may be read."""
    try:
        configs = api.get("/api/v1/feedback-configs", key=key)
    except Refused as refusal:
        if refusal.status not in (403, *NO_SUCH_ROUTE):
            raise
        return None
    for config in configs:
        if config.get("feedback_key") == key:
            shape = config.get("feedback_config") or {}
            low, high = shape.get("min"), shape.get("max")
            return ScoreNotes(
                better="lower" if config.get("is_lower_score_better") else "higher",
                range=None if low is None or high is None else (low, high),
            )
    return None
