"""Tokens and cost: a run's own, and with those of the runs below it."""

from collections import Counter, defaultdict

from ..common.records import Json
from ..traces.reading.portable import at
from .store import Store

_REPORTED_AS = {
    "total_tokens": "total_tokens",
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    "total_cost": "total_cost",
    "prompt_cost": "input_cost",
    "completion_cost": "output_cost",
}
"""Each field of a run, and its name in the `usage_metadata` that a tracer sends."""
USAGE_FIELDS = tuple(_REPORTED_AS)


def own_usage(run: Json) -> Json:
    usage = {}
    reported = at(run, "extra", "metadata", "usage_metadata") or at(run, "outputs", "usage_metadata")
    for field, name in _REPORTED_AS.items():
        amount = run.get(field, at(reported, name))
        if isinstance(amount, int | float):
            usage[field] = amount
    return usage


def with_subtree_usage(store: Store, runs: list[Json]) -> list[Json]:
    traces = {run["trace_id"] for run in runs}
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for run in store.runs.values():
        if run["trace_id"] in traces and (usage := own_usage(run)):
            for run_id in (run["id"], *store.ancestors(run)):
                totals[run_id].update(usage)
    return [run | dict(totals[run["id"]]) for run in runs]
