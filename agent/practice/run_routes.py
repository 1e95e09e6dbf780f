"""Runs: ingestion, queries and statistics."""

from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import Literal

from langsmith.types import RunSelectField, RunType
from pydantic import AwareDatetime, Field

from ..common.records import Data, Json
from ..traces.filter import metadata_of
from ..traces.run import thread_of
from .feedback_routes import feedback_stats
from .filters import RUN_FILTERS, run_test
from .store import Store, timestamp
from .usage import own_usage, with_subtree_usage
from .wire import LARGEST_PAGE, HttpError, Request, Routes, found, without_nulls

routes = Routes()

LONGEST_WINDOW = timedelta(days=401)


class Query(Data):
    """The v1 query, and the selection that statistics and the v2 query share with it."""

    session: list[str] = []
    id: list[str] = []
    trace: str | None = None
    reference_example: list[str] = []
    is_root: bool | None = None
    error: bool | None = None
    run_type: Literal["tool", "chain", "llm", "retriever", "embedding", "prompt", "parser"] | None = None
    filter: str | None = None
    trace_filter: str | None = None
    tree_filter: str | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    select: list[str] = []
    limit: int = Field(LARGEST_PAGE, ge=1, le=LARGEST_PAGE)
    cursor: str | None = None


class QueryV2(Data, extra="forbid"):
    project_ids: list[str] = Field(min_length=1)
    ids: list[str] = []
    trace_id: str | None = None
    reference_examples: list[str] = []
    is_root: bool | None = None
    has_error: bool | None = None
    run_type: RunType | None = None
    filter: str | None = None
    trace_filter: str | None = None
    tree_filter: str | None = None
    min_start_time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC) - timedelta(days=1))
    max_start_time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    selects: list[RunSelectField] = []
    include_subtree_usage: bool = False
    page_size: int = Field(100, ge=1, le=1000)
    cursor: str | None = None


@routes.add("POST /v1/runs/batch", 202)
def ingest(store: Store, request: Request) -> Json:
    project_ids = {project["name"]: key for key, project in store.projects.items()}
    for run in map(without_nulls, request.body.get("post") or []):
        name = run.pop("session_name", "default")
        if "session_id" not in run:
            run["session_id"] = project_ids[name] = project_ids.get(name) or store.add_project(name)
        store.put_run(run | store.early_patches.pop(run["id"], {}))
    for patch in map(without_nulls, request.body.get("patch") or []):
        if patch["id"] in store.runs:
            store.put_run(patch)
        else:
            store.early_patches[patch["id"]] = patch
    return {"message": "Runs batch ingested"}


@routes.add("POST /v2/runs/query", after_scoring=True)
def query_v2(store: Store, request: Request) -> Json:
    asked = QueryV2.model_validate(request.given)
    if not timedelta(0) <= asked.max_start_time - asked.min_start_time <= LONGEST_WINDOW:
        raise HttpError(400, f"The time window must span 0 to {LONGEST_WINDOW.days} days")
    shared = asked.model_dump(include={"is_root", "cursor", *RUN_FILTERS})
    shared["run_type"] = asked.run_type and asked.run_type.lower()
    query = Query(
        session=asked.project_ids,
        id=asked.ids,
        trace=asked.trace_id,
        reference_example=asked.reference_examples,
        error=asked.has_error,
        start_time=asked.min_start_time,
        end_time=asked.max_start_time,
        **shared,
    )
    runs, cursor = _page(store, query, asked.page_size)
    if asked.include_subtree_usage:
        runs = with_subtree_usage(store, runs)
    fields = ["id", *(field.lower() for field in asked.selects)]
    return {"items": [_selected(_as_v2(store, run), fields) for run in runs], "next_cursor": cursor}


@routes.add("POST /v1/runs/query", after_scoring=True)
def query_v1(store: Store, request: Request) -> Json:
    query = Query.model_validate(request.given)
    runs, cursor = _page(store, query, query.limit)
    runs = with_subtree_usage(store, runs)
    return {"runs": [_selected(run, ["id", *(query.select or run)]) for run in runs], "cursors": {"next": cursor}}


@routes.add("POST /v1/runs/stats", after_scoring=True)
def statistics(store: Store, request: Request) -> Json:
    runs, feedback = _matching(store, Query.model_validate(request.given)), store.feedback_by_run()
    return {
        "run_count": len(runs),
        "error_rate": fmean([bool(run["error"]) for run in runs] or [0]),
        "feedback_stats": feedback_stats(entry for run in runs for entry in feedback.get(run["id"], [])),
    }


def _matching(store: Store, query: Query) -> list[Json]:
    if not (query.session or query.id or query.trace or query.reference_example):
        raise HttpError(400, "At least one of session, id, trace and reference_example is required")
    for project_id in query.session:
        found(store.projects, project_id, "Session")
    runs = [store.runs[key] for key in set(query.id) & store.runs.keys()] if query.id else list(store.runs.values())
    for field, wanted in (
        ("session_id", query.session),
        ("trace_id", query.trace and [query.trace]),
        ("run_type", query.run_type and [query.run_type]),
        ("reference_example_id", query.reference_example),
    ):
        if wanted:
            runs = [run for run in runs if run.get(field) in wanted]
    since, until = timestamp(query.start_time or datetime.min), timestamp(query.end_time or datetime.max)
    matches = run_test(store, query.model_dump())
    return [
        run
        for run in runs
        if since <= run["start_time"] < until
        and query.is_root in (None, not run["parent_run_id"])
        and query.error in (None, bool(run["error"]))
        and matches(run)
    ]


def _page(store: Store, query: Query, size: int) -> tuple[list[Json], str | None]:
    """Newest first. The cursor is a position in time, so that new traffic does not shift the pages."""
    by_position = {run["start_time"] + run["id"]: run for run in _matching(store, query)}
    positions = sorted((place for place in by_position if not query.cursor or place < query.cursor), reverse=True)
    feedback = store.feedback_by_run()
    runs = [by_position[place] for place in positions[:size]]
    runs = [
        {"feedback_stats": feedback_stats(feedback.get(run["id"], [])) or None} | run | own_usage(run) for run in runs
    ]
    return runs, positions[size - 1] if len(positions) > size else None


def _as_v2(store: Store, run: Json) -> Json:
    ancestors = store.ancestors(run)
    return run | {
        "run_type": run["run_type"].upper(),
        "status": run["status"].upper(),
        "project_id": run["session_id"],
        "parent_run_ids": ancestors,
        "is_root": not ancestors,
        "metadata": metadata_of(run),
        "thread_id": thread_of(run),
    }


def _selected(run: Json, fields: list[str]) -> Json:
    return {field: run.get(field) for field in fields}
