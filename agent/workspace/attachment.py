"""Attaching an evaluator: its rule is made, read back, and switched off if it is not as approved."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from ..common import progress
from ..common.records import Json
from ..errors import BadInput, InfrastructureError
from ..evaluators.units import TRAJECTORY
from ..traces.run import moment
from .api import FOUND_IN_PLACE, NO_SUCH_ROUTE, Api, Refused
from .evaluators import get_evaluator
from .features import NO_TRAJECTORIES
from .rule_notes import SWITCHED_OFF_AT, set_note
from .rule_permissions import RETENTION, SPEND_LIMIT, guarded, permission_advice, write_rule
from .rules import (
    EXTENDED_STATS,
    PATH,
    RulePlan,
    as_written,
    differences,
    is_automation,
    is_on,
    list_rules,
    rules_of,
    standing_settings,
    target_of,
    update_rule,
)
from .targets import Target, target_by_id


def create_rule(api: Api, evaluator_id: str, plan: RulePlan) -> Json:
    progress.report(f"Attaching {plan.name}")
    fields = (
        plan.settings | plan.target.rule_field | {"evaluator_id": evaluator_id, "backfill_from": plan.backfill_from}
    )
    if plan.target.extends_retention:
        fields[RETENTION] = plan.extend_retention  # if it is taken, it holds should the project stop extending

    def create(body: Json) -> Json:
        return api.create_once(lambda: _attachments(api, evaluator_id, plan.target), PATH, body)

    try:
        return as_written(write_rule(create, fields, retention_locked=plan.target.extends_retention))
    except Refused as refusal:
        names_the_unit = re.search("group_by|trajector", str(refusal), re.IGNORECASE)
        if plan.scope == TRAJECTORY and refusal.status in NO_SUCH_ROUTE and names_the_unit:
            raise Refused(f"{refusal} {NO_TRAJECTORIES}", refusal.status) from None
        raise


def attach(api: Api, evaluator_id: str, plan: RulePlan, *, keeps_a_pause: bool = False) -> tuple[str, str]:
    """Makes the rule as planned and reads it back. Gives its id, and the server's time of the last change.

    A rule that comes back with other settings is switched off. Attaching again mends it and switches it on.
    `keeps_a_pause` is for a rule that was on when the plan was made: if someone has paused it since, it stays paused.
    """
    standing = _attachments(api, evaluator_id, plan.target)
    if standing:
        if keeps_a_pause and not standing_settings(standing[0])["enabled"]:
            plan = plan.model_copy(update={"enabled": False})
        _mend(api, standing[0], plan)
    elif (rule := create_rule(api, evaluator_id, plan)).get(FOUND_IN_PLACE) and differences(rule, plan.settings):
        raise BadInput(
            f"Another job has just attached {plan.name} to the {plan.target} with other settings, and those are kept. "
            "To change them, run `evalsmith upload FILE --replace`."
        )
    is_untouched = standing and not differences(standing[0], plan.settings)
    rule = standing[0] if is_untouched else _read_back(api, evaluator_id, plan, plan.settings)
    evaluator = get_evaluator(api, evaluator_id)
    if evaluator is None:
        raise InfrastructureError(f"LangSmith accepted {plan.name}, but no longer has its evaluator.")
    set_note(api, evaluator, rule["id"], None)
    changes = filter(None, (rule.get("created_at"), evaluator.get("updated_at")))
    return rule["id"], max(map(moment, changes), default=datetime.now(UTC)).isoformat()


def ask_for_statistics(api: Api, evaluator_id: str) -> None:
    """On every rule of the evaluator, before a version that reads them goes live and finds nothing."""

    def lacking() -> list[Json]:
        return [rule for rule in rules_of(api, evaluator_id) if not rule.get(EXTENDED_STATS)]

    if not (rules := lacking()):
        return
    for rule in rules:
        progress.report(f"Asking for extended statistics on {rule['display_name']}")
        target = target_of(rule)
        is_locked = target_by_id(api, target.kind, target.id).extends_retention
        update_rule(api, rule, {EXTENDED_STATS: True}, retention_locked=is_locked)
    if ignored := lacking():
        raise InfrastructureError(
            f"LangSmith ignores the request for extended statistics on the rule {ignored[0]['id']}, so the new version "
            "would find no tokens, cost or feedback. It was not written."
        )


def _attachments(api: Api, evaluator_id: str, target: Target) -> list[Json]:
    return [rule for rule in rules_of(api, evaluator_id, target) if not is_automation(rule)]


def _mend(api: Api, rule: Json, plan: RulePlan) -> None:
    """Brings a standing rule to the plan. One that is off stays off until the settings that guard the bill hold."""
    if not is_on(rule) and guarded(differences(rule, plan.settings)):
        still_off = plan.settings | {"is_enabled": False}
        _update_or_stop(api, rule, plan, still_off)
        rule = _read_back(api, rule["evaluator_id"], plan, still_off)
    _update_or_stop(api, rule, plan, plan.settings)


def _update_or_stop(api: Api, rule: Json, plan: RulePlan, settings: Json) -> None:
    try:
        update_rule(api, rule, settings, retention_locked=plan.target.extends_retention)
    except Refused as refusal:
        if not guarded(differences(rule, settings)):
            raise Refused(f"{refusal} The rule {rule['id']} stays as it was.", refusal.status) from None
        raise InfrastructureError(f"{refusal} {_stop(api, rule, plan, settings)}") from None


def _read_back(api: Api, evaluator_id: str, plan: RulePlan, settings: Json) -> Json:
    progress.report("Reading the rule back")
    try:
        rule = next(iter(_attachments(api, evaluator_id, plan.target)), None)
    except InfrastructureError as error:
        raise InfrastructureError(
            f"{error} The rule {plan.name} was written, but its settings are unchecked."
        ) from None
    if rule is None:
        raise InfrastructureError(f"LangSmith accepted {plan.name}, but does not list it on the {plan.target}.")
    if ignored := differences(rule, settings):
        raise InfrastructureError(" ".join([_stop(api, rule, plan, settings), *permission_advice(ignored)]))
    return rule


def _stop(api: Api, rule: Json, plan: RulePlan, settings: Json) -> str:
    """Switches off a rule that is not as approved, and says how things then stand."""
    unmet = (f"{field} is {has}, not {wanted}" for field, (has, wanted) in differences(rule, settings).items())
    said = [f"LangSmith holds the rule {rule['id']} with other settings than were approved: {'; '.join(unmet)}."]
    said.append(_switch_off(api, rule, plan.target))
    if plan.backfill_from:
        said.append("Its backfill may have begun, and only a new rule can ask for one again.")
    approved = plan.model_dump(include={"trace_filter", "extend_retention", "weekly_limit", "enabled"})
    with suppress(InfrastructureError):  # what became of the rule matters more than the note
        if evaluator := get_evaluator(api, rule["evaluator_id"]):
            now = next((each for each in list_rules(api, plan.target) if each["id"] == rule["id"]), {})
            set_note(api, evaluator, rule["id"], approved | {SWITCHED_OFF_AT: now.get("updated_at")})
    return " ".join(said)


def _switch_off(api: Api, rule: Json, target: Target) -> str:
    """The outcome is taken from a fresh reading, whatever the server answered to the write."""
    progress.report(f"Switching off {rule['display_name']}")
    off = {"is_enabled": False}
    with suppress(InfrastructureError):
        try:
            update_rule(api, rule, off)
        except Refused:
            # The key may not even repeat these settings. On a rule that is off they cost nothing.
            update_rule(api, rule, off | {RETENTION: None, SPEND_LIMIT: None})
    by_hand = "Switch it off or delete it in LangSmith now."
    try:
        now = [each for each in list_rules(api, target) if each["id"] == rule["id"]]
    except InfrastructureError:
        now = []
    if not now:
        return f"evalsmith could not confirm that it is off, so it MAY STILL BE ON. {by_hand}"
    if is_on(now[0]):
        return f"evalsmith could not switch it off, so it is STILL ON. {by_hand}"
    return "It is switched off, and scores nothing."
