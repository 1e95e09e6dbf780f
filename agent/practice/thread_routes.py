"""Queries and statistics of threads."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime, Field

from ..common.records import Data, Json
from .feedback_routes import feedback_stats
from .filters import RUN_FILTERS, run_test, thread_test
from .store import Store, timestamp
from .threads import roots_by_thread
from .usage import USAGE_FIELDS, with_subtree_usage
from .versions import require_thread_filters
from .wire import LARGEST_PAGE, Request, Routes, found

routes = Routes()

USUAL_PAGE = 20
_TURN_FIELDS = ("thread_id", "trace_id", "name", "inputs", "outputs", "error", "start_time", "end_time", "turn_number")
_SELECTS = [field.upper() for field in (*_TURN_FIELDS, *USAGE_FIELDS)]


class ThreadSelection(Data, extra="forbid"):
    project_id: str
    min_start_time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC) - timedelta(days=1))
    max_start_time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    filter: str | None = None
    trace_filter: str | None = None
    tree_filter: str | None = None
    thread_filter: str | None = None


class ThreadQuery(ThreadSelection):
    page_size: int = Field(USUAL_PAGE, ge=1, le=LARGEST_PAGE)
    cursor: str | None = None


class Stride(Data):
    unit: Literal["SECOND", "MINUTE", "HOUR", "DAY"]
    value: int = Field(ge=1)


class ThreadStatsQuery(ThreadSelection):
    select: list[Literal["THREAD_COUNT", "TRACE_COUNT", "THREAD_FEEDBACK_STATS"]] = Field(min_length=1)
    stride: Stride | None = None


@routes.add("POST /v2/threads/query", after_scoring=True)
def query(store: Store, request: Request) -> Json:
    """Most recently active first. The cursor is a position in time, so that new traffic does not shift the pages."""
    asked = ThreadQuery.model_validate(request.given)
    threads = _matching(store, asked)
    by_position = {roots[-1]["start_time"] + thread_id: thread_id for thread_id, roots in threads.items()}
    positions = sorted((place for place in by_position if not asked.cursor or place < asked.cursor), reverse=True)
    page = [by_position[place] for place in positions[: asked.page_size]]
    return {
        "items": [_summary(store, asked.project_id, thread_id, threads[thread_id]) for thread_id in page],
        "next_cursor": positions[asked.page_size - 1] if len(positions) > asked.page_size else None,
    }


@routes.add("GET /v2/threads/*/traces")
def traces(store: Store, request: Request, thread_id: str) -> Json:
    """Newest first: LangSmith promises no order, so a client must not count on the convenient one."""
    project = found(store.projects, request.required("project_id"), "Session")
    fields = ["trace_id", *(field.lower() for field in request.choices("selects", _SELECTS))]
    filters = {field: request.param(field) for field in RUN_FILTERS}
    require_thread_filters(store, filters)
    matches = run_test(store, filters)
    roots = with_subtree_usage(store, roots_by_thread(store, project["id"]).get(thread_id, []))
    turns = [root | {"thread_id": thread_id, "turn_number": number} for number, root in enumerate(roots, start=1)]
    rows = [{field: turn.get(field) for field in fields} for turn in reversed(turns) if matches(turn)]
    return request.cursor_page(rows, request.number("page_size", USUAL_PAGE, 1, LARGEST_PAGE))


@routes.add("POST /v2/threads/stats", after_scoring=True)
def statistics(store: Store, request: Request) -> Json:
    asked = ThreadStatsQuery.model_validate(request.given)
    threads = _matching(store, asked)
    if not asked.stride:
        return _totals(store, asked, threads)
    seconds = timedelta(**{f"{asked.stride.unit.lower()}s": asked.stride.value}).total_seconds()
    buckets: dict[datetime, dict[str, list[Json]]] = defaultdict(dict)
    for thread_id, roots in threads.items():
        latest = datetime.fromisoformat(roots[-1]["start_time"]).timestamp()
        buckets[datetime.fromtimestamp(latest - latest % seconds, UTC)][thread_id] = roots
    rows = [{"bucket_start_time": timestamp(at)} | _totals(store, asked, buckets[at]) for at in sorted(buckets)]
    return {"buckets": rows}


def _matching(store: Store, asked: ThreadSelection) -> dict[str, list[Json]]:
    """Each with only its roots inside the window."""
    found(store.projects, asked.project_id, "Session")
    require_thread_filters(store, asked.model_dump())
    matches = thread_test(store, asked.model_dump())
    since, until = timestamp(asked.min_start_time), timestamp(asked.max_start_time)
    threads = {}
    for thread_id, roots in roots_by_thread(store, asked.project_id).items():
        in_window = [root for root in roots if since <= root["start_time"] < until]
        if matches(in_window):
            threads[thread_id] = in_window
    return threads


def _summary(store: Store, project_id: str, thread_id: str, roots: list[Json]) -> Json:
    run_ids = {root["id"] for root in roots}
    feedback = [
        entry
        for entry in store.feedback
        if entry["session_id"] == project_id
        if entry["run_id"] in run_ids or entry.get("feedback_thread_id") == thread_id
    ]
    return {
        "thread_id": thread_id,
        "count": len(roots),
        "first_trace_id": roots[0]["trace_id"],
        "last_trace_id": roots[-1]["trace_id"],
        "min_start_time": roots[0]["start_time"],
        "max_start_time": roots[-1]["start_time"],
        "num_errored_turns": sum(bool(root["error"]) for root in roots),
        "feedback_stats": feedback_stats(feedback),
    }


def _totals(store: Store, asked: ThreadStatsQuery, threads: dict[str, list[Json]]) -> Json:
    in_project = [entry for entry in store.feedback if entry["session_id"] == asked.project_id]
    totals = {
        "THREAD_COUNT": len(threads),
        "TRACE_COUNT": sum(map(len, threads.values())),
        "THREAD_FEEDBACK_STATS": feedback_stats(row for row in in_project if row.get("feedback_thread_id") in threads),
    }
    return {name.lower(): totals[name] for name in asked.select}
