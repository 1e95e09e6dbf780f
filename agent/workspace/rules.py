"""Run rules: what attaches an evaluator to a project or a dataset."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import Field

from ..common import progress
from ..common.records import Data, Json
from ..errors import BadInput, InfrastructureError
from ..traces.run import moment
from .api import Api, Refused
from .evaluators import get_evaluator
from .rule_notes import add_notes, noted_settings, set_note
from .rule_permissions import RETENTION, SPEND_LIMIT, guarded, permission_advice, write_rule
from .runs import ROOTS_ONLY, all_of
from .targets import Target

PATH = "/api/v1/runs/rules"

_AUTOMATIONS = ("webhooks", "alerts", "add_to_annotation_queue_id", "add_to_dataset_id", "extend_only")
# PATCH resets whatever it is not sent.
_KEPT_ON_UPDATE = """
    display_name session_id dataset_id evaluator_id evaluator_version is_enabled sampling_rate filter trace_filter
    tree_filter thread_filter group_by spend_limit include_extended_stats is_tracing_disabled use_corrections_dataset
    num_few_shot_examples transient extend_evaluator_trace_retention extend_dataset_trace_retention
    extend_annotation_queue_trace_retention extend_webhook_trace_retention
"""


class RulePlan(Data):
    name: str
    target: Target
    sampling_rate: float = Field(ge=0, le=1)
    filter: str | None = None
    trace_filter: str | None = None
    extend_retention: bool = False
    weekly_limit: float | None = None
    backfill_from: str | None = None
    enabled: bool = True

    @property
    def settings(self) -> Json:
        """The fields, as on the wire, that can be changed later."""
        fields: Json = {
            "display_name": self.name,
            "is_enabled": self.enabled,
            "sampling_rate": self.sampling_rate,
            "filter": self.filter,
            SPEND_LIMIT: {"limit_usd": self.weekly_limit, "window": "weekly"} if self.weekly_limit else None,
        }
        # A dataset's rule has no such setting. Where the project extends retention, it is locked and changes nothing.
        if self.target.kind == "project" and not self.target.extends_retention:
            fields[RETENTION] = self.extend_retention
        if self.trace_filter:
            fields["trace_filter"] = self.trace_filter
        return fields


def standing_settings(rule: Json) -> Json:
    """The optional fields of RulePlan, as this rule has them; or as they were approved, if we had to switch it off."""
    return {
        "trace_filter": rule.get("trace_filter"),
        "extend_retention": bool(rule.get(RETENTION)),
        "weekly_limit": (rule.get(SPEND_LIMIT) or {}).get("limit_usd"),
        "enabled": _is_on(rule),
    } | noted_settings(rule)


def safe_filter(kind: str, narrowing: str | None = None) -> str:
    """With no filter, a rule scores every child run too. A judge would also pay to grade errored runs."""
    return all_of(ROOTS_ONLY, 'eq(status, "success")' if kind == "judge" else None, narrowing)


def keeps_to_roots(rule_filter: str | None) -> bool:
    return _requires(rule_filter, r"eq\(\s*is_root\s*,\s*true")


def picks_runs(rule_filter: str | None) -> bool:
    """Whether it says which runs of a trace it is aimed at, so that a child run among them is meant."""
    return keeps_to_roots(rule_filter) or bool(re.search(r"\b(eq|in)\(\s*(name|run_type|is_root)\b", rule_filter or ""))


def _requires(rule_filter: str | None, clause: str) -> bool:
    """The clause is in the filter, and not under an `or` or a `not`."""
    enclosing: list[str] = []
    tokens = rf"""
        (?P<hit>\b{clause})
        | "(?:\\.|[^"\\])*" | '[^']*'  # quoted text, which is passed over
        | (?P<opens>\w+)\(
        | \)
    """
    for token in re.finditer(tokens, rule_filter or "", re.VERBOSE):
        if token["hit"] and set(enclosing) <= {"and"}:
            return True
        if token["hit"] or token["opens"]:
            enclosing.append(token["opens"] or "eq")
        elif token[0] == ")":
            enclosing = enclosing[:-1]
    return False


def list_rules(api: Api, target: Target | None = None) -> list[Json]:
    """In the spelling that writes use."""
    match = {f"{target.kind}_id": target.id} if target else {}
    older = target.rule_field if target else {}
    rules = [_as_written(row) for row in api.listing("/api/v2/runs/rules", lambda: api.get(PATH, **older), **match)]
    add_notes(api, [rule for rule in rules if not _is_on(rule)])
    return rules


def rules_of(api: Api, evaluator_id: str, target: Target | None = None) -> list[Json]:
    return [rule for rule in list_rules(api, target) if rule.get("evaluator_id") == evaluator_id]


def target_of(rule: Json) -> Target:
    if rule.get("dataset_id"):
        return Target(kind="dataset", id=rule["dataset_id"], name=rule.get("dataset_name") or rule["dataset_id"])
    return Target(kind="project", id=rule["session_id"], name=rule.get("session_name") or rule["session_id"])


def is_automation(rule: Json) -> bool:
    """Webhook, queue and dataset automations share this API, and are never touched."""
    return any(rule.get(field) for field in _AUTOMATIONS)


def differences(rule: Json, settings: Json) -> dict[str, tuple[object, object]]:
    """Each setting that the rule does not have, as (what it has, what is wanted)."""
    pairs = {field: (rule.get(field), wanted) for field, wanted in settings.items()}
    return {field: (has, wanted) for field, (has, wanted) in pairs.items() if (has or None) != (wanted or None)}


def create_rule(api: Api, evaluator_id: str, plan: RulePlan) -> Json:
    progress.report(f"Attaching {plan.name}")
    fields = (
        plan.settings | plan.target.rule_field | {"evaluator_id": evaluator_id, "backfill_from": plan.backfill_from}
    )
    if plan.target.extends_retention:
        fields[RETENTION] = plan.extend_retention  # if it is taken, it holds should the project stop extending

    def create(body: Json) -> Json:
        return api.create_once(lambda: _attachments(api, evaluator_id, plan.target), PATH, body)

    return _as_written(write_rule(create, fields, retention_locked=plan.target.extends_retention))


def attach(api: Api, evaluator_id: str, plan: RulePlan) -> tuple[str, str]:
    """Makes the rule as planned and reads it back. Gives its id, and the server's time of the last change.

    A rule that comes back with other settings is switched off. Attaching again mends it and switches it on.
    """
    if standing := _attachments(api, evaluator_id, plan.target):
        _mend(api, standing[0], plan)
    else:
        create_rule(api, evaluator_id, plan)
    rule = _read_back(api, evaluator_id, plan, plan.settings)
    evaluator = get_evaluator(api, evaluator_id)
    if evaluator is None:
        raise InfrastructureError(f"LangSmith accepted {plan.name}, but no longer has its evaluator.")
    set_note(api, evaluator, rule["id"], None)
    changes = filter(None, (rule.get("created_at"), evaluator.get("updated_at")))
    return rule["id"], max(map(moment, changes), default=datetime.now(UTC)).isoformat()


def update_rule(api: Api, rule: Json, settings: Json, *, retention_locked: bool = False) -> None:
    """Keeps every setting that is not named. Nothing is sent if none differs."""
    if not differences(rule, settings):
        return
    if is_automation(rule):
        raise BadInput(f"The rule {rule['display_name']} also runs an automation. Change it in LangSmith.")
    fields = {field: rule.get(field) for field in _KEPT_ON_UPDATE.split()}
    fields[RETENTION] = None if rule.get("dataset_id") else bool(rule.get(RETENTION))

    def patch(body: Json) -> None:
        api.retrying(lambda: api.send("PATCH", f"{PATH}/{rule['id']}", body))

    write_rule(patch, fields | settings, retention_locked=retention_locked)


def delete_rule(api: Api, rule_id: str) -> None:
    api.delete(f"{PATH}/{rule_id}")


def rule_logs(api: Api, rule_id: str, *, backfill: bool = False) -> list[Json]:
    reply = api.find(f"{PATH}/{rule_id}/logs/v2", limit=100, backfill=backfill or None)
    return reply["logs"] if reply else []


def logged_error(log: Json) -> str | None:
    action = log.get("evaluators") or {}
    if str(action.get("outcome")).lower() != "error":
        return None
    payload = action.get("payload") or {}
    return str(payload.get("error") or payload or "no detail was logged")


def _is_on(rule: Json) -> bool:
    return rule.get("is_enabled") is not False


def _attachments(api: Api, evaluator_id: str, target: Target) -> list[Json]:
    return [rule for rule in rules_of(api, evaluator_id, target) if not is_automation(rule)]


def _mend(api: Api, rule: Json, plan: RulePlan) -> None:
    """Brings a standing rule to the plan. One that is off stays off until the settings that guard the bill hold."""
    if not _is_on(rule) and guarded(differences(rule, plan.settings)):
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
            set_note(api, evaluator, rule["id"], approved)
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
    if _is_on(now[0]):
        return f"evalsmith could not switch it off, so it is STILL ON. {by_hand}"
    return "It is switched off, and scores nothing."


def _as_written(row: Json) -> Json:
    """The v2 list says `project_id` and writes its enums in capitals."""
    rule = {field.replace("project_", "session_"): value for field, value in row.items()}
    if rule.get("group_by"):
        rule["group_by"] = rule["group_by"].lower()
    if limit := rule.get("spend_limit"):
        rule["spend_limit"] = {"limit_usd": float(limit["limit_usd"]), "window": limit["window"].lower()}
    return rule
