"""What stands in the workspace."""

from collections.abc import Sequence

from ..backtest.cost import dollars
from ..common.display import Block, Facts, Table, Text, counted, percent
from ..manage.audit import Audit
from ..manage.inventory import Listed, ListedRule

DAYS_SHOWN = 7


def inventory_view(evaluators: Sequence[Listed]) -> Block:
    if not evaluators:
        return Text(text="This workspace has no evaluators.")
    rows = [
        [f"{each.name}\n{each.id or 'inline'}", each.kind, "\n".join(map(_attachment, each.rules)) or "not attached"]
        for each in evaluators
    ]
    return Table(title=counted(len(evaluators), "evaluator"), columns=["Name and id", "Kind", "Rules"], rows=rows)


def removal_view(listed: Listed) -> Facts:
    rules = {f"rule {rule.id}": _attachment(rule) for rule in listed.rules}
    kept = "past scores, and any prompt with its history"
    return Facts(
        title="To delete", facts={"evaluator": f"{listed.name} ({listed.id or 'inline'})", **rules, "kept": kept}
    )


def audit_view(audit: Audit) -> list[Block]:
    rows = [
        [
            f"{rule.name}\n{rule.target}",
            dollars(rule.monthly_usd),
            _trend(rule.trend),
        ]
        for rule in audit.rules
    ]
    summary = f"{counted(len(audit.findings), 'fault')} in {counted(len(rows), 'rule')}. {_total(audit)}"
    table = Table(title="Rules", columns=["Rule", "Cost a month", "Daily mean score, oldest first"], rows=rows)
    return [
        *([table] if rows else []),
        *(Text(text=f"Note on {note.name}: {note.problem} {note.fix}".strip(), tone="quiet") for note in audit.notes),
        *(
            Facts(title=f"{f.name} (rule {f.rule_id})", facts={"fault": f.problem, "fix": f.fix})
            for f in audit.findings
        ),
        Text(text=summary, tone="problem" if audit.findings else "good"),
    ]


def _total(audit: Audit) -> str:
    prices = [rule.monthly_usd for rule in audit.rules if rule.monthly_usd is not None]
    if not (unknown := len(audit.rules) - len(prices)):
        return f"They cost about {dollars(sum(prices))} a month."
    others = f" The others cost about {dollars(sum(prices))} a month." if prices else ""
    return f"The cost of {counted(unknown, 'rule')} is unknown.{others}"


def _attachment(rule: ListedRule) -> str:
    place = f"{rule.target} at {percent(rule.sampling_rate)}"
    return place if rule.enabled else f"{place} (disabled)"


def _trend(trend: dict[str, dict[str, float]]) -> str:
    lines = []
    for key, days in trend.items():
        means = " ".join(f"{mean:.2f}" for mean in list(days.values())[-DAYS_SHOWN:])
        lines.append(f"{key}: {means}" if len(trend) > 1 else means)
    return "\n".join(lines) or "no scores"
