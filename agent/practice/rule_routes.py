"""Run rules: evaluators' attachments and the automations that share their API."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from ..common.records import Data, Json
from ..evaluators.units import RUN, Unit
from . import graders
from .evaluator_routes import target_names
from .filters import run_test
from .grouped_rules import check_grouping, check_place, unit_of_rule
from .permissions import RETENTION, permitted
from .store import Store, timestamp
from .threads import assembled, roots_by_thread, set_default_idle_time
from .wire import HttpError, Request, Routes, found

routes = Routes()

MASK = "********"


class SpendLimit(Data):
    limit_usd: float = Field(gt=0)
    window: Literal["weekly"]


class Rule(Data):
    """A rule as it is written. An update goes through the same defaults, and so resets what it leaves out."""

    display_name: str = Field(min_length=1)
    sampling_rate: float = Field(ge=0, le=1)
    session_id: str | None = None
    dataset_id: str | None = None
    is_enabled: bool = True
    filter: str | None = None
    trace_filter: str | None = None
    tree_filter: str | None = None
    thread_filter: str | None = None
    group_by: Literal["thread_id", "trajectory_id"] | None = None
    backfill_from: datetime | None = None
    spend_limit: SpendLimit | None = None
    evaluator_id: str | None = None
    evaluators: list[dict[Literal["structured"], Json]] | None = None
    code_evaluators: list[Json] | None = None
    webhooks: list[Json] | None = None
    add_to_annotation_queue_id: str | None = None
    add_to_dataset_id: str | None = None
    add_to_dataset_prefer_correction: bool = False
    extend_only: bool = False
    extend_evaluator_trace_retention: bool | None = None
    extend_dataset_trace_retention: bool | None = None
    extend_annotation_queue_trace_retention: bool | None = None
    extend_webhook_trace_retention: bool | None = None
    include_extended_stats: bool = False
    is_tracing_disabled: bool = False
    use_corrections_dataset: bool = False
    num_few_shot_examples: int | None = None
    transient: bool = False


@routes.add("POST /v1/runs/rules", after_scoring=True)
def create_rule(store: Store, request: Request) -> Json:
    rule = store.record(**_accepted(store, request, {}), evaluator_version=3, is_managed_evaluator=False)
    store.rules[rule["id"]] = rule
    if rule["backfill_from"]:
        store.new_backfills.append(rule)
    return _shown(store, rule)


@routes.add("PATCH /v1/runs/rules/*", after_scoring=True)
def update_rule(store: Store, request: Request, rule_id: str) -> Json:
    rule = found(store.rules, rule_id, "Rule")
    rule.update(_accepted(store, request, rule), backfill_from=rule.get("backfill_from"), disabled_reason=None)
    rule["updated_at"] = timestamp()
    return _shown(store, rule)


@routes.add("DELETE /v1/runs/rules/*", after_scoring=True)
def delete_rule(store: Store, request: Request, rule_id: str) -> Json:
    found(store.rules, rule_id, "Rule")
    del store.rules[rule_id]
    return {}


@routes.add("GET /v1/runs/rules")
def rules(store: Store, request: Request) -> list[Json]:
    return [_shown(store, rule) for rule in _matching(store, request, session_id="session_id")]


@routes.add("GET /v2/runs/rules")
def rules_v2(store: Store, request: Request) -> Json:
    kinds = request.choices("type", ("PROJECT", "DATASET"))
    rows = _matching(store, request, project_id="session_id")
    page = request.cursor_page(
        [r for r in rows if not kinds or ("DATASET" if r.get("dataset_id") else "PROJECT") in kinds]
    )
    return page | {"items": [_as_v2(_shown(store, rule)) for rule in page["items"]]}


@routes.add("GET /v1/runs/rules/*/logs/v2", after_scoring=True)
def logs(store: Store, request: Request, rule_id: str) -> Json:
    found(store.rules, rule_id, "Rule")
    wanted = (rule_id, request.flag("backfill"))
    rows = [log for log in reversed(store.rule_logs) if (log["rule_id"], log.get("backfill", False)) == wanted]
    page = request.cursor_page(rows, request.number("limit", 150, 1, 1440))
    return {"logs": page["items"], "cursor": page["next_cursor"], "has_more": page["next_cursor"] is not None}


@routes.add("POST /v1/runs/rules/validate", locked=False)
def validate(store: Store, request: Request) -> list[Json]:
    rule = Rule.model_validate(request.body)
    form = _evaluator_form(store, rule)
    check_grouping(store, rule.model_dump(), form)
    if "evaluators" not in form:
        raise HttpError(400, "Only LLM evaluators can be validated")
    prompt = graders.runnable_judge(store, form["evaluators"][0]["structured"])
    unit = unit_of_rule(rule.model_dump())
    run = _test_run(store, request, unit)
    outputs = {"results": graders.judge(store.model_settings, prompt, run, unit)} if store.model_settings else None
    return [{"inputs": graders.variables_of(prompt, run, unit), "outputs": outputs}]


def _test_run(store: Store, request: Request, unit: Unit) -> Json:
    thread_id = request.body.get("test_thread_id")
    if bool(thread_id) != (unit is not RUN):
        raise HttpError(400, "test_thread_id goes with group_by and session_id, and they with it")
    if unit is RUN:
        return {part: request.body.get(f"test_{part}") for part in ("inputs", "outputs", "reference_outputs")}
    with store.lock:
        threads = roots_by_thread(store, request.body["session_id"], unit)
        if thread_id not in threads:
            raise HttpError(404, "Thread not found")
        return assembled(store, unit, [threads[thread_id]])[0]


def _evaluator_form(store: Store, rule: Rule) -> Json:
    """The rule's evaluator in its inline form, however it was given; empty for an automation."""
    if bool(rule.session_id) == bool(rule.dataset_id):
        raise HttpError(422, "Exactly one of session_id and dataset_id is required")
    if rule.session_id:
        found(store.projects, rule.session_id, "Session")
    else:
        found(store.datasets, rule.dataset_id or "", "Dataset")
    inline = {field: given for field in ("evaluators", "code_evaluators") if (given := getattr(rule, field))}
    if sum(map(len, inline.values())) + bool(rule.evaluator_id) > 1:
        raise HttpError(422, "A rule takes at most one of evaluator_id, evaluators and code_evaluators")
    return graders.inline_form(found(store.evaluators, rule.evaluator_id, "Evaluator")) if rule.evaluator_id else inline


