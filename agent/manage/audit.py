"""Looks over live evaluators, whichever tool made them. It writes nothing and calls no model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from statistics import fmean

from ..backtest.pricing import economics_of
from ..common import progress
from ..common.records import Data
from ..common.together import side_by_side
from ..evaluators.scales import MAX_CATEGORY_LENGTH
from ..evaluators.spec import CodeEvaluator
from ..evaluators.units import RUN, Unit, UnitName
from ..sources import source_of
from ..sources.project import UnreadableFilter
from ..sources.wholes import select_wholes
from ..traces.masking import preview
from ..traces.records import Run
from ..workspace.api import Api
from ..workspace.evaluators import evaluators_by_id
from ..workspace.rule_filters import project_filter
from ..workspace.rule_permissions import RETENTION
from ..workspace.rules import EXTENDED_STATS, list_rules, target_of, unit_of
from ..workspace.score_notes import ScoreNotes
from ..workspace.targets import Target, find_target
from ..workspace.traffic import Traffic, scored_runs_filter
from .audit_checks import CHECKS, duplicates
from .audited import Audited, AuditRemark, live_definition

THREADS_READ = 50
_SIGNS_OF_AN_OUTAGE = ("no_scores", "log_errors")

type _Paces = dict[tuple[str, UnitName, str | None, str | None], float | None]


class Standing(Data):
    """One rule's cost and scores."""

    rule_id: str
    name: str
    target: str
    unit: UnitName
    meaning: ScoreNotes
    usd_per_month: float | None
    """For the model, estimated. None is unknown."""
    monthly_usd: float | None
    """With the retention that the rule adds."""
    backfill_usd: float | None
    """Unknown for a rule that had one, which LangSmith has billed already."""
    trend: dict[str, dict[str, float]]
    """For each feedback key, the mean score of each recent day."""
    categories: dict[str, int]
    """How often each was given in those days, the commonest first."""


class Audit(Data):
    findings: list[AuditRemark] = []
    notes: list[AuditRemark] = []
    rules: list[Standing] = []


def audit(api: Api, project: str | None, find_outages: Callable[[list[Audited]], Iterable[AuditRemark]]) -> Audit:
    """`find_outages` is the report's test, which lives a layer above this."""
    rules = list_rules(api, find_target(api, "project", project) if project else None)
    saved = evaluators_by_id(api)
    runs_for = cache(partial(_runs, api))
    report, audited = Audit(), []
    for rule in rules:
        hosted = saved.get(rule.get("evaluator_id"), {})
        if definition := live_definition(api, rule, hosted):
            matching = scored_runs_filter(rule.get("filter"), rule.get("trace_filter"))
            runs = runs_for(target_of(rule).model_dump_json(), matching, unit_of(rule), bool(rule.get(EXTENDED_STATS)))
            audited.append(Audited(api, rule, hosted, definition, runs))
    # Once for each project and filter: LangSmith may allow only one request for statistics in ten seconds.
    traffic: _Paces = {}
    findings = [finding for found in side_by_side(_check, audited) for finding in found]
    explained = {finding.rule_id for finding in findings if finding.kind in _SIGNS_OF_AN_OUTAGE}
    findings += find_outages([each for each in audited if each.rule["id"] not in explained])
    report.rules = [_standing(each, traffic) for each in audited]
    for finding in [*findings, *duplicates(audited)]:
        (report.findings if finding.is_fault else report.notes).append(finding)
    return report


def _check(each: Audited) -> list[AuditRemark]:
    progress.report(f"Auditing {each.rule['display_name']}")
    return [finding for check in CHECKS for finding in check(each)]


def _runs(api: Api, target_json: str, rule_filter: str | None, unit: Unit, with_statistics: bool) -> list[Run] | None:
    """None if LangSmith cannot read the filter."""
    if unit != RUN:
        rule_filter = project_filter(rule_filter, skips_errors=False, unit=unit)
    source = source_of(api, Target.model_validate_json(target_json), rule_filter)
    try:
        runs = source.recent(CodeEvaluator.usual_runs)
    except UnreadableFilter:
        return None
    if unit != RUN:
        return list(select_wholes(unit, runs, source.wholes, THREADS_READ, ()).runs)
    return source.with_statistics(runs) if with_statistics else runs


def _standing(each: Audited, traffic: _Paces) -> Standing:
    rate = each.rule["sampling_rate"] if each.is_enabled else 0
    retains = bool(each.rule.get(RETENTION)) and not each.is_retention_locked
    daily = _runs_per_day(each, traffic) if rate and (each.definition.has_prompt or retains) else None
    economics = economics_of(each.api.settings, each.definition, each.runs or [], daily)
    bill = economics.bill(rate, retains=retains, backfills=bool(each.rule.get("backfill_from")))
    days: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in each.feedback:
        if row.get("score") is not None and each.notes.is_in_range(row["score"]):
            days[row["key"]][str(row.get("created_at"))[:10]].append(row["score"])
    trend = {key: {day: fmean(scores) for day, scores in sorted(by_day.items())} for key, by_day in days.items()}
    categories = Counter(preview(name, MAX_CATEGORY_LENGTH) for name in each.scores.categories.elements())
    return Standing(
        rule_id=each.rule["id"],
        name=each.rule["display_name"],
        target=str(each.target),
        usd_per_month=economics.usd_a_month(rate),
        unit=each.unit.name,
        meaning=each.notes,
        trend=trend,
        categories=dict(categories.most_common()),
        **bill.model_dump(),
    )


def _runs_per_day(each: Audited, traffic: _Paces) -> float | None:
    if each.target.kind != "project" or each.runs is None:
        return None
    filters = each.rule.get("filter"), each.rule.get("trace_filter")
    if each.unit != RUN:
        filters = project_filter(filters[0], skips_errors=False, unit=each.unit), filters[1]
    if (scope := (each.target.id, each.unit.name, *filters)) not in traffic:
        traffic[scope] = Traffic(each.api, each.target, *filters, unit=each.unit).runs_per_day(each.runs)
    return traffic[scope]
