"""Reads no more of a project's runs than a scan can hold."""

from collections.abc import Iterable, Sequence

from ..common.records import Json
from ..traces.sample import FEWEST_RUNS, MOST_WEIGHT, weight_of

RUNS_WEIGHED = 50
"""So many are read first, to learn how many more there is room for."""


def as_many_as_fit(like: Sequence[Json], limit: int) -> int:
    weighed = list(like[:RUNS_WEIGHED])
    room = MOST_WEIGHT * len(weighed) // weight_of(weighed)
    return min(limit, max(room, FEWEST_RUNS))


def while_they_fit(rows: Iterable[Json]) -> tuple[list[Json], bool]:
    """Also whether it stopped for want of room."""
    kept, weight = [], 0
    for row in rows:
        kept.append(row)
        weight += weight_of(row)
        if weight > MOST_WEIGHT and len(kept) >= FEWEST_RUNS:
            return kept, True
    return kept, False
