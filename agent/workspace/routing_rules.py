"""Our rules that send an evaluator's failures to a queue. Rules have no metadata, so their names mark them as ours."""

from contextlib import suppress

from ..common import progress
from ..common.records import Json
from ..errors import InfrastructureError
from .api import Api, Refused
from .rules import PATH, delete_rule, is_on, list_rules
from .targets import Target

QUEUE = "add_to_annotation_queue_id"
QUEUE_RETENTION = "extend_annotation_queue_trace_retention"

_CHECKED = ": failures to review (evalsmith)"
_UNCHECKED = ": failures to review (evalsmith, not started)"
"""Tells a rule that we have left off from one that somebody paused."""
_OTHER_ACTIONS = ("evaluator_id", "evaluators", "code_evaluators", "webhooks", "alerts", "add_to_dataset_id")
_KEPT_ON_UPDATE = ("sampling_rate", "trace_filter", "tree_filter")
_NEEDS_PERMISSION = (
    "Queueing a run extends its trace's retention, at a cost, unless the rule says otherwise. Saying so needs the "
    "rules:configure-retention permission, which Editors lack. Use a workspace admin's key."
)


def rule_name(evaluator_name: str) -> str:
    return evaluator_name + _CHECKED


def routed_evaluator(rule: Json) -> str | None:
    """The evaluator whose failures this rule routes, if it is one of ours."""
    for ending in (_CHECKED, _UNCHECKED):
        if rule["display_name"].endswith(ending) and rule.get(QUEUE):
            return str(rule["display_name"]).removesuffix(ending)
    return None


def routing_rules(api: Api, target: Target, evaluator_name: str) -> list[Json]:
    """The oldest first. There are several only after a fault."""
    ours = [rule for rule in list_rules(api, target) if routed_evaluator(rule) == evaluator_name]
    return sorted(ours, key=lambda rule: (rule.get("created_at") or "", rule["id"]))


def has_other_actions(rule: Json) -> bool:
    return any(rule.get(field) for field in _OTHER_ACTIONS)


def is_paused(rule: Json) -> bool:
    return not is_on(rule) and rule["display_name"].endswith(_CHECKED)


def adds_retention(rule: Json, target: Target) -> bool:
    """Unset means that it does. A project that keeps every trace long has nothing to extend."""
    return rule.get(QUEUE_RETENTION) is not False and not target.extends_retention


def route(api: Api, target: Target, evaluator_name: str, queue_id: str, matching: str, *, enabled: bool) -> None:
    """Leaves exactly one rule. It is switched on only once LangSmith is seen to hold it as approved."""
    progress.report(f"Routing the failures of {evaluator_name}")
    approved: Json = {QUEUE: queue_id, "filter": matching}
    if not target.extends_retention:
        approved[QUEUE_RETENTION] = False
    waiting = approved | {"display_name": evaluator_name + _UNCHECKED, "is_enabled": False}
    finished = approved | {"display_name": rule_name(evaluator_name), "is_enabled": enabled}

    def standing() -> list[Json]:
        return routing_rules(api, target, evaluator_name)

    try:
        api.create_once(standing, PATH, target.rule_field | {"sampling_rate": 1} | waiting)
        rule, *twins = standing() or [{}]
        if not rule:
            raise InfrastructureError(f"LangSmith accepted the rule {rule_name(evaluator_name)}, but does not list it.")
        for twin in twins:
            delete_rule(api, twin["id"])
        if adds_retention(rule, target):
            rule = _change(api, target, rule, waiting, otherwise=waiting)
        _change(api, target, rule, finished, otherwise=waiting)
    except Refused as refusal:
        if refusal.status == 403:
            raise Refused(f"{refusal} {_NEEDS_PERMISSION}", refusal.status) from None
        raise


def _change(api: Api, target: Target, rule: Json, wanted: Json, otherwise: Json) -> Json:
    """The rule as read back. If that is not as wanted, it is switched off with `otherwise`."""
    if not _unmet(rule, wanted):
        return rule
    _patch(api, target, rule, wanted)
    rule = _read_back(api, target, rule)
    if not (unmet := _unmet(rule, wanted)):
        return rule
    if is_on(rule):
        with suppress(InfrastructureError):  # the next reading says what became of it
            _patch(api, target, rule, otherwise)
        rule = _read_back(api, target, rule)
    said = [f"LangSmith holds the rule {rule['id']} with other settings than were approved: {', '.join(unmet)}."]
    if is_on(rule):
        said.append("It is STILL ON. Switch it off or delete it in LangSmith now.")
    else:
        said.append("It is switched off, and queues nothing.")
    if QUEUE_RETENTION in unmet:
        said.append(_NEEDS_PERMISSION)
    raise InfrastructureError(" ".join(said))


def _unmet(rule: Json, wanted: Json) -> list[str]:
    held = rule | {"is_enabled": is_on(rule)}
    return [field for field, value in wanted.items() if held.get(field) != value]


def _patch(api: Api, target: Target, rule: Json, settings: Json) -> None:
    kept = {field: rule[field] for field in _KEPT_ON_UPDATE if rule.get(field) is not None}
    api.retrying(lambda: api.send("PATCH", f"{PATH}/{rule['id']}", target.rule_field | kept | settings))


def _read_back(api: Api, target: Target, rule: Json) -> Json:
    for listed in list_rules(api, target):
        if listed["id"] == rule["id"]:
            return listed
    raise InfrastructureError(f"LangSmith no longer lists the rule {rule['id']} on the {target}.")
