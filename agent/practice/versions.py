"""Which routes each release of LangSmith has, and how it answers for those that it lacks."""

from ..common.records import Json
from .store import Store
from .wire import HttpError

V2_RUN_QUERY_SINCE = (0, 16)
THREAD_FILTERS_SINCE = THREAD_STATS_SINCE = TRAJECTORIES_SINCE = (0, 17)
V2_LISTS_SINCE = AGENTS_SINCE = (0, 18)
V1_RUN_QUERY_GONE = (0, 19)


def require_route(version: tuple[int, int], path: str) -> None:
    if path == "/v1/runs/query" and version >= V1_RUN_QUERY_GONE:
        raise HttpError(404, "Not Found")
    # Two paths land on the route for one object, whose id they are not.
    if path == "/v1/sessions/resolutions" and version < AGENTS_SINCE:
        raise HttpError(422, "session_id is not a valid UUID")
    if path == "/v2/runs/rules" and V2_RUN_QUERY_SINCE <= version < V2_LISTS_SINCE:
        raise HttpError(400, "run_id is not a valid UUID")
    if path.startswith("/v2/") and version < _first_version_with(path):
        raise HttpError(404, "Not Found")


def require_thread_filters(store: Store, asked: Json) -> None:
    for field in ("trace_filter", "tree_filter", "thread_filter"):
        if asked.get(field) and not (store.version >= THREAD_FILTERS_SINCE and store.has_smithdb):
            raise HttpError(501, f"{field} is not supported on this deployment")


def has_trajectories(store: Store) -> bool:
    return store.version >= TRAJECTORIES_SINCE and store.has_smithdb and not store.is_byoc


def _first_version_with(path: str) -> tuple[int, int]:
    if path == "/v2/threads/stats":
        return THREAD_STATS_SINCE
    if path == "/v2/runs/query" or path.startswith("/v2/threads/"):
        return V2_RUN_QUERY_SINCE
    return V2_LISTS_SINCE
