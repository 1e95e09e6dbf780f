"""What a backtest yields. "Could not score" is an outcome of its own, and stays out of every average."""

import math
from typing import Literal

from ..common.records import Data
from ..evaluators.remark import Remark
from ..evaluators.scales import Score as Score
from ..evaluators.spec import Kind

SAME_SCORE_WITHIN = 0.1

type Outcome = Literal["pass", "fail", "scored", "not_applicable", "crashed"]


class Result(Data):
    run_id: str
    outcome: Outcome
    score: Score | None = None
    key: str | None = None
    """The feedback key, where the evaluator names one."""
    comment: str = ""
    """The evaluator's comment, or why it crashed."""

    def differs_from(self, other: "Result") -> bool:
        """By verdict, or by score where there is none."""
        if self.outcome == other.outcome == "scored":
            return not math.isclose(self.score or 0, other.score or 0, rel_tol=SAME_SCORE_WITHIN)
        return self.outcome != other.outcome

    def is_worse_than(self, other: "Result") -> bool:
        return self.score is not None and self.differs_from(other) and self.score < (other.score or 0)


class Planted(Data):
    """One kind of change, made to real runs that passed."""

    change: str
    harmless: bool
    tried: int
    flipped: int
    """Caught, for a defect; a false alarm, for a harmless change."""


class Agreement(Data):
    caught: int
    missed: int
    false_alarms: int
    correct_passes: int
    failure_rate: float | None = None
    interval: tuple[float, float] | None = None
    """95%, for the true failure rate. None with too few labels."""

    @property
    def labelled(self) -> int:
        return self.caught + self.missed + self.false_alarms + self.correct_passes

    @property
    def mistakes(self) -> int:
        return self.missed + self.false_alarms

    @property
    def is_poor(self) -> bool:
        """Wrong on over a fifth of the labels, or blind to most failures, which matters where they are rare."""
        return self.mistakes > self.labelled / 5 or self.missed > self.caught


class JudgeUsage(Data):
    model: str
    calls: int
    """Made now, so not counting cached verdicts."""
    input_tokens: float
    """Mean per run, as is `output_tokens`."""
    output_tokens: float
    repeated: int = 0
    flipped: int = 0


class Excerpt(Data):
    """A run worth looking at, masked and shortened."""

    result: Result
    request: str
    answer: str


class Report(Data):
    name: str
    kind: Kind
    pass_at: float | None = None
    has_real_outputs: bool = True
    """False for a dataset with no experiment, where each reference stood in for the output."""
    results: list[Result] = []
    problems: list[Remark] = []
    warnings: list[Remark] = []
    planted: list[Planted] = []
    worst: list[Excerpt] = []
    agreement: Agreement | None = None
    usage: JudgeUsage | None = None

    def count(self, *outcomes: Outcome) -> int:
        return sum(result.outcome in outcomes for result in self.results)


def outcome_of(score: Score | None, pass_at: float | None) -> Outcome:
    """A number has no pass or fail until it is given a threshold."""
    if score is None:
        return "not_applicable"
    if isinstance(score, bool):
        return "pass" if score else "fail"
    if pass_at is None:
        return "scored"
    return "pass" if score >= pass_at else "fail"
