"""Puts traffic, tokens and the failure rate together, to price a rule. Every route prices it here."""

from collections.abc import Sequence
from statistics import fmean

from ..common.display import percent
from ..evaluators.units import RUN, UNITS, unit_of
from ..settings import Settings
from ..traces.records import Run
from ..workspace.definitions import Definition, JudgeDefinition
from ..workspace.rules import RulePlan
from .cost import Bill, Economics, dollars, price
from .judge.checks import gradable
from .judge.meter import Meter
from .results import Report

_NO_CALL = "Code makes no model call."
_NO_RUNS = "The price is unknown: there is no run to count tokens on."
_RESUMED = " A thread that is resumed after its idle time is counted again, since LangSmith may score it again."


def economics_of(
    settings: Settings,
    definition: Definition,
    runs: Sequence[Run],
    runs_per_day: float | None,
    report: Report | None = None,
) -> Economics:
    economics = Economics(runs_per_day=runs_per_day, basis=_NO_CALL)
    if isinstance(definition, JudgeDefinition):
        economics.usd_per_run, economics.basis = _judge_price(settings, definition, gradable(runs) or runs)
        economics.unit = unit_of(definition.prompt.variables.values()).name
    if economics.unit != RUN.name:
        economics.traces_per_run = fmean([run.get("turns") or 1 for run in runs] or [1])
        economics.basis += _RESUMED
    if report:
        _add_failures(economics, report)
    return economics


def bill_for(rule: RulePlan, economics: Economics | None, definition: Definition) -> Bill:
    """With the retention that the rule adds. A dataset's rule has no economics, since experiments set its cost."""
    if economics is None:
        return Bill(monthly_usd=None if definition.has_prompt else 0)
    rate = rule.sampling_rate if rule.enabled else 0
    return economics.bill(rate, retains=adds_retention(rule), backfills=bool(rule.backfill_from))


def adds_retention(rule: RulePlan) -> bool:
    return rule.extend_retention and not rule.target.extends_retention


def price_line(economics: Economics, live_rate: float | None) -> str:
    """For an approval that comes before the sampling rate is asked for."""
    if not economics.usd_per_run:
        return economics.basis
    scored = UNITS[economics.unit].plural
    text = f"Scoring costs {dollars(1000 * economics.usd_per_run)} for each 1,000 {scored}. {economics.basis}"
    if live_rate is None:
        return text
    return f"{text} A month at the live rate of {percent(live_rate)}: {dollars(economics.usd_a_month(live_rate))}."


def _judge_price(settings: Settings, judge: JudgeDefinition, runs: Sequence[Run]) -> tuple[float | None, str]:
    model = judge.model_name
    if not runs:
        return None, _NO_RUNS
    meter = Meter(settings, judge.prompt)
    tokens = meter.expected_in_langsmith(model, runs)
    how = "measured" if meter.has_measured(model) else "estimated"
    unit = unit_of(judge.prompt.variables.values())
    usd = price(model, tokens)
    prices = "whose price is unknown" if usd is None else "at list prices"
    return usd, f"{tokens.total:,.0f} tokens a {unit.name} ({how}) on {model}, {prices}."


def _add_failures(economics: Economics, report: Report) -> None:
    economics.can_fail = bool(report.failing or not report.value_counts)
    if not (judged := report.count("pass", "fail")):
        return
    economics.share_judged = judged / len(report.results)
    economics.failure_rate = flagged = report.count("fail") / judged
    if not (labels := report.agreement):
        return
    failures = labels.caught + labels.missed - labels.passed_over
    passes = labels.false_alarms + labels.correct_passes
    if labels.failure_rate is not None and labels.rate_share == 1:
        # That rate is of every run, scored or not, so the others must be too.
        economics.share_judged = 1
        failures += labels.passed_over + labels.without_verdict.get("fail", 0)
        passes += labels.without_verdict.get("pass", 0)
    if failures:
        economics.catch_rate = labels.caught / failures
    if passes:
        economics.false_alarm_rate = labels.false_alarms / passes
    if labels.failure_rate is not None:
        economics.failure_rate = labels.failure_rate
    elif (separation := economics.catch_rate - economics.false_alarm_rate) > 0:
        economics.failure_rate = min(max((flagged - economics.false_alarm_rate) / separation, 0), 1)
