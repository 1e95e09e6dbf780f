"""Sampling rates with their prices, and the rule that is approved."""

from ..backtest.cost import ASSUMED_FAILURE_RATE, DAYS_PER_MONTH, RETENTION_PRICE_DATE, Economics, dollars
from ..common.display import Block, Facts, Table, Text, percent
from ..workspace.rules import RulePlan

RATES = (1.0, 0.5, 0.1)


def pricing_view(economics: Economics) -> list[Block]:
    rows = [
        [
            percent(rate),
            amount(economics.scored_per_day(rate)),
            dollars(economics.usd_for(DAYS_PER_MONTH, rate)),
            _duration(economics.days_to_see_doubling(rate)),
        ]
        for rate in RATES
    ]
    rate = economics.failure_rate
    failures = (
        f"{rate:.0%} of runs fail now." if rate else f"No failure was measured; {ASSUMED_FAILURE_RATE:.0%} is assumed."
    )
    columns = ["Rate", "Runs scored a day", "Cost a month", "To see failures double"]
    return [
        Table(title="Sampling", columns=columns, rows=rows),
        Text(text=f"{economics.basis} {failures}", tone="quiet"),
    ]


def rule_view(plan: RulePlan, economics: Economics | None = None) -> Facts:
    facts = {
        plan.target.kind: plan.target.name,
        "filter": plan.filter or "none",
        "sampling": percent(plan.sampling_rate),
    }
    if plan.trace_filter:
        facts["trace filter"] = plan.trace_filter
    if plan.target.kind == "project":
        facts["retention"] = "extended to 180 days" if plan.extend_retention else "not extended"
        facts["backfill"] = f"from {plan.backfill_from[:16].replace('T', ' ')} UTC" if plan.backfill_from else "none"
    if plan.weekly_limit:
        facts["spend limit"] = f"{dollars(plan.weekly_limit)} a week"
    if economics:
        facts["model cost"] = f"{dollars(economics.usd_for(DAYS_PER_MONTH, plan.sampling_rate))} a month, estimated"
        price = (
            f"{dollars(economics.retention_usd_per_month(plan.sampling_rate))} a month at {RETENTION_PRICE_DATE} prices"
        )
        facts["retention"] += f", which adds {price}" if plan.extend_retention else f" (extending it would add {price})"
    return Facts(title=f"Rule {plan.name}", facts=facts)


def rule_edits_view(edits: dict[str, tuple[object, object]]) -> Table:
    rows = [[setting, str(has), str(wanted)] for setting, (has, wanted) in edits.items()]
    return Table(title="Rule settings to overwrite", columns=["Setting", "In LangSmith", "Yours"], rows=rows)


def amount(count: float) -> str:
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"


def _duration(days: float | None) -> str:
    if days is None:
        return "cannot tell"
    if days < 1:
        return "under an hour" if days < 1 / 24 else f"{days * 24:.0f} h"
    return f"{days:,.0f} d"
