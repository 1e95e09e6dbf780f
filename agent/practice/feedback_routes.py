"""Feedback, its statistics, and the configs that describe its keys."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from statistics import fmean, stdev
from typing import Literal

from pydantic import Field

from ..common.records import Data, Json
from .store import Store, timestamp
from .wire import HttpError, Request, Routes, found

routes = Routes()

MOST_CONFIG_KEYS = 50
SOURCES = ("api", "model", "app", "auto_eval")


class NewFeedback(Data, extra="allow"):
    key: str = Field(min_length=1, max_length=180)
    score: float | None = None


class ConfigCategory(Data):
    value: float
    label: str | None = Field(None, min_length=1)


class FeedbackConfig(Data):
    type: Literal["continuous", "categorical", "freeform"]
    min: float | None = None
    max: float | None = None
    categories: list[ConfigCategory] | None = None


class KeyConfig(Data):
    feedback_key: str
    feedback_config: FeedbackConfig
    is_lower_score_better: bool | None = False


@routes.add("GET /v1/feedback", after_scoring=True)
def list_feedback(store: Store, request: Request) -> list[Json]:
    fields = {"run": "run_id", "key": "key", "session": "session_id", "feedback_thread_id": "feedback_thread_id"}
    rows = request.narrow(reversed(store.feedback), **fields)
    if sources := request.choices("source", SOURCES):
        rows = [row for row in rows if (row.get("feedback_source") or {}).get("type", "api") in sources]
    if request.param("has_score"):
        rows = [row for row in rows if (row["score"] is not None) == request.flag("has_score")]
    since = timestamp(request.param("min_created_at") or datetime.min)
    until = timestamp(request.param("max_created_at") or datetime.max)
    return request.offset_page([row for row in rows if since <= timestamp(row["created_at"]) <= until])


@routes.add("POST /v1/feedback")
def create_feedback(store: Store, request: Request) -> Json:
    fields = NewFeedback.model_validate(request.body).model_dump(exclude_none=True)
    # With its project named, feedback may come before its run, as an experiment's does.
    run = store.runs.get(fields.get("run_id", ""), {})
    if not run and "session_id" not in fields:
        raise HttpError(404, "Run not found")
    return store.add_feedback(run, **fields)


@routes.add("GET /v1/feedback-configs")
def configs(store: Store, request: Request) -> list[Json]:
    if len(request.query.get("key", [])) > MOST_CONFIG_KEYS:
        raise HttpError(422, f"key takes at most {MOST_CONFIG_KEYS} values")
    return request.offset_page(request.narrow(store.feedback_configs.values(), "feedback_key", key="feedback_key"))


@routes.add("POST /v1/feedback-configs")
def create_config(store: Store, request: Request) -> Json:
    config = KeyConfig.model_validate(request.body)
    existing = store.feedback_configs.get(config.feedback_key)
    if existing and KeyConfig.model_validate(existing) != config:
        raise HttpError(400, "This feedback key already has a different config")
    return _save_config(store, config)


@routes.add("PATCH /v1/feedback-configs")
def update_config(store: Store, request: Request) -> Json:
    existing = found(store.feedback_configs, request.body["feedback_key"], "Feedback config")
    return _save_config(store, KeyConfig.model_validate(existing | request.given))


@routes.add("DELETE /v1/feedback-configs", 204)
def delete_config(store: Store, request: Request) -> None:
    key = request.param("feedback_key")
    found(store.feedback_configs, key, "Feedback config")
    del store.feedback_configs[key]


def feedback_stats(feedback: Iterable[Json]) -> Json:
    by_key = defaultdict(list)
    for entry in feedback:
        by_key[entry["key"]].append(entry)
    return {key: _key_stats(entries) for key, entries in by_key.items()}


def _key_stats(entries: list[Json]) -> Json:
    scores = [entry["score"] for entry in entries if entry.get("score") is not None]
    values = Counter(entry["value"] for entry in entries if isinstance(entry.get("value"), str))
    return {
        "n": len(scores) or values.total(),
        "avg": fmean(scores) if scores else None,
        "stdev": stdev(scores) if len(scores) > 1 else None,
        "min": min(scores, default=None),
        "max": max(scores, default=None),
        "errors": sum(bool((entry.get("extra") or {}).get("error")) for entry in entries),
        "values": values,
        "contains_thread_feedback": any(entry.get("feedback_thread_id") for entry in entries),
    }


def _save_config(store: Store, config: KeyConfig) -> Json:
    row = config.model_dump() | {"tenant_id": store.workspace_id, "modified_at": timestamp()}
    store.feedback_configs[config.feedback_key] = row
    return row
