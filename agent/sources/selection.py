"""Which runs a backtest gets."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from ..traces.records import Run

CODE_RUNS = 200
"""Of a project. Code gets every run of an export."""
JUDGE_RUNS = 20


@dataclass(frozen=True)
class Selection:
    runs: Iterable[Run]
    """Can be iterated more than once."""
    population: Collection[str] | None = None
    """The ids that represent the project, if not all do."""
    beyond_limit: Collection[str] = ()
    """Labelled runs that exist, but were not chosen."""


def usual_limit(kind: str) -> int:
    return CODE_RUNS if kind == "code" else JUDGE_RUNS


def select(runs: Iterable[Run], limit: int, labelled: Collection[str] = (), *, may_exceed: bool = False) -> Selection:
    """The first `limit` runs. Labelled runs from further on take the place of unlabelled ones, or are added."""
    rest = iter(runs)
    head = list(islice(rest, limit))
    further = [run for run in rest if run["id"] in labelled] if labelled else []
    if may_exceed or not further:
        return Selection(head + further, population={run["id"] for run in head})
    ranked = sorted(head + further, key=lambda run: run["id"] not in labelled)
    # Runs chosen for their labels say nothing of how common each verdict is.
    population = None if ranked[:limit] == head else ()
    return Selection(ranked[:limit], population, beyond_limit={run["id"] for run in ranked[limit:]})
