"""What a rule on threads or trajectories may not have."""

import re

from ..common.records import Json
from ..evaluators.units import RUN, THREAD, TRAJECTORY, UNITS, Unit
from .filters import RUN_FILTERS, thread_test
from .store import Store
from .versions import has_trajectories
from .wire import HttpError

MOST_GROUPED_RULES = 10
_NOT_WITH_THREADS = ("include_extended_stats", "use_corrections_dataset")
_OTHER_ACTIONS = ("webhooks", "add_to_annotation_queue_id", "add_to_dataset_id", "extend_only")
_NOT_WITH_TRAJECTORIES = ("dataset_id", "backfill_from", "trace_filter", "tree_filter", *_OTHER_ACTIONS)
_FEEDBACK_CLAUSE = re.compile(r"\(\s*feedback_(key|score|value)\s*,")


def unit_of_rule(rule: Json) -> Unit:
    """A rule on a dataset ignores `group_by`."""
    group_by = None if rule.get("dataset_id") else rule.get("group_by")
    return next(unit for unit in UNITS.values() if unit.group_by == group_by)


def check_grouping(store: Store, rule: Json, form: Json) -> None:
    """`form` is the rule's evaluator, inline."""
    mapping = variable_mapping(form)
    if rule["group_by"] == TRAJECTORY.group_by:
        _check_trajectory(store, rule, mapping)
    elif _reads_trajectory(mapping):
        raise HttpError(400, f"The trajectory variable needs group_by {TRAJECTORY.group_by}")
    if unit_of_rule(rule) is RUN:
        if rule["thread_filter"]:
            raise HttpError(400, "thread_filter needs group_by")
        return
    _refuse(rule, _NOT_WITH_THREADS)
    if "code_evaluators" in form:
        raise HttpError(400, "Code on a thread needs advanced mode and evaluate(ctx); perform_eval is not supported")
    if any(_FEEDBACK_CLAUSE.search(rule[field] or "") for field in RUN_FILTERS):
        raise HttpError(400, "A rule with group_by cannot filter on feedback")
    if rule["backfill_from"] and not store.has_smithdb:
        raise HttpError(501, "Backfilling threads needs SmithDB")
    thread_test(store, rule)


def check_place(store: Store, rule: Json, stored: Json) -> None:
    """Whether the workspace takes this rule in place of `stored`, which is empty for a new one."""
    if stored and (unit_of_rule(stored) is TRAJECTORY) != (unit_of_rule(rule) is TRAJECTORY):
        raise HttpError(400, "A rule cannot be switched to or from trajectories")
    others = [other for other in store.rules.values() if other is not stored and unit_of_rule(other) is not RUN]
    if unit_of_rule(rule) is not RUN and len(others) >= MOST_GROUPED_RULES:
        raise HttpError(400, f"A workspace can have at most {MOST_GROUPED_RULES} multi-turn evaluators")


def variable_mapping(form: Json) -> Json:
    if "evaluators" not in form:
        return {}
    return form["evaluators"][0]["structured"].get("variable_mapping") or {}


def _reads_trajectory(mapping: Json) -> bool:
    return any(source in TRAJECTORY.sources for source in mapping.values())


def _check_trajectory(store: Store, rule: Json, mapping: Json) -> None:
    if not has_trajectories(store):
        raise HttpError(422, f"group_by must be {THREAD.group_by}")
    _refuse(rule, _NOT_WITH_TRAJECTORIES)
    if mapping != {"trajectory": "trajectory"}:
        raise HttpError(400, "A trajectory evaluator has one variable, which must be called trajectory")


def _refuse(rule: Json, fields: tuple[str, ...]) -> None:
    for field in fields:
        if rule[field]:
            raise HttpError(400, f"{field} is not supported with group_by {rule['group_by']}")
