"""What stands in the workspace."""

from collections.abc import Sequence

from ..backtest.cost import dollars
from ..common.display import Block, Facts, Table, Text, counted, first_few, percent
from ..manage.audit import Audit, Standing
from ..manage.inventory import Listed, ListedRule

DAYS_SHOWN = 7
CATEGORIES_SHOWN = 8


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
            "\n".join([*_trend(rule), *_categories(rule)]) or "no scores",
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
        return f"They cost {dollars(sum(prices))} a month, estimated."
    others = f" The others cost {dollars(sum(prices))} a month, estimated." if prices else ""
    return f"The cost of {counted(unknown, 'rule')} is unknown.{others}"


def _attachment(rule: ListedRule) -> str:
    place = f"{rule.target} at {percent(rule.sampling_rate)}"
    if rule.unit != "run":
        place += f", for each {rule.unit}"
    return place if rule.enabled else f"{place} (disabled)"


def _trend(rule: Standing) -> list[str]:
    trend, lines = rule.trend, []
    for key, days in trend.items():
        means = " ".join(f"{mean:.2f}" for mean in list(days.values())[-DAYS_SHOWN:])
        lines.append(f"{key}: {means}" if len(trend) > 1 else means)
    if lines and rule.meaning.better == "lower":
        lines.append("lower is better")
    return lines


def _categories(rule: Standing) -> list[str]:
    failing = rule.meaning.failing or []
    counts = [
        f"{name} {count} (failing)" if name in failing else f"{name} {count}" for name, count in rule.categories.items()
    ]
    return [", ".join(first_few(counts, CATEGORIES_SHOWN))] if counts else []
