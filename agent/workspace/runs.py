"""A project's runs and feedback."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice

from ..common import progress
from ..common.records import Json
from ..traces.filter_writing import all_of, any_of, quoted
from ..traces.records import Run
from ..traces.run import USAGE, moment, normalise, statistics_of, with_children
from ..traces.sample import FEWEST_RUNS
from .api import PAGE_SIZE, Api
from .run_query import LARGEST_PAGE, QUERY_PATH, in_batches_of, queried_together, run_rows
from .snapshot import once_a_snapshot
from .targets import Target
from .weighing import RUNS_WEIGHED, as_many_as_fit, while_they_fit

ROOTS_ONLY = "eq(is_root, true)"
SUCCEEDED = 'eq(status, "success")'
FAILED = 'eq(status, "error")'
EVERY_RUN = f"or({ROOTS_ONLY}, eq(is_root, false))"
LONGEST_WINDOW_DAYS = 400
ENOUGH_RUNS = 20
"""With this many in the last month, older runs would add only shapes that the application has outgrown."""
CHILD_TYPES = ("TOOL", "RETRIEVER", "LLM")
MOST_CHILDREN = 20_000
"""Of each type: twenty requests, where 300 are allowed in ten seconds."""
MOST_PAGES_OF_AN_OLD_SERVER = 30
"""Of children of each type. It gives a hundred runs a page, and ten pages in ten seconds."""
CLAUSES_A_QUERY = 20
MOST_TURNS = 25_000
MOST_RUNS_IN_A_TRACE = 25_000

_FIELDS = "id name run_type status start_time end_time error extra inputs outputs trace_id dotted_order tags"
_SELECTS = [*_FIELDS.split(), "parent_run_ids", "total_tokens", "feedback_stats", "reference_example_id"]


@once_a_snapshot
def recent_runs(
    api: Api,
    project: Target,
    limit: int,
    *,
    matching: str | None = None,
    until: datetime | None = None,
    is_sample: bool = False,
) -> list[Run]:
    """The newest finished runs: roots, unless a filter says which. The window widens until enough turn up.

    A sample has fewer than `limit` if they are too large to hold.
    """
    progress.report(f"Reading recent traces of {project.name}")
    which: Json = {"filter": matching} if matching and matching != ROOTS_ONLY else {"is_root": True}
    now = until or datetime.now(UTC)
    found: dict[str, Run] = {}
    for days in (1, 30, LONGEST_WINDOW_DAYS):
        match: Json = which | {"since": now - timedelta(days=days), "until": until}
        rows_up_to: Callable[..., Iterator[Json]] = partial(run_rows, api, project, fields=_SELECTS, **match)
        if is_sample:
            rows, limit = _sample(rows_up_to, limit, list(found.values()))
        else:
            rows = list(rows_up_to(limit))
        found = {run["id"]: run for run in _finished(rows)}
        if len(found) >= (limit if days == 1 else min(limit, ENOUGH_RUNS)):
            break
    return list(found.values())


def _sample(rows_up_to: Callable[[int], Iterator[Json]], limit: int, known: list[Run]) -> tuple[list[Json], int]:
    """The rows, and the limit as their size has lowered it. A page arrives whole, so some are weighed first."""
    if len(known) < FEWEST_RUNS:
        known = list(rows_up_to(min(limit, RUNS_WEIGHED)))
        if len(known) < RUNS_WEIGHED:
            return known, limit
    limit = as_many_as_fit(known, limit)
    rows, is_full = while_they_fit(rows_up_to(limit))
    return rows, len(rows) if is_full else limit


def runs_by_id(api: Api, project: Target, ids: Sequence[str]) -> list[Run]:
    since = datetime.now(UTC) - timedelta(days=LONGEST_WINDOW_DAYS)
    return in_batches_of(api, ids, 100, lambda some: _query(api, project, len(some), since=since, ids=some))


def with_statistics(api: Api, project: Target, runs: Sequence[Run]) -> list[Run]:
    """With tokens and cost that include each run's children, as a rule passes them. The usual query omits those."""
    since = datetime.now(UTC) - timedelta(days=LONGEST_WINDOW_DAYS)

    def usage_of(ids: list[str]) -> Iterator[Json]:
        return run_rows(api, project, len(ids), ["id", *USAGE], since=since, ids=ids, include_subtree_usage=True)

    rows = in_batches_of(api, [run["id"] for run in runs], 100, usage_of)
    found = {run["id"]: statistics_of(run) for run in map(normalise, rows)}
    return [run | found.get(run["id"], {}) for run in runs]


def roots_matching(api: Api, project: Target, matching: str, until: datetime | None = None) -> list[Run]:
    """However old they are."""
    since = (until or datetime.now(UTC)) - timedelta(days=LONGEST_WINDOW_DAYS)
    return _query(api, project, MOST_TURNS, since=since, until=until, is_root=True, filter=matching)


