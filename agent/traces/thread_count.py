"""Counts the conversations that root runs belong to."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from .records import Run, ThreadCount
from .run import THREAD_KEYS, thread_of


def threads_in(roots: Sequence[Run]) -> ThreadCount | None:
    turns: Counter[str] = Counter()
    only_in_children = 0
    for root in roots:
        thread = thread_of(root)
        if not thread:
            thread = _thread_of_a_child(root)
            only_in_children += bool(thread)
        if thread:
            turns[thread] += 1
    if not turns:
        return None
    return ThreadCount(
        count=len(turns),
        turns=turns.total(),
        median_turns=median(turns.values()),
        most_turns=max(turns.values()),
        only_in_children=only_in_children,
    )


def _thread_of_a_child(root: Run) -> str | None:
    for child in root.get("children", ()):
        metadata = child.get("extra", {}).get("metadata")
        if isinstance(metadata, dict) and not metadata.keys().isdisjoint(THREAD_KEYS) and (thread := thread_of(child)):
            return thread
    return None
