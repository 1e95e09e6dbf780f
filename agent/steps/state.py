"""All that a conversation remembers. It is stored as plain JSON, and holds no unmasked trace text."""

from typing import Literal

from pydantic import Field

from ..backtest.cost import Economics
from ..backtest.labelling import Unlabelled
from ..backtest.results import Report
from ..common.display import Block, Text, Tone
from ..common.records import Data, Json, fingerprint
from ..evaluators.candidates import Candidate
from ..evaluators.fields import Fields
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..traces.records import Group, Inspection
from ..workspace.definitions import Definition
from ..workspace.rules import RulePlan
from ..workspace.targets import Target
from .questions import Option, Question, Speaker

type Status = Literal["planned", "attached", "scoring"]


class Start(Data):
    """The graph's input."""

    project: str | None = None
    """A project's name, or `dataset:` and a dataset's."""
    traces: str | None = None
    dry_run: bool = False
    by: Speaker = "person"
    """Who started the conversation, and then who last answered."""


class DraftOrder(Data):
    """What the next draft is made from. With none of these, the chosen candidate."""

    file: str | None = None
    words: str | None = None
    text: str | None = None
    revised: Evaluator | None = None
    pass_at: float | None = None


class Draft(Data):
    evaluator: Evaluator
    definition: Definition
    origin: Literal["catalogue", "file", "model"]
    strictness: int = 0


class Work(Data):
    """The evaluator in hand, from choice to review."""

    candidate: Candidate | None = None
    request: DraftOrder = Field(default_factory=DraftOrder)
    draft: Draft | None = None
    faults: list[Remark] = []
    repairs: int = 0
    approved_config: str | None = None
    evaluator_id: str | None = None
    hosted_fingerprint: str | None = None
    """Of the definition that LangSmith holds under `evaluator_id`, as last seen."""
    live_rule: Json = {}
    """The rule that attached it before this conversation, which therefore never removes it."""
    keeps_entry: bool = False
    """A dry run found an entry for it in `rules.yaml`, and leaves that alone."""
    new_prompt: bool = False
    built: Evaluator | None = None
    file: str | None = None
    quote: str = ""
    report: Report | None = None
    unlabelled: list[Unlabelled] = []
    label: str | None = None
    examples_dataset: str | None = None
    economics: Economics | None = None
    plan: RulePlan | None = None
    approved_rule: str | None = None
    rule_id: str | None = None
    attached_at: str | None = None
    status: Status | None = None
    wait: bool = False


class Built(Data):
    name: str
    kind: str
    id: str | None
    rule_id: str | None
    sampling_rate: float
    status: Status
    file: str | None
    dimension: str


class Write(Data):
    action: str
    object: str
    name: str
    detail: str = ""


class State(Start):
    # The turn
    turn: int = 0
    shown: list[Block] = []
    rejected: str | None = None
    aside: str | None = None
    last_question: Question | None = None
    last_asker: str = "ask_project"
    script_answers: dict[str, int] = {}
    """How many of a script's answers to each question are used up."""
    # The traces
    suggestions: list[Option] = []
    target: Target | None = None
    inspected_at: str | None = None
    inspection: Inspection | None = None
    group: Group | None = None
    answer_field: str | None = None
    agent: str | None = None
    agent_outputs: dict[str, object] | None = None
    """What the agent returned, by example."""
    fields: Fields = {}
    # The evaluators
    interview: dict[str, str] = {}
    measured: list[str] = []
    candidates: list[Candidate] = []
    work: Work = Field(default_factory=Work)
    evaluators: list[Built] = []
    planned_writes: list[Write] = []
    exit_code: int = 0

    @property
    def is_dataset(self) -> bool:
        return self.target is not None and self.target.kind == "dataset"

    @property
    def config_fingerprint(self) -> str:
        return fingerprint(self.work.draft, self.target, self.dry_run)

    @property
    def rule_fingerprint(self) -> str:
        return fingerprint(self.config_fingerprint, self.work.plan)

    @property
    def already_measured(self) -> list[str]:
        return [*self.measured, *(name for built in self.evaluators for name in (built.name, built.dimension))]

    def say(self, text: str, tone: Tone = "plain") -> None:
        self.shown.append(Text(text=text, tone=tone))

    def stop(self, exit_code: int, text: str) -> str:
        self.exit_code = exit_code
        self.say(text, "problem" if exit_code else "plain")
        return "stop"

    def back(self, reason: str) -> str:
        """The last answer turned out to be unusable: its question is asked again."""
        self.rejected = reason
        if self.by == "script" and self.last_question:
            self.script_answers[self.last_question.key] -= 1
        return "back"


def known[T](value: T | None) -> T:
    """A value that an earlier step must have set. The graph's edges guarantee it; this keeps them honest."""
    if value is None:
        raise RuntimeError("A step was reached before the step that it depends on.")
    return value
