"""What is about to change in the workspace."""

from ..backtest.cost import Economics
from ..backtest.results import Report
from ..common.display import Block, Table, Text
from ..manage.plan import Plan
from ..workspace.score_notes import ScoreNotes
from .backtest import comparison_view, evidence_view, remarks_view
from .evaluators import change_view, definition_view
from .rules import model_cost, rule_edits_view, rule_view


def plan_view(plan: Plan, report: Report, economics: Economics | None, idle_seconds: int | None = None) -> list[Block]:
    """A change to something live shows as its difference, and last."""
    assert plan.rule
    action = "Update" if plan.live_rule else "Create"
    blocks: list[Block] = [Text(text=f"{action} {plan.evaluator.name} on the {plan.target}", tone="heading")]
    blocks += [*evidence_view(report), *remarks_view([], report.warnings), *comparison_view(report)]
    blocks += [Text(text=warning, tone="warning") for warning in _side_effects(plan)]
    if not plan.live_rule:
        return [*blocks, *definition_view(plan.definition), rule_view(plan.rule, economics, idle_seconds)]
    if economics and plan.evaluator.calls_model:
        blocks.append(Text(text=f"The model will cost: {model_cost(economics, plan.rule.sampling_rate)}."))
    return blocks + _edits_view(plan)


def difference_view(plan: Plan) -> list[Block]:
    """With no evidence, for a change that is not being tested."""
    state = "differs on" if plan.live_rule else "is not attached to"
    blocks: list[Block] = [Text(text=f"{plan.evaluator.name} {state} the {plan.target}", tone="heading")]
    return blocks + _edits_view(plan)


def _edits_view(plan: Plan) -> list[Block]:
    blocks: list[Block] = []
    if plan.rule_edits:
        blocks.append(rule_edits_view(plan.rule_edits))
    if plan.held and plan.edits_notes:
        blocks.append(_notes_view(plan.held.notes or ScoreNotes(), plan.notes))
    if plan.previous and plan.edits_evaluator:
        blocks.append(change_view(plan.previous, plan.definition, "From LangSmith's version to yours"))
    return blocks


def _notes_view(held: ScoreNotes, wanted: ScoreNotes) -> Table:
    rows = [
        [setting, str(getattr(held, setting)), str(value)]
        for setting, value in wanted
        if getattr(held, setting) != value
    ]
    return Table(title="What its scores mean", columns=["Setting", "In LangSmith", "Yours"], rows=rows)


def _side_effects(plan: Plan) -> list[str]:
    if not (plan.held and plan.edits_evaluator):
        return []
    effects = []
    if plan.held.edited_in_langsmith:
        effects.append(f"{plan.evaluator.name} was edited in LangSmith. This overwrites that edit.")
    if plan.held.shared_with:
        effect = "which keeps the present version: this gets a copy" if plan.makes_copy else "where it changes too"
        effects.append(f"It is shared with {', '.join(plan.held.shared_with)}, {effect}.")
        if plan.evaluator.needs_statistics and not plan.makes_copy:
            effects.append("It reads extended statistics, so the rules there are made to ask for them too.")
    return effects
