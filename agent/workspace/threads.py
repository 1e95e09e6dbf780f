"""Whole threads from a project.

They are read with the run query, which every server has, and which takes many threads in one request.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import batched

from ..common import progress
from ..traces.filter_writing import any_of, quoted
from ..traces.records import Run
from ..traces.run import THREAD_KEYS, thread_id_in, thread_of
from .api import Api
from .runs import CLAUSES_A_QUERY, roots_matching, runs_by_id
from .targets import Target


def turns_of(api: Api, project: Target, roots: Sequence[Run], until: datetime | None = None) -> list[Run]:
    """Every root of the threads that these belong to, however long ago each began. One with no thread stands alone."""
    progress.report("Reading whole threads")
    ids = {thread_of(root): thread_id_in(root) for root in roots if thread_of(root)}
    turns = {run["id"]: run for run in runs_by_id(api, project, [r["id"] for r in roots if not thread_of(r)])}
    for some in batched(ids.values(), CLAUSES_A_QUERY):
        matching = any_of([_in_thread(thread_id) for thread_id in some])
        turns |= {run["id"]: run for run in roots_matching(api, project, matching, until) if thread_of(run) in ids}
    return list(turns.values())


def _in_thread(thread_id: object) -> str:
    return f"and(in(metadata_key, {quoted(THREAD_KEYS)}), eq(metadata_value, {quoted(thread_id)}))"
