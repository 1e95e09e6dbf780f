"""Which routes each release of LangSmith has, and how it answers for those that it lacks."""

from .wire import HttpError

V2_RUN_QUERY_SINCE = (0, 16)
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
    since = V2_RUN_QUERY_SINCE if path == "/v2/runs/query" else V2_LISTS_SINCE
    if path.startswith("/v2/") and version < since:
        raise HttpError(404, "Not Found")
