"""Run rules: what attaches an evaluator to a project or a dataset."""

from datetime import UTC, date
from math import inf

from pydantic import Field

from ..common.records import Data, Json
from ..errors import BadInput
from ..evaluators.units import RUN, UNITS, Unit, UnitName
from ..traces.run import moment
from .api import Api
from .rule_notes import add_notes, noted_settings
from .rule_permissions import RETENTION, SPEND_LIMIT, write_rule
from .snapshot import once_a_snapshot
from .targets import Target

PATH = "/api/v1/runs/rules"
EXTENDED_STATS = "include_extended_stats"
# LangSmith's limits on rules that score threads or trajectories.
MOST_GROUPED_RULES = 10
OLDEST_TURN_DAYS = 7
THREADS_A_PASS = 500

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
    unit: UnitName = Field(default="run", exclude_if=lambda unit: unit == "run")
    extended_stats: bool = Field(default=False, exclude_if=lambda wanted: not wanted)
    """False leaves a live rule's setting as it is: its owner may want the statistics for something else."""

    @property
    def scope(self) -> Unit:
        return UNITS[self.unit]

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
        if self.scope.group_by:
            fields["group_by"] = self.scope.group_by
        if self.extended_stats:
            fields[EXTENDED_STATS] = True
        return fields


def standing_settings(rule: Json) -> Json:
    """The optional fields of RulePlan, as this rule has them; or as they were approved, if we had to switch it off."""
    return {
        "trace_filter": rule.get("trace_filter"),
        "extend_retention": bool(rule.get(RETENTION)),
        "weekly_limit": (rule.get(SPEND_LIMIT) or {}).get("limit_usd"),
        "enabled": is_on(rule),
    } | noted_settings(rule)


@once_a_snapshot
def list_rules(api: Api, target: Target | None = None) -> list[Json]:
    """In the spelling that writes use."""
    match = {f"{target.kind}_id": target.id} if target else {}
    older = target.rule_field if target else {}
    rules = [as_written(row) for row in api.listing("/api/v2/runs/rules", lambda: api.get(PATH, **older), **match)]
    add_notes(api, [rule for rule in rules if not is_on(rule)])
    return rules


def rules_of(api: Api, evaluator_id: str, target: Target | None = None) -> list[Json]:
    return [rule for rule in list_rules(api, target) if rule.get("evaluator_id") == evaluator_id]


def target_of(rule: Json) -> Target:
    if rule.get("dataset_id"):
        return Target(kind="dataset", id=rule["dataset_id"], name=rule.get("dataset_name") or rule["dataset_id"])
    return Target(kind="project", id=rule["session_id"], name=rule.get("session_name") or rule["session_id"])


def target_id_of(rule: Json) -> str:
    return str(rule.get("dataset_id") or rule["session_id"])


def unit_of(rule: Json) -> Unit:
    """A dataset's rule ignores its grouping."""
    grouping = None if rule.get("dataset_id") else rule.get("group_by")
    return next((unit for unit in UNITS.values() if unit.group_by == grouping), RUN)


def has_inline_evaluator(rule: Json) -> bool:
    """One that is written into the rule."""
    return bool(rule.get("code_evaluators") or rule.get("evaluators"))


def has_evaluator(rule: Json) -> bool:
    return bool(rule.get("evaluator_id")) or has_inline_evaluator(rule)


def is_automation(rule: Json) -> bool:
    """Webhook, queue and dataset automations share this API, and are never touched."""
    return any(rule.get(field) for field in _AUTOMATIONS)


def differences(rule: Json, settings: Json) -> dict[str, tuple[object, object]]:
    """Each setting that the rule does not have, as (what it has, what is wanted)."""
    pairs = {field: (rule.get(field), wanted) for field, wanted in settings.items()}
    return {field: (has, wanted) for field, (has, wanted) in pairs.items() if (has or None) != (wanted or None)}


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


def age_of(rule: Json, today: date) -> float:
    """In days, today included."""
    created = rule.get("created_at")
    return (today - moment(created).astimezone(UTC).date()).days + 1 if created else inf


@once_a_snapshot
def rule_logs(api: Api, rule_id: str, *, backfill: bool = False) -> list[Json]:
    reply = api.find(f"{PATH}/{rule_id}/logs/v2", limit=100, backfill=backfill or None)
    return reply["logs"] if reply else []


def logged_outcome(log: Json) -> str:
    """Such as success, skipped or error."""
    return str((log.get("evaluators") or {}).get("outcome")).lower()


def logged_error(log: Json) -> str | None:
    if logged_outcome(log) != "error":
        return None
    payload = log["evaluators"].get("payload") or {}
    return str(payload.get("error") or payload or "no detail was logged")


def is_on(rule: Json) -> bool:
    return rule.get("is_enabled") is not False


def as_written(row: Json) -> Json:
    """The v2 list says `project_id` and writes its enums in capitals."""
    rule = {field.replace("project_", "session_"): value for field, value in row.items()}
    if rule.get("group_by"):
        rule["group_by"] = rule["group_by"].lower()
    if limit := rule.get("spend_limit"):
        rule["spend_limit"] = {"limit_usd": float(limit["limit_usd"]), "window": limit["window"].lower()}
    return rule
