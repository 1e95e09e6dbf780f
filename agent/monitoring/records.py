"""What a report holds. Text from traces and evaluators is masked before it is put here."""

import datetime
from typing import Literal

from ..common.records import Data
from ..evaluators.units import UnitName
from .rise import Rise

type FacetKind = Literal["version", "model", "tool", "tag"]


class DailyScores(Data):
    """The evaluator's own results on the runs that started on one UTC day."""

    date: datetime.date
    scored: int = 0
    failed: int | None = 0
    """None where the scores have no pass or fail."""
    errors: int = 0
    mean: float | None = None


class Failure(Data):
    run_id: str
    date: datetime.date
    link: str | None = None
    request: str = ""
    answer: str = ""
    comment: str = ""
    result: str = ""
    """The score or the category."""
    thread_id: str | None = None
    is_corrected: bool = False
    """A person has changed it to a pass in LangSmith."""


class Concentration(Data):
    """A value that is commoner among failures than among passes, or that came with a rise, beyond chance."""

    facet: FacetKind
    value: str
    failures_with: int
    failures_read: int
    passes_with: int
    passes_read: int
    is_sampled: bool = False
    """If so, those that were read are random samples of the failures and of the passes."""
    is_new: bool = False
    """No run had it until about the day of the rise."""

    @property
    def text(self) -> str:
        new = ", new with the rise," if self.is_new else ""
        sampled = " (random samples)" if self.is_sampled else ""
        return (
            f"The {self.facet} {self.value}{new} is in {self.failures_with} of {self.failures_read} failures "
            f"and {self.passes_with} of {self.passes_read} passes{sampled}."
        )


class EvaluatorErrors(Data):
    """Where the evaluator itself gave no usable result. These are neither scored nor failed."""

    count: int = 0
    examples: list[str] = []


class CostSoFar(Data):
    """For the model, over the report's days. The keys of one rule share it, so add it up by `rule_id`."""

    usd: float | None = None
    """None is unknown."""
    is_estimate: bool = False
    basis: str = ""


class Cause(Data):
    """One thing other than the application's quality that could explain a rise."""

    subject: Literal["definition", "model", "rule", "shape", "cases", "labels", "corrections"]
    finding: Literal["suspect", "clear", "unknown"]
    text: str


class Outage(Data):
    """Evidence that a rule is blind, so that its lack of failures says nothing of the application."""

    state: Literal["erroring", "stopped"]
    text: str
    """Follows the evaluator's name."""


class Watched(Data):
    """One feedback key of one rule."""

    name: str
    """The rule's, followed by the key if it writes several."""
    key: str = ""
    evaluator_id: str | None = None
    rule_id: str
    kind: str
    unit: UnitName = "run"
    enabled: bool = True
    link: str | None = None
    has_verdicts: bool = True
    """False for a number with no threshold, or categories of which none is failing."""
    daily: list[DailyScores] = []
    """The days with any result, oldest first."""
    categories: dict[str, int] = {}
    change: Rise | None = None
    outage: Outage | None = None
    passed_over: int = 0
    """How many runs it has not applied to since its last score, counted up to a thousand."""
    failures: list[Failure] = []
    """The newest few."""
    concentrations: list[Concentration] = []
    errors: EvaluatorErrors = EvaluatorErrors()
    cost: CostSoFar = CostSoFar()
    causes: list[Cause] = []
    """Only beside a rise."""
    notes: list[str] = []
    """Whatever limits these figures."""

    @property
    def scored(self) -> int:
        return sum(day.scored for day in self.daily)

    @property
    def failed(self) -> int | None:
        return sum(day.failed or 0 for day in self.daily) if self.has_verdicts else None


class ProjectReport(Data):
    project: str
    link: str | None = None
    days: int = 0
    """How many UTC days it covers, today included."""
    evaluators: list[Watched] = []
