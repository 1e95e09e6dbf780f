"""The Plans that an upload, or a folder with a `rules.yaml`, asks for, each with the evidence gathered for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path

from ..backtest.cost import Bill, Economics
from ..backtest.engine import Backtest
from ..backtest.label_store import LabelStore, sheet_beside
from ..backtest.pricing import bill_for, economics_of
from ..backtest.results import Report
from ..backtest.setup import set_up
from ..common.records import Json
from ..errors import BadInput, EvaluatorFault, InfrastructureError
from ..evaluators import files
from ..evaluators.cases import cases_beside
from ..evaluators.remark import Remark
from ..evaluators.rules_file import RuleEntry, parse_rate, read_rules
from ..evaluators.spec import CodeEvaluator
from ..evaluators.units import RUN
from ..settings import Settings
from ..sources import source_of
from ..sources.dataset import DatasetSource
from ..sources.labelled import runs_named
from ..sources.project import ProjectSource
from ..sources.selection import Selection
from ..traces.masking import mask, preview
from ..traces.records import Run
from ..workspace.api import Api
from ..workspace.connection import connect
from ..workspace.definitions import CodeDefinition
from ..workspace.idle_time import idle_seconds
from ..workspace.models import require_usable
from ..workspace.rule_filters import keeps_to_roots
from ..workspace.runs import EVERY_RUN, ROOTS_ONLY
from ..workspace.targets import TargetKind, find_target, target_by_id
from ..workspace.traffic import Traffic, scored_runs_filter
from .idle_plan import IdlePlan
from .plan import Plan

RUNS_NAMED = 200
_GRADING = {"better", "failing", "pass_at"}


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
    report: Report | None = None
    ids: Json = field(default_factory=dict)
    """Of the evaluator and the rule, once written."""

    @property
    def plan(self) -> Plan:
        return replace(self.base, report=self.report).with_rule(**self.wanted)

    @property
    def is_written(self) -> bool:
        return "rule_id" in self.ids

    @cached_property
    def backtest(self) -> Backtest:
        """Refuses first what could never be written. Fetching the runs also tries the rule's filter."""
        require_usable(self.api, self.base.definition.model)
        plan = self.base
        plan.with_rule(**{"sampling_rate": 1} | self.wanted)  # refuses what its unit does not take, whatever the rate
        test = set_up(
            self.api.settings,
            plan.evaluator,
            self._source,
            file=self.file,
            function=self.function,
            definition=plan.definition,
            live=plan.previous if plan.edits_live_evaluator else None,
            warnings=self.warnings,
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
            runs = list(self._source.select(evaluator, CodeEvaluator.usual_runs, ()).runs)
        daily = Traffic(self.api, self.base.target, *self._filters, unit=evaluator.scope).runs_per_day(runs)
        return economics_of(self.api.settings, self.base.definition, runs, daily, self.report)

    @cached_property
    def idle_seconds(self) -> int | None:
        """The project's, where the rule waits for it."""
        return None if self.base.evaluator.scope == RUN else idle_seconds(self.api, self.base.target)

    @property
    def bill(self) -> Bill:
        rule = self.plan.rule
        return bill_for(rule, self.economics, self.base.definition) if rule else Bill()

    def require_fit_if_unchanged(self) -> None:
        """Its cases and labels can change while it does not. A judge cannot be held to them for free."""
        evaluator, settings = self.base.evaluator, self.api.settings
        if self.plan.is_needed or evaluator.calls_model:
            return
        cases = cases_beside(self.file, self.function)
        labels = LabelStore(settings.folder, evaluator, [sheet_beside(self.file, self.function)]).read()
        if not (cases or labels.given):
            return
        labelled = Selection(runs_named(self._source, evaluator, labels.given))
        for_dataset = self.base.target.kind == "dataset"
        if Backtest(settings, evaluator, labelled, labels, for_dataset, cases=cases).agrees_at_a_glance():
            return
        report = self.backtest.run()
        if not report.is_fit:
            raise EvaluatorFault(
                f"{evaluator.name} is unchanged and attached to the {self.base.target}, but it is {report.verdict}. "
                f"{mask(report.reason)} {report.problems[0].fix} Nothing was written."
            )

    def write(self, approved: Plan) -> None:
        """`approved` is the plan as it was shown."""
        plan = self.plan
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
    def _source(self) -> ProjectSource | DatasetSource:
        return source_of(self.api, self.base.target, self._matching)

    @cached_property
    def _runs(self) -> list[Run]:
        return list(self.backtest.selection.runs)

    @property
    def _filters(self) -> tuple[str | None, str | None]:
        return (
            self.wanted.get("filter", self.base.standing_filter),
            self.wanted.get("trace_filter", self.base.live_rule.get("trace_filter")),
        )

    @property
    def _matching(self) -> str:
        return scored_runs_filter(*self._filters) or ROOTS_ONLY


def of_upload(
    settings: Settings,
    file: Path,
    *,
    name: str | None,
    function: str | None,
    project: str | None,
    project_id: str | None,
    dataset: str | None,
    sampling_rate: str | None,
    trace_filter: str | None,
    replaces: bool,
    filter: str | None = None,
    better: str | None = None,
    failing: Sequence[str] | None = None,
    pass_at: float | None = None,
    idle_time: int | None = None,
) -> Rollout:
    if sum(map(bool, (project, project_id, dataset))) != 1:
        raise BadInput("Give exactly one of --project, --project-id and --dataset: there are no global evaluators.")
    wanted: Json = {"trace_filter": trace_filter} if trace_filter else {}
    if sampling_rate is not None:
        try:
            wanted["sampling_rate"] = parse_rate(sampling_rate)
        except ValueError as error:
            raise BadInput(f"{error}.") from None
    evaluator, warnings = files.load(settings.folder / file, name=name, function=function, for_dataset=bool(dataset))
    api = connect(settings)
    if project_id:
        target = target_by_id(api, "project", project_id)
    else:
        target = find_target(api, "dataset" if dataset else "project", dataset or project or "")
    plan = Plan.of(api, settings, evaluator, target, "any" if replaces else "unattached")
    plan = _graded(plan, {"better": better, "failing": failing, "pass_at": pass_at})
    if filter:
        wanted["filter"] = plan.filter_for(filter)
    rollout = Rollout(api, settings.folder / file, plan, wanted, warnings, function)
    if idle_time is not None:
        if evaluator.scope == RUN:
            raise BadInput(f"{evaluator.name} scores single runs, which wait for no idle time. Leave out --idle-time.")
        rollout.idle = IdlePlan.of(api, target, idle_time)
    rollout.require_fit_if_unchanged()
    return rollout


def of_folder(settings: Settings, folder: Path, *, dry_run: bool) -> list[Rollout]:
    """One for each entry, needed or not."""
    path = settings.folder / folder / "rules.yaml"
    entries = read_rules(path)
    loaded = [
        files.load(path.parent / entry.file, name=entry.name, function=entry.function, for_dataset=bool(entry.dataset))
        for entry in entries
    ]
    api = connect(settings)
    find = cache(partial(find_target, api))
    rollouts = []
    for entry, (evaluator, warnings) in zip(entries, loaded, strict=True):
        kind: TargetKind = "dataset" if entry.dataset else "project"
        plan = Plan.of(api, settings, evaluator, find(kind, entry.dataset or entry.project or ""), "any")
        plan = _graded(plan, entry.model_dump(include=_GRADING))
        plan = replace(plan, copies_shared=True, dry_run=dry_run)
        rollouts.append(Rollout(api, path.parent / entry.file, plan, _wanted(entry, plan), warnings, entry.function))
    places = Counter((each.base.evaluator.name, str(each.base.target)) for each in rollouts)
    for (name, place), count in places.items():
        if count > 1:
            raise BadInput(f"{path} lists {name} twice for the {place}. Remove one, or give it another name.")
    for each in rollouts:
        each.require_fit_if_unchanged()
    return rollouts


def _graded(plan: Plan, stated: Json) -> Plan:
    """What neither the command nor a comment in the code says of its scores stays as LangSmith has it noted."""
    stated = {setting: value for setting, value in stated.items() if value is not None}
    if not isinstance(plan.evaluator, CodeEvaluator):
        if stated:
            raise BadInput(f"{plan.evaluator.name} is a judge, so {' and '.join(stated)} must be set in its own file.")
        return plan
    in_comments = set(plan.evaluator.model_fields_set)
    if isinstance(plan.previous, CodeDefinition):  # a comment that was removed takes its setting with it
        in_comments |= CodeEvaluator(name="previous", source=plan.previous.code).model_fields_set
    noted = plan.held.notes.model_dump(include=_GRADING - in_comments) if plan.held and plan.held.notes else {}
    return replace(plan, evaluator=plan.evaluator.with_grading(**noted | stated))


def _wanted(entry: RuleEntry, plan: Plan) -> Json:
    """A trace filter, spend limit or retention that the file does not mention stays as LangSmith has it."""
    stated = entry.model_dump(
        include={"trace_filter", "weekly_limit", "extend_retention", "enabled"}, exclude_none=True
    )
    return stated | {
        "sampling_rate": entry.sampling_rate or 1,
        "filter": plan.filter_for(entry.filter),
    }
