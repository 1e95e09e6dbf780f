"""Filters on the practice workspace's runs and threads."""

import operator
import re
from collections.abc import Callable
from functools import cache

from ..common.records import Json
from ..errors import BadInput
from ..traces.filter import Test, parse_filter
from .store import Store
from .wire import HttpError

RUN_FILTERS = ("filter", "trace_filter", "tree_filter")

_TURN_COUNT = re.compile(r"turn_count:(?P<comparison>[<>]=?|)(?P<count>[0-9]+)")
_COMPARISONS = {"": operator.eq, ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


def compile_filter(store: Store, text: str | None) -> Test:
    by_run = cache(store.feedback_by_run)
    try:
        return parse_filter(text, lambda run: by_run().get(run["id"], []))
    except BadInput as error:
        raise HttpError(400, str(error)) from None


def run_test(store: Store, asked: Json) -> Test:
    """A rule's or a query's three filters: on the run itself, on its root, and on some run of its trace."""
    matches, root_matches, some_run_matches = (compile_filter(store, asked.get(field)) for field in RUN_FILTERS)

    @cache
    def matching_traces() -> set[str]:
        return {run["trace_id"] for run in store.runs.values() if some_run_matches(run)}

    def test(run: Json) -> bool:
        if asked.get("tree_filter") and run["trace_id"] not in matching_traces():
            return False
        return matches(run) and root_matches(store.runs.get(run["trace_id"], run))

    return test


def thread_test(store: Store, asked: Json) -> Callable[[list[Json]], bool]:
    """A thread, given as its roots, matches if any of them does."""
    matches, text = run_test(store, asked), (asked.get("thread_filter") or "").strip()
    if not text:
        return lambda roots: any(map(matches, roots))
    # LangSmith publishes no other field of a thread, and no function-style name for this one.
    if not (clause := _TURN_COUNT.fullmatch(text)):
        raise HttpError(400, "Invalid thread filter. One reads like turn_count:>2.")
    compare, count = _COMPARISONS[clause["comparison"]], int(clause["count"])
    return lambda roots: compare(len(roots), count) and any(map(matches, roots))
