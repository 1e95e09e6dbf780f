"""The one rule that turns a score or a category into pass or fail."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from .scales import Better, Bounds, Score, is_same_category

type Outcome = Literal["pass", "fail", "scored", "not_applicable", "crashed"]
GRADING_KEYS = {"pass_at", "better", "failing"}
"""The fields that say what a score means, in an evaluator, its rule's entry and its notes alike."""


@dataclass(frozen=True)
class Grading:
    pass_at: float | None = None
    """The worst score that still passes."""
    better: Better = "higher"
    failing: tuple[str, ...] = ()

    def outcome(self, score: Score | None, value: str | None = None) -> Outcome:
        """A number has no pass or fail until it is given a threshold, nor a category until some are failing."""
        if value is not None:
            if not self.failing:
                return "scored"
            return "fail" if self.is_failing(value) else "pass"
        if score is None:
            return "not_applicable"
        threshold = self.as_verdicts().pass_at if isinstance(score, bool) else self.pass_at
        if threshold is None:
            return "scored"
        return "pass" if merit_of(score, self.better) >= merit_of(threshold, self.better) else "fail"

    def outcome_of_feedback(self, score: Score | None, value: str | None, bounds: Bounds | None = None) -> Outcome:
        """LangSmith stores true as 1.0, so with no threshold and no range of its own, 0 and 1 are verdicts."""
        if score is None:
            return self.outcome(None, value)
        is_verdict = self.pass_at is None and score in (0, 1) and bounds in (None, (0, 1))
        return self.outcome(bool(score) if is_verdict else score)

    def is_failing(self, category: str) -> bool:
        return any(is_same_category(category, name) for name in self.failing)

    def as_verdicts(self) -> Self:
        """With the threshold under which 1 and 0 mean what true and false do."""
        return replace(self, pass_at=1 if self.better == "higher" else 0)


def merit_of(score: Score, better: Better) -> float:
    """A score on a line where higher is always better."""
    return score if better == "higher" else -score
