"""The Plan for one evaluator file on one target, with the evidence gathered for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..backtest.cost import Bill, Economics
from ..backtest.engine import Backtest
from ..backtest.hosted_labels import Gathered, gather
from ..backtest.label_store import LabelStore, sheet_beside
from ..backtest.pricing import bill_for, economics_of
from ..backtest.results import Report
from ..backtest.setup import set_up
from ..common.records import Json
from ..errors import BadInput, InfrastructureError
from ..evaluators.grading import GRADING_KEYS
from ..evaluators.remark import Remark
from ..evaluators.spec import CodeEvaluator
from ..evaluators.units import RUN
from ..sources import source_of
from ..sources.dataset import DatasetSource
from ..sources.filtered import RUNS_NAMED
from ..sources.project import ProjectSource
from ..traces.masking import preview
from ..traces.records import Run
from ..workspace.api import Api
from ..workspace.definitions import CodeDefinition
from ..workspace.idle_time import idle_seconds
from ..workspace.models import require_usable
from ..workspace.rule_filters import keeps_to_roots
from ..workspace.runs import EVERY_RUN, ROOTS_ONLY
from ..workspace.traffic import Traffic, scored_runs_filter
from .idle_plan import IdlePlan
from .plan import Plan
from .queue_plan import QueuePlan
from .switch_plan import SwitchPlan


@dataclass
class Rollout:
    """One evaluator file on its way to one target."""

    api: Api
    file: Path
    base: Plan
    wanted: Json
    """The fields of RulePlan that were asked for."""
    warnings: Sequence[Remark] = ()
    function: str | None = None
    idle: IdlePlan | None = None
    """A change of the project's idle time that was asked for with it."""
    queue: str | None = None
    """The annotation queue that its failures are to go to. None leaves any routing with the queue that it has."""
    report: Report | None = None
    ids: Json = field(default_factory=dict)
    """Of the evaluator and the rule, once written."""
    _gathered: Gathered | None = field(default=None, init=False)

    @property
    def plan(self) -> Plan:
        return replace(self.base, report=self.report).with_rule(**self.wanted)

    @property
    def is_written(self) -> bool:
        return "rule_id" in self.ids

    @property
    def is_attached(self) -> bool:
        return self.is_written or not self.plan.is_needed

    @property
    def is_needed(self) -> bool:
        return any(plan and plan.is_needed for plan in (self.plan, self.idle, self.routing))

    @property
    def stays_live(self) -> bool:
        """It is attached and switched on, and nothing of it would change."""
        plan = self.plan
        return not plan.is_needed and bool(plan.rule and plan.rule.enabled)

    @property
    def label_store(self) -> LabelStore:
        return LabelStore(self.api.settings.folder, self.base.evaluator, [sheet_beside(self.file, self.function)])

    def gather_labels(self) -> Gathered:
        """Stores those given in LangSmith, which is asked only once. Corrections bind only a revision."""
        if self._gathered is None:
            plan = self.base
            self._gathered = gather(
                self.api, plan.target, plan.evaluator, self.label_store, seeks_corrections=self._is_redefined
            )
        return self._gathered

    @cached_property
    def routing(self) -> QueuePlan | None:
        plan, rule_filter = self.plan, self._filters[0]
        where = (self.api, plan.target, plan.evaluator)
        if self.queue is not None:
            if plan.evaluator.feedback_key not in plan.definition.text and not plan.evaluator.calls_model:
                raise BadInput(
                    f"The code of {plan.evaluator.name} gives no score of that name, so a queue would get none of its "
                    "failures. Name it after its score."
                )
            return QueuePlan.of(*where, self.queue, rule_filter=rule_filter, dry_run=plan.dry_run)
        if plan.live_rule and plan.is_needed and not plan.only_pauses:  # what is a failure may have changed
            return QueuePlan.following(*where, rule_filter=rule_filter, dry_run=plan.dry_run)
        return None

    @cached_property
    def backtest(self) -> Backtest:
        """Refuses first what could never be written. Fetching the runs also tries the rule's filter."""
        require_usable(self.api, self.base.definition.model)
        plan = self.base
        plan.with_rule(**{"sampling_rate": 1} | self.wanted)  # refuses what its unit does not take, whatever the rate
        test = set_up(
            self.api.settings,
            plan.evaluator,
            self.source,
            file=self.file,
            function=self.function,
            definition=plan.definition,
            live=plan.previous if plan.edits_live_evaluator else None,
            warnings=[*self.warnings, *self.gather_labels().remarks],
            collects_labels=False,
        )
        if test.selection.is_empty and plan.target.kind == "project":
            self._require_no_traffic()
        return test

    @cached_property
    def economics(self) -> Economics | None:
        """None for a dataset, whose experiments set the cost."""
        if self.base.target.kind == "dataset":
            return None
        # A judge is backtested on too few runs to show how long they can be.
        evaluator, runs = self.base.evaluator, self._runs
        if evaluator.calls_model:
            runs = list(self.source.select(evaluator, CodeEvaluator.usual_runs, ()).runs)
        daily = Traffic(self.api, self.base.target, *self._filters, unit=evaluator.scope).runs_per_day(runs)
        return economics_of(self.api.settings, self.base.definition, runs, daily, self.report)

    @cached_property
    def idle_seconds(self) -> int | None:
        """The project's, where the rule waits for it."""
        return None if self.base.evaluator.scope == RUN else idle_seconds(self.api, self.base.target)

    @property
    def bill(self) -> Bill:
        rule = self.plan.rule
        if self.plan.only_pauses:
            return Bill(monthly_usd=0, backfill_usd=0)
        return bill_for(rule, self.economics, self.base.definition) if rule else Bill()

    def write(self, approved: Plan) -> None:
        """`approved` is the plan as it was shown."""
        plan = self.plan
        if approved.only_pauses and plan.held:
            pause = SwitchPlan.of(self.api, plan.target, plan.live_rule["id"], enabled=False, dry_run=plan.dry_run)
            pause.write(self.api, pause.fingerprint)
            self.ids = {"id": plan.held.id, "rule_id": pause.rule_id}
            return
        try:
            held = plan.write_evaluator(self.api, approved.evaluator_fingerprint, self._runs)
            if held and not plan.dry_run:
                self.ids["id"] = held.id
            if attached := plan.write_rule(self.api, approved.fingerprint, held):
                self.ids["rule_id"], _ = attached
        except InfrastructureError as error:
            exists = f"LangSmith has the evaluator {self.ids['id']}." if self.ids else "No write has been confirmed."
            again = "Once that is fixed, run the command again (for upload, with --replace): it makes no duplicate."
            raise InfrastructureError(f"{error}\n{exists} {again}") from None

    def _require_no_traffic(self) -> None:
        """With no run to test on, either the project is new or the filter is mistaken."""
        scope = ROOTS_ONLY if keeps_to_roots(self._matching) else EVERY_RUN
        runs = source_of(self.api, self.base.target, scope).recent(RUNS_NAMED)
        if names := Counter(preview(run["name"], 60) for run in runs):
            seen = ", ".join(f"{name} ({count})" for name, count in names.most_common(10))
            raise BadInput(
                f"The filter {self._matching} matches none of the runs of the {self.base.target}, so "
                f"{self.base.evaluator.name} would score nothing. Its latest runs are named: {seen}."
            )

    @cached_property
    def source(self) -> ProjectSource | DatasetSource:
        return source_of(self.api, self.base.target, self._matching)

    @cached_property
    def _runs(self) -> list[Run]:
        return list(self.backtest.selection.runs)

    @property
    def _is_redefined(self) -> bool:
        return self.base.edits_evaluator or self.base.edits_notes

    @property
    def _filters(self) -> tuple[str | None, str | None]:
        return (
            self.wanted.get("filter", self.base.standing_filter),
            self.wanted.get("trace_filter", self.base.live_rule.get("trace_filter")),
        )

    @property
    def _matching(self) -> str:
        return scored_runs_filter(*self._filters) or ROOTS_ONLY


def graded(plan: Plan, stated: Json) -> Plan:
    """What neither the command nor a comment in the code says of its scores stays as LangSmith has it noted."""
    stated = {setting: value for setting, value in stated.items() if value is not None}
    if not isinstance(plan.evaluator, CodeEvaluator):
        if stated:
            raise BadInput(f"{plan.evaluator.name} is a judge, so {' and '.join(stated)} must be set in its own file.")
        return plan
    in_comments = set(plan.evaluator.model_fields_set)
    if isinstance(plan.previous, CodeDefinition):  # a comment that was removed takes its setting with it
        in_comments |= CodeEvaluator(name="previous", source=plan.previous.code).model_fields_set
    noted = plan.held.notes.model_dump(include=GRADING_KEYS - in_comments) if plan.held and plan.held.notes else {}
    return replace(plan, evaluator=plan.evaluator.with_grading(**noted | stated))
