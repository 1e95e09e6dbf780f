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


def rule_view(rule: RulePlan, economics: Economics | None = None) -> Facts:
    facts = {rule.target.kind: rule.target.name, "sampling": percent(rule.sampling_rate)}
    if economics:
        facts["model cost"] = f"{dollars(economics.usd_for(DAYS_PER_MONTH, rule.sampling_rate))} a month, estimated"
    if rule.weekly_limit:
        facts["spend limit"] = f"{dollars(rule.weekly_limit)} a week"
    if rule.target.kind == "project":
        facts["backfill"] = f"from {rule.backfill_from[:16].replace('T', ' ')} UTC" if rule.backfill_from else "none"
        facts["retention"] = _retention(rule, economics)
    facts["filter"] = rule.filter or "none"
    if rule.trace_filter:
        facts["trace filter"] = rule.trace_filter
    return Facts(title=f"Rule {rule.name}", facts=facts)


def _retention(rule: RulePlan, economics: Economics | None) -> str:
    if rule.target.extends_retention:
        return "already extended by the project"
    if not economics:
        return "extended to 180 days" if rule.extend_retention else "not extended"
    price = f"{dollars(economics.retention_usd_per_month(rule.sampling_rate))} a month at {RETENTION_PRICE_DATE} prices"
    if rule.extend_retention:
        return f"extended to 180 days, which adds {price}"
    return f"not extended (extending it would add {price})"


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