def add_children(api: Api, project: Target, roots: list[Run], until: datetime | None = None) -> list[Run]:
    """In a very busy project the oldest roots go without, and have `children_unread` in place of `children`."""
    progress.report("Reading child runs")
    since = min(moment(run["start_time"]) for run in roots)
    until = until or min(datetime.now(UTC), since + timedelta(days=LONGEST_WINDOW_DAYS))
    most, page_size = _most_children(api), as_many_as_fit(roots, LARGEST_PAGE)

    def newest(kind: Json) -> tuple[list[Json], bool]:
        """Also whether any may have been left unread."""
        period: Json = {"since": since, "until": until}
        rows, is_full = while_they_fit(
            run_rows(api, project, most, _SELECTS, page_size, is_root=False, **period, **kind)
        )
        return rows, is_full or len(rows) == most

    kinds = [*({"run_type": run_type} for run_type in CHILD_TYPES), {"filter": FAILED}]
    children: dict[str, Run] = {}
    cut_offs = []
    for rows, is_cut_off in queried_together(api, newest, kinds):
        if is_cut_off:
            cut_offs.append(min(moment(row["start_time"]) for row in rows))
        children |= {run["id"]: run for run in _finished(rows)}
    complete = [root for root in roots if all(moment(root["start_time"]) > cut_off for cut_off in cut_offs)]
    whole = {root["id"]: root for root in with_children(complete, children.values())}
    return [whole.get(root["id"]) or root | {"children_unread": True} for root in roots]


def _most_children(api: Api) -> int:
    return MOST_PAGES_OF_AN_OLD_SERVER * PAGE_SIZE if api.lacks(QUERY_PATH) else MOST_CHILDREN


def with_all_children(api: Api, project: Target, roots: Sequence[Run]) -> list[Run]:
    """For a few roots that may lie far apart in time."""
    progress.report("Reading child runs")

    def children_of(some: list[Run]) -> list[Run]:
        traces = any_of([f'eq(trace_id, "{root.get("trace_id", root["id"])}")' for root in some])
        since = min(moment(root["start_time"]) for root in some)
        until = min(datetime.now(UTC), since + timedelta(days=LONGEST_WINDOW_DAYS))
        most = len(some) * MOST_RUNS_IN_A_TRACE
        return _query(api, project, most, since=since, until=until, is_root=False, filter=traces)

    return with_children(roots, in_batches_of(api, roots, CLAUSES_A_QUERY, children_of))


def with_its_children(api: Api, project: Target, root: Run) -> Run:
    since = moment(root["start_time"])
    until = min(datetime.now(UTC), since + timedelta(days=LONGEST_WINDOW_DAYS))
    trace = _query(
        api, project, MOST_RUNS_IN_A_TRACE, since=since, until=until, trace_id=root.get("trace_id", root["id"])
    )
    return with_children([root], trace)[0]


@once_a_snapshot
def start_times(api: Api, project: Target, limit: int, since: datetime, match: Json) -> list[datetime]:
    """Of the newest runs, without their contents."""
    rows = run_rows(api, project, limit, ["id", "start_time"], since=since, **match)
    return [moment(row["start_time"]) for row in rows]


def thread_starts(api: Api, project: Target, limit: int, since: datetime, match: Json) -> list[Run]:
    """The newest runs, with only their start and their metadata."""
    return [
        normalise(row) for row in run_rows(api, project, limit, ["id", "start_time", "extra"], since=since, **match)
    ]


def starts_by_id(api: Api, project: Target, ids: Sequence[str], since: datetime) -> dict[str, datetime]:
    rows = in_batches_of(
        api, ids, 100, lambda some: run_rows(api, project, len(some), ["id", "start_time"], since=since, ids=some)
    )
    return {row["id"]: moment(row["start_time"]) for row in rows}


def scored_runs(api: Api, project: Target, keys: Collection[str], since: datetime, until: datetime) -> Iterator[Json]:
    """Every run with feedback under one of the keys: only its id, its start and its `feedback_stats`."""
    has_a_key = any_of([f"eq(feedback_key, {quoted(key)})" for key in sorted(keys)])
    return run_rows(
        api, project, None, ["id", "start_time", "feedback_stats"], since=since, until=until, filter=has_a_key
    )


def outlines_of_traces(api: Api, project: Target, runs: Sequence[Run]) -> list[Run]:
    """The roots, tool calls and model calls of these runs' traces, without their inputs and outputs."""
    fields = ["id", "name", "run_type", "trace_id", "parent_run_ids", "extra", "tags"]
    kinds = any_of([ROOTS_ONLY, 'eq(run_type, "tool")', 'eq(run_type, "llm")'])

    def outlines_of(some: list[Run]) -> Iterator[Run]:
        traces = any_of([f'eq(trace_id, "{run.get("trace_id", run["id"])}")' for run in some])
        since = min(moment(run["start_time"]) for run in some) - timedelta(days=1)  # a root starts before its child
        return map(normalise, run_rows(api, project, None, fields, since=since, filter=all_of(traces, kinds)))

    return in_batches_of(api, runs, CLAUSES_A_QUERY, outlines_of)


def feedback(api: Api, limit: int, **match: str | list[str] | None) -> list[Json]:
    return list(islice(api.by_offset("/api/v1/feedback", limit, **match), limit))


def _query(
    api: Api, project: Target, limit: int, *, since: datetime, until: datetime | None = None, **match: object
) -> list[Run]:
    return _finished(run_rows(api, project, limit, _SELECTS, LARGEST_PAGE, since=since, until=until, **match))


def _finished(rows: Iterable[Json]) -> list[Run]:
    """A run still in flight has no output yet, which is not the same as an empty answer."""
    return [run for run in map(normalise, rows) if not run.get("pending")]
