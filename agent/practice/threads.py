"""A project's threads, and how long each must be idle before it is scored."""

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from operator import itemgetter

from ..common.records import Json
from ..traces.run import thread_of
from .store import Store
from .wire import HttpError

IDLE_KEY = "thread_idle_seconds"
DEFAULT_IDLE_SECONDS, LEAST_IDLE_SECONDS = 600, 120


def roots_by_thread(
    store: Store, project_id: str, group_of: Callable[[Json], str | None] = thread_of
) -> dict[str, list[Json]]:
    """Each thread's roots, oldest first."""
    roots = [run for run in store.runs.values() if run["session_id"] == project_id and not run["parent_run_id"]]
    threads = defaultdict(list)
    for root in sorted(roots, key=itemgetter("start_time")):
        if thread_id := group_of(root):
            threads[thread_id].append(root)
    return dict(threads)


def idle_time(project: Json) -> timedelta:
    return timedelta(seconds=(project.get("extra") or {}).get(IDLE_KEY) or DEFAULT_IDLE_SECONDS)


def set_default_idle_time(project: Json) -> None:
    project["extra"] = {IDLE_KEY: DEFAULT_IDLE_SECONDS} | (project.get("extra") or {})


def check_idle_time(extra: Json | None) -> None:
    seconds = (extra or {}).get(IDLE_KEY)
    if seconds is not None and (not isinstance(seconds, int) or seconds < LEAST_IDLE_SECONDS):
        raise HttpError(422, f"{IDLE_KEY} must be a whole number, at least {LEAST_IDLE_SECONDS}")
