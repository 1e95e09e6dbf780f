"""Draws the runs to scan: as many as can be held and read at once, which is fewer of large runs than of small."""

import gc
import heapq
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from sys import getsizeof
from typing import Any

from .exports import Export
from .records import Run

SAMPLE_SIZE = 1000
MOST_WEIGHT = 80_000_000
"""Of the roots in a sample, and again of their children."""
FEWEST_RUNS = 10
"""No run counts for more than this share, so that one giant cannot crowd out the rest."""
WEIGHT_OF_AN_OBJECT = 350
"""A message takes far longer to read than text of the same size."""
LONG_TEXT = 50_000
"""Anything larger counts twice, since searching it for private data takes longer than parsing it."""

type Picking = Callable[[Sequence[int]], Iterable[Run]]


def weight_of(value: Any) -> int:
    """About the bytes of memory that it takes to hold and scan."""
    weight, level = 0, [value]
    while level:
        containers = [item for item in level if type(item) is dict or type(item) is list]
        sizes = list(map(getsizeof, level))
        weight += sum(sizes) + WEIGHT_OF_AN_OBJECT * len(containers)
        if max(sizes) > LONG_TEXT:
            weight += sum(size for size in sizes if size > LONG_TEXT)
        level = gc.get_referents(*containers)
    return weight


def sample_of(runs: Iterable[Run]) -> tuple[int, list[Run]]:
    """How many there are, and a uniform sample: the same each time, and in the source's order."""
    if isinstance(runs, Export):
        return len(runs), _drawn(len(runs), partial(runs.pick, with_children=False), runs.pick)
    if isinstance(runs, Sequence):
        pick = partial(map, runs.__getitem__)
        return len(runs), _drawn(len(runs), lambda positions: map(_without_children, pick(positions)), pick)
    return _drawn_in_passing(runs)


def positions_drawn(total: int) -> list[int]:
    """In the order in which a sample takes them, for as long as it has room."""
    return random.Random(0).sample(range(total), min(total, SAMPLE_SIZE))


def in_batches(runs: Iterable[Run]) -> Iterator[list[Run]]:
    """Every run, in lists that are each no larger than a sample."""
    batch: list[Run] = []
    weight = 0
    for run in runs:
        batch.append(run)
        weight += _share_of(run)
        if len(batch) == SAMPLE_SIZE or weight >= MOST_WEIGHT:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


def _drawn(total: int, roots_at: Picking, traces_at: Picking) -> list[Run]:
    """Roots in a random order until there is no more room, and then their children in the same way."""
    order = positions_drawn(total)
    sample = dict(zip(order, _while_there_is_room(roots_at(order), _share_of), strict=False))
    parents = [position for position, root in sample.items() if root.get("children_unread")]
    traces = _while_there_is_room(traces_at(parents), lambda trace: _share_of(trace.get("children")))
    sample.update(zip(parents, traces, strict=False))
    return [sample[position] for position in sorted(sample)]


def _while_there_is_room(runs: Iterable[Run], share_of: Callable[[Run], int]) -> Iterator[Run]:
    """It stops at the first that does not fit: to go on with those that do would favour the small."""
    room = MOST_WEIGHT
    for run in runs:
        room -= share_of(run)
        if room < 0:
            return
        yield run


def _drawn_in_passing(runs: Iterable[Run]) -> tuple[int, list[Run]]:
    """Each run draws a lot, and the highest that there is room for are kept."""
    chance = random.Random(0)
    kept: list[tuple[float, int, int, Run]] = []
    total, weight, lot_to_beat = 0, 0, -1.0
    for total, run in enumerate(runs, start=1):
        lot = chance.random()
        if lot <= lot_to_beat:
            continue
        share = _share_of(run)
        heapq.heappush(kept, (lot, total, share, run))
        weight += share
        while len(kept) > SAMPLE_SIZE or weight > MOST_WEIGHT:
            lot_to_beat, _, share, _ = heapq.heappop(kept)
            weight -= share
    return total, [run for *_, run in sorted(kept, key=lambda entry: entry[1])]


def _share_of(value: Any) -> int:
    return min(weight_of(value), MOST_WEIGHT // FEWEST_RUNS) if value else 0


def _without_children(root: Run) -> Run:
    if not root.get("children"):
        return root
    return {key: value for key, value in root.items() if key != "children"} | {"children_unread": True}
