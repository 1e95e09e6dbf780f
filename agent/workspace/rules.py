"""Run rules: what attaches an evaluator to a project or a dataset."""

import re
from datetime import UTC, datetime

from pydantic import Field

from ..common import progress
from ..common.records import Data, Json
from ..errors import BadInput, InfrastructureError
from ..traces.run import moment
from .api import Api
from .evaluators import get_evaluator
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
        fields = {
            "display_name": self.name,
            "is_enabled": self.enabled,
            "sampling_rate": self.sampling_rate,
            "filter": self.filter,
            "spend_limit": {"limit_usd": self.weekly_limit, "window": "weekly"} if self.weekly_limit else None,
        }
        # Left out, retention is extended on a project. On a dataset the field is refused.
        retention = {"extend_evaluator_trace_retention": self.extend_retention} if self.target.kind == "project" else {}
        return fields | retention | ({"trace_filter": self.trace_filter} if self.trace_filter else {})


def standing_settings(rule: Json) -> Json:
    """The optional fields of RulePlan, as this rule has them."""
    return {
        "trace_filter": rule.get("trace_filter"),
        "extend_retention": bool(rule.get("extend_evaluator_trace_retention")),
        "weekly_limit": (rule.get("spend_limit") or {}).get("limit_usd"),
        "enabled": rule.get("is_enabled") is not False,
    }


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
    for token in re.finditer(
        rf"""(?P<hit>\b{clause})|"(?:\\.|[^"\\])*"|'[^']*'|(?P<opens>\w+)\(|\)""", rule_filter or ""
    ):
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
    return [_as_written(row) for row in api.listing("/api/v2/runs/rules", lambda: api.get(PATH, **older), **match)]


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
    body = plan.settings | plan.target.rule_field | {"evaluator_id": evaluator_id, "backfill_from": plan.backfill_from}

    def existing() -> list[Json]:
        return [rule for rule in rules_of(api, evaluator_id, plan.target) if not is_automation(rule)]

    return _as_written(api.create_once(existing, PATH, _without_none(body)))


def attach(api: Api, evaluator_id: str, plan: RulePlan) -> tuple[str, str]:
    """Makes the rule as planned and reads it back. Gives its id, and the server's time of the last change."""
    update_rule(api, create_rule(api, evaluator_id, plan), plan.settings)
    progress.report("Reading the rule back")
    evaluator = get_evaluator(api, evaluator_id)
    rule = next((rule for rule in rules_of(api, evaluator_id, plan.target) if not is_automation(rule)), None)
    if evaluator is None or rule is None:
        raise InfrastructureError(f"LangSmith accepted {plan.name}, but does not list it on the {plan.target}.")
    if ignored := differences(rule, plan.settings):
        said = "; ".join(f"{field} is {has}, not {wanted}" for field, (has, wanted) in ignored.items())
        raise InfrastructureError(
            f"LangSmith holds the rule {rule['id']} with other settings than were approved: {said}. "
            "Your key may lack the permission. Correct or delete the rule in LangSmith."
        )
    changes = filter(None, (rule.get("created_at"), evaluator.get("updated_at")))
    return rule["id"], max(map(moment, changes), default=datetime.now(UTC)).isoformat()


def update_rule(api: Api, rule: Json, settings: Json) -> None:
    """Keeps every setting that is not named. Nothing is sent if none differs."""
    if not differences(rule, settings):
        return
    if is_automation(rule):
        raise BadInput(f"The rule {rule['display_name']} also runs an automation. Change it in LangSmith.")
    body = {field: rule.get(field) for field in _KEPT_ON_UPDATE.split()} | settings
    if rule.get("dataset_id"):
        del body["extend_evaluator_trace_retention"]
    else:
        body["extend_evaluator_trace_retention"] = bool(body["extend_evaluator_trace_retention"])
    api.retrying(lambda: api.send("PATCH", f"{PATH}/{rule['id']}", _without_none(body)))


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


def _as_written(row: Json) -> Json:
    """The v2 list says `project_id` and writes its enums in capitals."""
    rule = {field.replace("project_", "session_"): value for field, value in row.items()}
    if rule.get("group_by"):
        rule["group_by"] = rule["group_by"].lower()
    if limit := rule.get("spend_limit"):
        rule["spend_limit"] = {"limit_usd": float(limit["limit_usd"]), "window": limit["window"].lower()}
    return rule


def _without_none(body: Json) -> Json:
    return {field: value for field, value in body.items() if value is not None}
