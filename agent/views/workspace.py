"""What stands in the workspace, and what is about to change there."""

from collections.abc import Sequence

from ..backtest.cost import DAYS_PER_MONTH, dollars
from ..common.display import Block, Facts, Table, Text, counted
from ..manage.audit import Audit
from ..manage.change import Change
from ..manage.inventory import Listed, ListedRule
from .evaluators import change_view, definition_view
from .rules import percent, rule_edits_view, rule_view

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
    kept = "past scores" + ", and the prompt with its history" * (listed.kind == "judge")
    return Facts(
        title="To delete", facts={"evaluator": f"{listed.name} ({listed.id or 'inline'})", **rules, "kept": kept}
    )


def change_plan_view(change: Change) -> list[Block]:
    name, occupant = change.evaluator.name, change.occupant
    blocks: list[Block] = [
        Text(text=f"{'Update' if change.rule else 'Create'} {name} on the {change.target}", tone="heading")
    ]
    if not occupant or not change.rule:
        blocks += definition_view(change.definition)
    elif change.edits_evaluator:
        blocks.append(change_view(occupant.definition, change.definition, "From LangSmith's version to yours"))
    if occupant and change.edits_evaluator:
        effect = "which keeps the present version: this gets a copy" if change.is_fork else "where it changes too"
        warnings = [
            f"{name} was edited in LangSmith. This overwrites that edit." * occupant.edited_in_langsmith,
            f"It is shared with {', '.join(occupant.shared_with)}, {effect}." * bool(occupant.shared_with),
        ]
        blocks += [Text(text=warning, tone="warning") for warning in warnings if warning]
    if not change.rule:
        blocks.append(rule_view(change.plan, change.economics))
    elif edits := change.rule_edits:
        blocks.append(rule_edits_view(edits))
    if change.rule and change.definition.prompt and change.economics:
        monthly = dollars(change.economics.usd_for(DAYS_PER_MONTH, change.plan.sampling_rate))
        blocks.append(Text(text=f"The model will cost {monthly} a month, estimated."))
    return blocks


def audit_view(audit: Audit) -> list[Block]:
    rows = [
        [
            f"{rule.name}\n{rule.target}",
            "varies" if rule.usd_per_month is None else dollars(rule.usd_per_month),
            _trend(rule.trend),
        ]
        for rule in audit.rules
    ]
    total = dollars(sum(rule.usd_per_month or 0 for rule in audit.rules))
    summary = (
        f"{counted(len(audit.findings), 'fault')} in {counted(len(rows), 'rule')}. Models cost about {total} a month."
    )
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


def _attachment(rule: ListedRule) -> str:
    return f"{rule.target} at {percent(rule.sampling_rate)}" + " (disabled)" * (not rule.enabled)


def _trend(trend: dict[str, dict[str, float]]) -> str:
    lines = (
        f"{key}: " * (len(trend) > 1) + " ".join(f"{mean:.2f}" for mean in list(days.values())[-DAYS_SHOWN:])
        for key, days in trend.items()
    )
    return "\n".join(lines) or "no scores"
