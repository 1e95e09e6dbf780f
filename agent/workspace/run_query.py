"""The query for a project's runs, on a server of any age."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import batched, islice

from ..common.records import Json
from ..common.together import side_by_side
from .api import Api, by_cursor
from .targets import Target

QUERY_PATH = "/api/v2/runs/query"
LARGEST_PAGE = 1000


def run_rows(
    api: Api,
    project: Target,
    limit: int | None,
    fields: list[str],
    page_size: int = LARGEST_PAGE,
    *,
    since: datetime,
    until: datetime | None = None,
    **match: object,
) -> Iterator[Json]:
    window = {"min_start_time": since.isoformat(), "max_start_time": until and until.isoformat()}
    body: Json = {"project_ids": [project.id], "selects": [field.upper() for field in fields], **window, **match}
    body["page_size"] = page_size if limit is None else min(limit, page_size)
    rows = api.newer_or_older(
        QUERY_PATH,
        by_cursor(lambda cursor: api.query(QUERY_PATH, body | {"cursor": cursor})),
        older=lambda: _older_pages(api, body),
        plainest=lambda: api.query(QUERY_PATH, {"project_ids": [project.id], "page_size": 1}),
    )
    return islice(rows, limit)


def _older_pages(api: Api, query: Json) -> Iterator[Json]:
    """Self-hosted servers before v0.16 have only the v1 query."""
    body = {
        "session": query["project_ids"],
        "start_time": query["min_start_time"],
        "end_time": query["max_start_time"],
        "id": query.get("ids"),
        "trace": query.get("trace_id"),
        "run_type": query.get("run_type", "").lower() or None,
        "is_root": query.get("is_root"),
        "filter": query.get("filter"),
        "trace_filter": query.get("trace_filter"),
        "select": [field.lower().replace("parent_run_ids", "parent_run_id") for field in query["selects"]],
        "limit": 100,
    }
    while True:
        page = api.query("/api/v1/runs/query", body)
        yield from page["runs"]
        if not (cursor := (page.get("cursors") or {}).get("next")):
            return
        body = body | {"cursor": cursor}


def queried_together[T, R](api: Api, query: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """An old server allows one query a second, so there they take turns."""
    return list(map(query, items)) if api.lacks(QUERY_PATH) else side_by_side(query, items)


def in_batches_of[T](api: Api, items: Sequence[T], size: int, query: Callable[[list[T]], Iterable[Json]]) -> list[Json]:
    found = queried_together(api, lambda some: list(query(list(some))), batched(items, size))
    return [row for rows in found for row in rows]