def _accepted(store: Store, request: Request, stored: Json) -> Json:
    rule = Rule.model_validate(permitted(store, request.body, stored))
    form = _evaluator_form(store, rule)
    if request.body.get("alerts"):
        raise HttpError(422, "A rule no longer takes alerts")
    fields = rule.model_dump()
    run_test(store, fields)
    check_grouping(store, fields, form)
    check_place(store, fields, stored)
    if rule.dataset_id and rule.extend_evaluator_trace_retention is not None:
        raise HttpError(422, f"{RETENTION} is not allowed on dataset rules")
    if any(MASK in (webhook.get("headers") or {}).values() for webhook in rule.webhooks or []):
        raise HttpError(400, "Webhook headers are masked; send their real values")
    if "code_evaluators" in form:
        graders.check_code(form["code_evaluators"][0], on_project=bool(rule.session_id))
    elif form and rule.is_enabled:
        graders.load_judge(store, form["evaluators"][0]["structured"])
    if form and rule.session_id and rule.extend_evaluator_trace_retention is None:
        rule.extend_evaluator_trace_retention = True
    if form and not rule.evaluator_id:
        rule.evaluator_id = _save_inline(store, rule.display_name, form)
    if unit_of_rule(fields) is not RUN:
        set_default_idle_time(store.projects[fields["session_id"]])
    return rule.model_dump(mode="json", exclude={"evaluators", "code_evaluators"})


def _save_inline(store: Store, name: str, form: Json) -> str:
    if "code_evaluators" in form:
        row = store.record(name=name, type="code", code_evaluator={"language": "python"} | form["code_evaluators"][0])
    else:
        structured = form["evaluators"][0]["structured"]
        handle, _, version = (structured.get("hub_ref") or "").partition(":")
        judge = {field: structured.get(field) for field in ("variable_mapping", "playground_settings_id")}
        judge |= {"prompt_repo_handle": handle or None, "commit_hash_or_tag": version or None}
        row = store.record(name=name, type="llm", llm_evaluator=judge, inline=structured)
    store.evaluators[row["id"]] = row
    return str(row["id"])


def _matching(store: Store, request: Request, **project: str) -> list[Json]:
    fields = {field: field for field in ("id", "dataset_id", "evaluator_id")}
    return request.narrow(store.rules.values(), "display_name", **fields, **project)


def _shown(store: Store, rule: Json) -> Json:
    shown = {"evaluators": None, "code_evaluators": None} | rule | target_names(store, rule)
    if evaluator := store.evaluator_of(rule):
        shown |= graders.inline_form(evaluator) | {f"evaluator_{field}": evaluator[field] for field in ("name", "type")}
    if limit := rule.get("spend_limit"):
        shown["spend_limit"] = limit | {"limit_usd": str(limit["limit_usd"])}
    if webhooks := rule.get("webhooks"):
        shown["webhooks"] = [hook | {"headers": dict.fromkeys(hook.get("headers") or {}, MASK)} for hook in webhooks]
    return shown


def _as_v2(shown: Json) -> Json:
    rule = {field.replace("session_", "project_"): value for field, value in shown.items()}
    if rule.get("group_by"):
        rule["group_by"] = rule["group_by"].upper()
    if limit := rule.get("spend_limit"):
        rule["spend_limit"] = limit | {"window": limit["window"].upper()}
    if codes := rule["code_evaluators"]:
        rule["code_evaluators"] = [c | {"language": c["language"].upper(), "require_attachments": False} for c in codes]
    return rule
