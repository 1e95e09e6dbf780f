"""What a conversation remembers of the evaluator in hand, and of those that it has finished."""

from typing import Literal

from pydantic import Field

from ..backtest.cost import Economics
from ..backtest.labelling import Unlabelled
from ..backtest.results import Report, Result, Verdict
from ..common.records import Data
from ..evaluators.candidates import Candidate
from ..evaluators.cases import Case
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..evaluators.units import UnitName
from ..manage.examples_plan import ExamplesPlan
from ..manage.ownership import Holding
from ..traces.child_steps import ChildStep
from ..workspace.definitions import Definition
from ..workspace.rules import RulePlan
from .intents import EditCases, EditLabels, Revise

type Status = Literal["planned", "attached", "scoring"]
type Origin = Literal["catalogue", "file", "model"]


class Draft(Data):
    evaluator: Evaluator
    definition: Definition
    origin: Origin
    strictness: int = 0
    previous: Definition | None = None
    """The draft that this one revises."""


class Work(Data):
    """The evaluator in hand, from choice to review."""

    candidate: Candidate | None = None
    request: Revise = Field(default_factory=Revise)
    draft: Draft | None = None
    hosted_draft: Draft | None = None
    """The draft that LangSmith holds, or in a dry run would hold."""
    own_file: str | None = None
    """The person's file that the draft came from."""
    own_step: ChildStep | None = None
    """The step that the person aimed that file at."""
    new_cases: list[Case] = []
    dismissed_cases: list[Case] = []
    """Both are changes to the cases file, until the evaluator is saved and they are made there."""
    cases_edit: EditCases | None = None
    labels_edit: EditLabels | None = None
    sample: int | None = None
    """How many runs the person asked to test it on."""
    faults: list[Remark] = []
    repairs: int = 0
    approved_config: str | None = None
    held: Holding | None = None
    was_live: bool = False
    """Its rule was attached before this conversation, which therefore never removes it."""
    is_revisited: bool = False
    """It is a live evaluator that a return visit took up. Only its text changes, and the visit then goes on."""
    also_listed_for: list[str] = []
    """Other projects and datasets for which `rules.yaml` lists its file."""
    failing_ids: list[str] = []
    """Its live failures, on their way to a dataset."""
    keeps_entry: bool = False
    """A dry run found an entry for it in `rules.yaml`, and leaves that alone."""
    new_prompt: bool = False
    built: Evaluator | None = None
    file: str | None = None
    function: str | None = None
    """Which of that file's evaluators it is, until a revision gets a file of its own."""
    quote: str = ""
    is_costly: bool = False
    quoted_usd: float = 0
    must_backtest: bool = False
    """A version of it was found unfit, or its cases have changed, so the next backtest cannot be skipped."""
    price: str = ""
    report: Report | None = None
    earlier_results: list[Result] = []
    """Of the version before this revision, until they have been compared."""
    unlabelled: list[Unlabelled] = []
    label: str | None = None
    examples_dataset: str | None = None
    references: dict[str, str] = {}
    """By run id, as the person gave them."""
    references_asked: list[str] = []
    examples_plan: ExamplesPlan | None = None
    """Set once it is approved."""
    economics: Economics | None = None
    rule: RulePlan | None = None
    chose_retention: bool = False
    wanted_idle_seconds: int | None = None
    approved_rule: str | None = None
    rule_id: str | None = None
    attached_at: str | None = None
    status: Status | None = None
    wait: bool = False

    @property
    def step(self) -> ChildStep | None:
        """The child run that it scores, if not the root."""
        return self.own_step or (self.candidate.child if self.candidate else None)

    @property
    def unit(self) -> UnitName:
        if self.draft:
            return self.draft.evaluator.scope.name
        return self.candidate.unit if self.candidate else "run"


class Built(Data):
    name: str
    kind: str
    id: str | None
    rule_id: str | None
    sampling_rate: float
    status: Status
    file: str | None
    dimension: str
    verdict: Verdict = "untested"
    reason: str = "It has not been backtested."
    was_revised: bool = False
    """It was live already, and only its text changed."""
    monthly_usd: float | None = None
    backfill_usd: float | None = None
    """Both are None when unknown."""
