"""Sampling rates with their prices, and the rule that is approved."""

from ..backtest.cost import ASSUMED_FAILURE_RATE, RETENTION_PRICE_DATE, RETENTION_USD_PER_TRACE, Economics, dollars
from ..backtest.pricing import adds_retention
from ..common.display import Block, Facts, Table, Text, counted, percent
from ..evaluators.units import RUN, UNITS, Unit
from ..manage.idle_plan import IdlePlan
from ..manage.switch_plan import SwitchPlan
from ..traces.masking import preview
from ..workspace.idle_time import USUAL_SECONDS
from ..workspace.rules import MOST_GROUPED_RULES, OLDEST_TURN_DAYS, THREADS_A_PASS, RulePlan
from ..workspace.scores import Scores

RATES = (1.0, 0.5, 0.1)
NO_TRAFFIC = "There is too little recent traffic to tell how many {units} a day to expect."


def pricing_view(economics: Economics) -> list[Block]:
    rows = [
        [
            percent(rate),
            amount(economics.scored_per_day(rate)),
            dollars(economics.usd_a_month(rate)),
            _duration(economics.days_to_see_doubling(rate)),
        ]
        for rate in RATES
    ]
    rate, units = economics.failure_rate, UNITS[economics.unit].plural
    failures = (
        f"{rate:.0%} of {units} fail now."
        if rate
        else f"No failure was measured; {ASSUMED_FAILURE_RATE:.0%} is assumed."
    )
    traffic = (
        NO_TRAFFIC.format(units=units)
        if economics.runs_per_day is None
        else "Traffic is the busier of the last day and the last week."
    )
    columns = ["Rate", f"{units.capitalize()} scored a day", "Cost a month", "To see failures double"]
    if not economics.can_fail:
        columns, rows, failures = columns[:-1], [row[:-1] for row in rows], ""
    return [
        Table(title="Sampling", columns=columns, rows=rows),
        Text(text=f"{economics.basis} {traffic} {failures}".strip(), tone="quiet"),
    ]


def rule_view(rule: RulePlan, economics: Economics | None = None, idle_seconds: int | None = None) -> Facts:
    """`idle_seconds` is the project's, if it was read."""
    facts = {rule.target.kind: rule.target.name, "sampling": percent(rule.sampling_rate)}
    if not rule.enabled:
        facts["state"] = "paused: it scores nothing until it is switched on"
    if rule.scope != RUN:
        facts |= _grouping(rule.scope, idle_seconds)
    if economics:
        facts["model cost"] = model_cost(economics, rule.sampling_rate)
    if rule.weekly_limit:
        facts["spend limit"] = f"{dollars(rule.weekly_limit)} a week"
    if rule.target.kind == "project":
        facts["backfill"] = _backfill(rule, economics)
        facts["retention"] = _retention(rule, economics)
    facts["filter"] = rule.filter or "none"
    if rule.trace_filter:
        facts["trace filter"] = rule.trace_filter
    if rule.extended_stats:
        facts["extended statistics"] = "asked for, since it reads tokens, cost or earlier feedback"
    return Facts(title=f"Rule {rule.name}", facts=facts)


def _grouping(unit: Unit, idle_seconds: int | None) -> dict[str, str]:
    idle = f"{USUAL_SECONDS} s unless the project sets another" if idle_seconds is None else f"{idle_seconds} s"
    return {
        "unit": f"one score for each {unit.name}, written on its latest root run",
        "idle time": f"scored once quiet for {idle}; all thread rules of the project share this",
        "limits": (
            f"runs under {OLDEST_TURN_DAYS} days old; {THREADS_A_PASS} threads a pass, the most recent first; "
            f"{MOST_GROUPED_RULES} such evaluators a workspace"
        ),
    }


def idle_view(plan: IdlePlan) -> Facts:
    facts = {
        "idle time": f"from {plan.seconds_now} s to {plan.seconds} s",
        "applies to": f"every thread rule of the project (now: {', '.join(plan.rules) or 'none'})",
    }
    if plan.seconds < plan.seconds_now:
        facts["risk"] = "a conversation that pauses for longer is scored before it has ended, and may be paid for again"
    return Facts(title=f"Project {plan.target.name}", facts=facts)


def switch_view(plan: SwitchPlan) -> Facts:
    if plan.enabled:
        change = "resume: it scores new runs again, at its usual cost"
    else:
        change = "pause: it scores nothing until it is resumed; its settings and past scores stay"
    return Facts(title=f"Rule {plan.name}", facts={plan.target.kind: plan.target.name, "change": change})


def scores_line(scores: Scores) -> str:
    """As in "3 scores so far, averaging 0.67"."""
    parts = [f"{counted(scores.count, 'score')} so far"]
    if scores.values:
        parts.append(f"averaging {scores.mean:.2f}")
    parts += [f"{preview(category, 60)} {count}" for category, count in scores.categories.most_common()]
    line = ", ".join(parts)
    if scores.out_of_range:
        run_id, score = scores.out_of_range[0]
        line += f"; {len(scores.out_of_range)} more outside its range, such as {score:g} on the run {run_id}"
    return line


def model_cost(economics: Economics, rate: float) -> str:
    if (usd := economics.usd_a_month(rate)) is not None:
        return f"{dollars(usd)} a month, estimated"
    if economics.usd_per_run is None:
        return f"unknown ({economics.basis.rstrip('.')})"
    units = UNITS[economics.unit].plural
    return f"unknown, as the traffic is; {dollars(1000 * economics.usd_per_run)} for each 1,000 {units} scored"


def _backfill(rule: RulePlan, economics: Economics | None) -> str:
    if not rule.backfill_from:
        return "none"
    since = f"from {rule.backfill_from[:16].replace('T', ' ')} UTC"
    if not economics:
        return since
    usd = economics.bill(rule.sampling_rate, retains=adds_retention(rule), backfills=True).backfill_usd
    total = f"total cost {dollars(usd)}"
    if adds_retention(rule):
        total += " with retention"
    if economics.backfill_runs is None:
        return f"{since}: {total}"
    return f"{since}: {amount(economics.backfill_runs * rule.sampling_rate)} {rule.scope.plural}, {total}"


def _retention(rule: RulePlan, economics: Economics | None) -> str:
    if rule.target.extends_retention:
        return "already extended by the project"
    extended = "extended to 180 days" if rule.scope == RUN else "extended to 180 days for every turn"
    if not economics:
        return extended if rule.extend_retention else "not extended"
    monthly = economics.retention_usd_per_month(rule.sampling_rate)
    added = f"${RETENTION_USD_PER_TRACE} a scored trace" if monthly is None else f"{dollars(monthly)} a month"
    price = f"{added} at {RETENTION_PRICE_DATE} prices"
    if rule.extend_retention:
        return f"{extended}, which adds {price}"
    return f"not extended (extending it would add {price})"


def rule_edits_view(edits: dict[str, tuple[object, object]]) -> Table:
    rows = [[setting, str(has), str(wanted)] for setting, (has, wanted) in edits.items()]
    return Table(title="Rule settings to overwrite", columns=["Setting", "In LangSmith", "Yours"], rows=rows)


def amount(count: float | None) -> str:
    if count is None:
        return "unknown"
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"


def _duration(days: float | None) -> str:
    if days is None:
        return "cannot tell"
    if days < 1:
        return "under an hour" if days < 1 / 24 else f"{days * 24:.0f} h"
    return f"{days:,.0f} d"
