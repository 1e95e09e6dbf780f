"""What a backtest yields. "Could not score" is an outcome of its own, and stays out of every average."""

import math
from typing import Literal

from ..common.records import Data
from ..errors import EvaluatorFault
from ..evaluators.remark import Remark
from ..evaluators.scales import Score as Score
from ..evaluators.spec import Kind

SAME_SCORE_WITHIN = 0.1

type Outcome = Literal["pass", "fail", "scored", "not_applicable", "crashed"]
type Verdict = Literal["broken", "wrong", "untested", "passed"]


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


class Planted(Data):
    """One defect of the evaluator's dimension, planted in real runs."""

    change: str
    tried: int
    flipped: int
    """How many it caught."""


class CaseResult(Data):
    number: int
    expect: Literal["pass", "fail"]
    why: str
    result: Result
    is_wrong: bool = False
    """It gave the wrong verdict, or a score that no threshold could put right; a judge, twice running."""
    is_repeat: bool = False
    """An earlier case has the same run and verdict, so this one is no further evidence."""

    @property
    def is_right(self) -> bool:
        return self.result.outcome == self.expect


class Agreement(Data):
    caught: int
    missed: int
    false_alarms: int
    correct_passes: int
    passed_over: int = 0
    """Those of the missed to which it said that it does not apply."""
    without_verdict: dict[str, int] = {}
    """By label, the other labelled runs that it neither passed nor flagged. They count for and against nothing."""
    failure_rate: float | None = None
    interval: tuple[float, float] | None = None
    """95%, for the true failure rate. None unless enough labels were drawn fairly."""
    has_fair_sample: bool = True
    """Whether any label is known to have been drawn at random, or every run has one."""
    rate_labels: int = 0
    """How many labels the rate rests on."""
    rate_share: float = 1
    """The share of the project's runs that the rate is of. Under 1 if the sample left out those with no verdict."""

    @property
    def labelled(self) -> int:
        return self.caught + self.missed + self.false_alarms + self.correct_passes

    @property
    def mistakes(self) -> int:
        return self.missed + self.false_alarms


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
    turn: dict[str, str] = {}
    """The passages of its transcript at which it went wrong, by heading."""


class ChangedVerdict(Data):
    before: Result
    after: Excerpt


class Comparison(Data):
    """With the version that is live, on the same runs."""

    compared: int
    changed: int
    examples: list[ChangedVerdict]


class Report(Data):
    name: str
    kind: Kind
    verdict: Verdict = "untested"
    reason: str = "It has not been backtested."
    """Why it has that verdict, with the counts behind it."""
    pass_at: float | None = None
    has_real_outputs: bool = True
    """False for a dataset with no experiment, where each reference stood in for the output."""
    results: list[Result] = []
    problems: list[Remark] = []
    warnings: list[Remark] = []
    cases: list[CaseResult] = []
    planted: list[Planted] = []
    worst: list[Excerpt] = []
    agreement: Agreement | None = None
    labelled_scores: dict[str, list[float]] = {}
    """By label, the scores that have no threshold yet."""
    comparison: Comparison | None = None
    usage: JudgeUsage | None = None

    @property
    def is_fit(self) -> bool:
        """Whether it may be attached."""
        return self.verdict in ("untested", "passed")

    def raise_for_verdict(self) -> None:
        if not self.is_fit:
            raise EvaluatorFault(f"{self.name} is {self.verdict}. {self.reason}")

    @property
    def flagged_ids(self) -> list[str]:
        return [result.run_id for result in self.results if result.outcome == "fail"]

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
