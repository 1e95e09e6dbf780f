"""A project's threads, and how long each must be idle before it is scored."""

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from operator import itemgetter

from ..common.records import Json
from ..evaluators.units import THREAD, TRAJECTORY, Unit
from ..traces.run import thread_of, with_children
from ..traces.thread import as_thread, as_trajectory, conversation_of
from .store import Store
from .wire import HttpError

IDLE_KEY = "thread_idle_seconds"
DEFAULT_IDLE_SECONDS, LEAST_IDLE_SECONDS = 600, 120


def group_of(unit: Unit) -> Callable[[Json], str | None]:
    return conversation_of if unit is TRAJECTORY else thread_of


def roots_by_thread(store: Store, project_id: str, unit: Unit = THREAD) -> dict[str, list[Json]]:
    """Each thread's roots, oldest first."""
    roots = [run for run in store.runs.values() if run["session_id"] == project_id and not run["parent_run_id"]]
    threads = defaultdict(list)
    for root in sorted(roots, key=itemgetter("start_time")):
        if thread_id := group_of(unit)(root):
            threads[thread_id].append(root)
    return dict(threads)


def assembled(store: Store, unit: Unit, threads: list[list[Json]]) -> list[Json]:
    """Each as one run, its latest root. Only a trajectory reads child runs."""
    if unit is not TRAJECTORY:
        return [as_thread(roots) for roots in threads]
    all_roots = with_children([root for roots in threads for root in roots], store.runs.values())
    by_id = {root["id"]: root for root in all_roots}
    return [as_trajectory([by_id[root["id"]] for root in roots]) for roots in threads]


def idle_time(project: Json) -> timedelta:
    return timedelta(seconds=(project.get("extra") or {}).get(IDLE_KEY) or DEFAULT_IDLE_SECONDS)


def set_default_idle_time(project: Json) -> None:
    project["extra"] = {IDLE_KEY: DEFAULT_IDLE_SECONDS} | (project.get("extra") or {})


def check_idle_time(extra: Json | None) -> None:
    seconds = (extra or {}).get(IDLE_KEY)
    if seconds is not None and (not isinstance(seconds, int) or seconds < LEAST_IDLE_SECONDS):
        raise HttpError(422, f"{IDLE_KEY} must be a whole number, at least {LEAST_IDLE_SECONDS}")
