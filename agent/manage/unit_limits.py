"""What LangSmith refuses, or silently gets wrong, for a rule on threads or trajectories. It is refused here first."""

import re

from ..common.records import Json
from ..errors import BadInput
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, TRAJECTORY
from ..workspace.api import Api
from ..workspace.evaluators import list_evaluators
from ..workspace.features import NO_TRAJECTORIES, supports
from ..workspace.rules import MOST_GROUPED_RULES, RulePlan, has_evaluator, list_rules, target_of, unit_of
from ..workspace.targets import Target
from .ownership import Holding, NameTaken


def require_place(api: Api | None, evaluator: Evaluator, target: Target, held: Holding | None) -> None:
    """That this evaluator's unit can have a rule on the target."""
    name, unit = evaluator.name, evaluator.scope
    if unit != RUN and target.kind == "dataset":
        raise BadInput(f"{name} scores a {unit.name}, and a dataset's rule scores single runs. Attach it to a project.")
    if unit != RUN and evaluator.needs_statistics:
        raise BadInput(f"{name} reads extended statistics, which LangSmith gives to no {unit.name} rule.")
    if api is None or (target.kind == "dataset" and not (held and held.shared_with)):
        return
    if supports(api, unit) is False:
        raise BadInput(NO_TRAJECTORIES)
    rules = list_rules(api)
    own = [rule for rule in rules if held and rule.get("evaluator_id") == held.id]
    others = [rule for rule in rules if rule not in own]
    for rule in own:
        if unit_of(rule) != unit:
            raise NameTaken(
                f"{name} scores each {unit_of(rule).name} on the {target_of(rule)}, and a live rule cannot switch its "
                f"unit to {unit.name}. Delete it first, or use another name."
            )
    if own:
        return
    _require_own_key(api, evaluator, [rule for rule in others if target_of(rule).id == target.id])
    grouped = [rule["display_name"] for rule in others if unit_of(rule) != RUN and has_evaluator(rule)]
    if unit != RUN and len(grouped) >= MOST_GROUPED_RULES:
        raise BadInput(
            f"This workspace is at LangSmith's limit of {MOST_GROUPED_RULES} thread and trajectory evaluators: "
            f"{', '.join(sorted(grouped))}. Delete one first."
        )


def require_settings(rule: RulePlan, live_rule: Json) -> None:
    """That its unit takes every setting of the rule."""
    if rule.scope == RUN:
        return
    for text in (rule.filter, rule.trace_filter):
        if re.search(r"\(\s*feedback_(key|score|value)\b", text or ""):
            raise BadInput(f"A {rule.unit} rule cannot filter on feedback, as {text} does.")
    if rule.scope != TRAJECTORY:
        return
    refused = {
        "backfill": rule.backfill_from,
        "trace filter": rule.trace_filter,
        "tree filter": live_rule.get("tree_filter"),
    }
    for setting, value in refused.items():
        if value:
            raise BadInput(f"LangSmith allows a trajectory rule no {setting}. Attach {rule.name} without one.")


def _require_own_key(api: Api, evaluator: Evaluator, neighbours: list[Json]) -> None:
    """A thread's score is written on its latest root, where it would be mixed up with a run's of the same key."""
    unlike = [rule for rule in neighbours if (unit_of(rule) == RUN) != (evaluator.scope == RUN) and has_evaluator(rule)]
    if not unlike:
        return
    saved_keys = {hosted["id"]: hosted.get("feedback_keys") or [] for hosted in list_evaluators(api)}
    for rule in unlike:
        keys = {rule["display_name"], *saved_keys.get(rule.get("evaluator_id"), [])}
        for judge in rule.get("evaluators") or []:
            keys.update((judge["structured"].get("schema") or {}).get("properties", {}))
        if evaluator.name in keys:
            raise NameTaken(
                f"The key {evaluator.name} is used by the {unit_of(rule).name} rule {rule['display_name']}, so the two "
                "kinds of score would be mixed up. Use another name."
            )
