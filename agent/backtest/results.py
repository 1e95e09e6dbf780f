"""What a backtest yields. "Could not score" is an outcome of its own, and stays out of every average."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import PlainSerializer, computed_field

from ..common.records import Data
from ..errors import BadInput, EvaluatorFault
from ..evaluators.cases import NOT_APPLICABLE, VERDICTS
from ..evaluators.grading import Grading, merit_of
from ..evaluators.grading import Outcome as Outcome
from ..evaluators.remark import Remark
from ..evaluators.scales import Better, is_same_category
from ..evaluators.scales import Score as Score
from ..evaluators.spec import Evaluator, Kind
from ..evaluators.units import UNITS, UnitName
from ..traces.masking import mask
from ..traces.run import RunId

SAME_SCORE_WITHIN = 0.1

OUTCOMES = get_args(Outcome.__value__)

type Verdict = Literal["broken", "wrong", "untested", "passed"]


def _masked_category(value: str | None) -> str | None:
    """Code can make a category of anything in a run."""
    return value and mask(value)


@dataclass(slots=True)
class Result:
    """No pydantic model, which would take seven times the memory: a backtest can hold a million."""

    run_id: RunId
    outcome: Outcome
    score: Score | None = None
    value: Annotated[str | None, PlainSerializer(_masked_category)] = None
    """Its category. It then has no score."""
    key: str | None = None
    """The feedback key, where the evaluator names one."""
    comment: str = ""
    """The evaluator's comment, or why it crashed."""

    @property
    def reply(self) -> Score | str | None:
        """Its score or its category, whichever it has."""
        return self.score if self.value is None else self.value

    @property
    def awaits_threshold(self) -> bool:
        return self.outcome == "scored" and self.value is None

    def merit(self, better: Better) -> float:
        """Lowest for the worst. Categories are all level."""
        return merit_of(self.score or 0, better)

    def meets(self, expect: str) -> bool:
        """Whether it is what a case or a label asks for."""
        if self.value is not None and is_same_category(self.value, expect):
            return True
        if expect == NOT_APPLICABLE:
            return self.outcome == "not_applicable"
        return expect in VERDICTS and self.outcome == expect

    def differs_from(self, other: "Result") -> bool:
        """By category, by verdict, or by score where there is neither."""
        if self.value != other.value:
            return True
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
    expect: str
    """As in `Case`."""
    why: str
    result: Result
    is_wrong: bool = False
    """It gave the wrong verdict, or a score that no threshold could put right; a judge, twice running."""
    is_repeat: bool = False
    """An earlier case has the same run and verdict, so this one is no further evidence."""

    @property
    def is_right(self) -> bool:
        return self.result.meets(self.expect)

    @property
    def is_unsettled(self) -> bool:
        """It should pass or fail, and the evaluator has no threshold or failing categories to say which."""
        return self.result.outcome == "scored" and self.expect in VERDICTS

    @property
    def names_a_category(self) -> bool:
        return self.expect not in (*VERDICTS, NOT_APPLICABLE)


class Agreement(Data):
    caught: int
    missed: int
    false_alarms: int
    correct_passes: int
    passed_over: int = 0
    """Those of the missed to which it said that it does not apply."""
    corrected_misses: int = 0
    corrected_alarms: int = 0
    """Those of its mistakes that someone picked out as such, which say nothing of how often it errs."""
    corrections: int = 0
    uncorrected: list[str] = []
    """The ids of those corrected runs that it still gets wrong."""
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
    unit: UnitName = "run"
    """What each result is of."""
    pass_at: float | None = None
    better: Better = "higher"
    failing: list[str] = []
    categories: list[str] = []
    """Those that a judge declares."""
    has_real_outputs: bool = True
    """False for a dataset with no experiment, where each reference stood in for the output."""
    results: list[Result] = []
    problems: list[Remark] = []
    warnings: list[Remark] = []
    cases: list[CaseResult] = []
    planted: list[Planted] = []
    worst: list[Excerpt] = []
    of_each_category: list[Excerpt] = []
    agreement: Agreement | None = None
    labelled_scores: dict[str, list[float]] = {}
    """By label, the scores that have no threshold yet."""
    is_revision: bool = False
    """It would replace a live version."""
    comparison: Comparison | None = None
    usage: JudgeUsage | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def value_counts(self) -> dict[str, int]:
        """By category, masked, the most frequent first. One that is declared and never given counts 0."""
        given = Counter(result.value for result in self.results if result.value is not None)
        counts = Counter(dict.fromkeys(map(mask, self.categories), 0))
        for value, count in given.items():
            counts[mask(value)] += count
        return dict(counts.most_common())

    def describe(self, evaluator: Evaluator) -> None:
        """Takes on what its results are of, and how they are to be read."""
        self.unit, self.better = evaluator.scope.name, evaluator.better
        self.failing, self.categories = evaluator.failing or [], evaluator.categories or []

    @property
    def grading(self) -> Grading:
        return Grading(self.pass_at, self.better, tuple(self.failing))

    @property
    def plural(self) -> str:
        return UNITS[self.unit].plural

    def counted(self, count: int, adjective: str = "") -> str:
        """As in "3 threads", or "3 good threads"."""
        return UNITS[self.unit].counted(count).replace(" ", f" {adjective} " if adjective else " ", 1)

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
        if unknown := [each for each in outcomes if each not in OUTCOMES]:
            raise BadInput(f"{unknown[0]!r} is not an outcome. They are: {', '.join(OUTCOMES)}.")
        return sum(1 for result in self.results if result.outcome in outcomes)

    def poor_results(self) -> list[Result]:
        """Those that failed. With no threshold, the numbers short of the best given, or all if they are level."""
        numbers = [result for result in self.results if result.awaits_threshold]
        best = max((result.merit(self.better) for result in numbers), default=0)
        short_of_best = [result for result in numbers if result.merit(self.better) < best]
        return [result for result in self.results if result.outcome == "fail"] + (short_of_best or numbers)


def graded(grading: Grading, results: list[Result]) -> list[Result]:
    """The same results, with a verdict for each number that lacked one."""
    for result in results:
        if result.awaits_threshold:
            result.outcome = grading.outcome(result.score)
    return results
