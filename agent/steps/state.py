"""All that a conversation remembers. It is stored as plain JSON, and holds no unmasked trace text."""

from typing import Any

from pydantic import Field, model_validator

from ..common.display import Block, Text, Tone
from ..common.records import Data
from ..evaluators.candidates import Candidate
from ..evaluators.rules_file import FOLDER
from ..manage.idle_plan import IdlePlan
from ..manage.plan import Plan, Write
from ..manage.queue_plan import QueuePlan
from ..manage.switch_plan import SwitchPlan
from ..traces.masking import mask
from ..traces.records import Group, Inspection
from ..workspace.targets import Target
from .discovery_state import FROM_A_MODE, ChosenMode, Discovering
from .meanings import Look
from .questions import Given, Option, Question, Speaker
from .spend import Spend
from .upgrades import upgraded
from .visit_state import Visit
from .work_state import Built, Work

REMEMBERED = 16
LONGEST_REMEMBERED = 1500


class Start(Data):
    """The graph's input."""

    project: str | None = None
    """A project's name, or `dataset:` and a dataset's."""
    traces: str | None = None
    dry_run: bool = False
    by: Speaker = "person"
    """Who started the conversation, and then who last answered."""


class RateRead(Data):
    """A sampling rate that was taken from a sentence, which the rule's approval points out."""

    rate: float
    words: str


class SideWrite(Data):
    """A small write that has an approval of its own, after which the conversation goes on where it was."""

    plan: IdlePlan | SwitchPlan | QueuePlan
    question: Question
    when_done: str
    asker: str
    """The step whose question led here."""
    approved: str | None = None


class Paused(Data):
    """A step that waits for the person's permission, and the turn as that step found it."""

    step: str
    last_asker: str
    last_question: Question | None
    aside: str | None
    by: Speaker


class State(Start):
    format: int = 0
    """Of the release that last wrote it. 0 until a step has."""
    # The turn
    turn: int = 0
    shown: list[Block] = []
    rejected: str | None = None
    heard: str | None = None
    """A reply that waits to be interpreted."""
    aside: str | None = None
    last_aside: str | None = None
    last_aside_turn: int = 0
    last_look: Look | None = None
    """The runs last listed, from which "show more" goes on."""
    going_back_to: str | None = None
    rate_read: RateRead | None = None
    last_question: Question | None = None
    last_asker: str = "ask_project"
    script_answers: dict[str, int] = {}
    """How many of a script's answers to each question are used up."""
    given: dict[str, Given] = {}
    """Answers that came before their questions, by the question's key."""
    # The model
    history: list[str] = []
    """The latest things said, for the model."""
    sends_runs: bool | None = None
    """None until the person has been asked."""
    spend: Spend = Field(default_factory=Spend)
    paused: Paused | None = None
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
    has_trajectories: bool = True
    """Whether the server can score them, as far as is known."""
    idle_seconds: int | None = None
    """The project's, once a rule that waits for it is in hand."""
    discovering: Discovering | None = None
    mode: ChosenMode | None = None
    # The evaluators
    remembered: dict[str, str] = {}
    """The interview's answers in earlier conversations about this project."""
    visit: Visit | None = None
    side_write: SideWrite | None = None
    queue_name: str = ""
    """The annotation queue that the person named, if they did."""
    interview: dict[str, str] = {}
    skipped: list[str] = []
    """The interview's questions that were left blank without being asked."""
    measured: list[str] = []
    candidates: list[Candidate] = []
    work: Work = Field(default_factory=Work)
    wish: str = ""
    """What the person asked of the evaluator as they chose it."""
    queue: list[Candidate] = []
    """Chosen together with the one in hand, and drafted after it."""
    without_rule: dict[str, str] = {}
    """The ids, by name, of evaluators that were created and then left."""
    evaluators: list[Built] = []
    planned_writes: list[Write] = []
    exit_code: int = 0

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, stored: Any) -> Any:
        return upgraded(stored) if isinstance(stored, dict) else stored

    @property
    def is_dataset(self) -> bool:
        return self.target is not None and self.target.kind == "dataset"

    @property
    def chosen_mode(self) -> ChosenMode | None:
        """Until the person names another concern."""
        return self.mode if self.interview.get("concern") == FROM_A_MODE else None

    @property
    def plan(self) -> Plan:
        work, draft = self.work, known(self.work.draft)
        return Plan(
            draft.evaluator,
            draft.definition,
            known(self.target),
            work.held,
            work.rule,
            chose_retention=work.chose_retention,
            dry_run=self.dry_run,
            report=work.report,
            folder=FOLDER,
        )

    @property
    def already_measured(self) -> list[str]:
        return [*self.measured, *(name for built in self.evaluators for name in (built.name, built.dimension))]

    @property
    def draft_is_built(self) -> bool:
        return self.work.draft is not None and self.work.draft == self.work.hosted_draft and self.work.built is not None

    @property
    def can_backfill(self) -> bool:
        """LangSmith backfills only when a rule is created, and never a trajectory's."""
        return not (self.work.rule_id or self.plan.live_rule) and self.work.unit != "trajectory"

    @property
    def ids_in_langsmith(self) -> list[str]:
        evaluators = [*(built.id for built in self.evaluators), self.work.held and self.work.held.id]
        evaluators += self.without_rule.values()
        rules = [*(built.rule_id for built in self.evaluators), self.work.rule_id]
        named = [f"evaluator {each}" for each in evaluators if each] + [f"rule {each}" for each in rules if each]
        return list(dict.fromkeys(named))

    def put_work_down(self) -> None:
        """Remembers whatever it leaves in LangSmith."""
        work = self.work
        if work.built and work.held:
            self.without_rule.pop(work.built.name, None)
            if not (work.rule_id or work.was_live or self.dry_run):
                self.without_rule[work.built.name] = work.held.id
        self.work, self.last_look, self.wish = Work(), None, ""

    def note_writes(self, plan: Plan) -> None:
        """A dry run lists what it would write."""
        self.forget_writes(plan.evaluator.name)
        if plan.dry_run:
            self.planned_writes += plan.writes

    def forget_writes(self, name: str) -> None:
        self.planned_writes = [write for write in self.planned_writes if write.name != name]

    def say(self, text: str, tone: Tone = "plain") -> None:
        self.shown.append(Text(text=text, tone=tone))

    def remember(self, speaker: str, text: str) -> None:
        self.history = [*self.history, f"{speaker}: {mask(text)[:LONGEST_REMEMBERED]}"][-REMEMBERED:]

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
