"""Which runs to read: half at random, for honest rates, and half for what they may show."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

from ..common.records import fingerprint
from ..traces.reading.roles import Reading

type Traits = set[str]


def draw(readings: Sequence[Reading], limit: int, done: Collection[str], like: Collection[str] = ()) -> list[Reading]:
    """Among the runs not `done`. The second half resemble the runs in `like`, or with none, are the most varied."""
    unread = [reading for reading in _shuffled(readings) if reading.run["id"] not in done]
    if len(unread) <= limit:
        return unread
    at_random, rest = unread[: math.ceil(limit / 2)], unread[math.ceil(limit / 2) :]
    if wanted := [_traits(reading) for reading in readings if reading.run["id"] in like]:
        rest.sort(key=lambda reading: -max(_likeness(_traits(reading), each) for each in wanted))
        return at_random + rest[: limit // 2]
    return at_random + _most_varied(rest, limit // 2, at_random)


def random_part(readings: Sequence[Reading], read: Collection[str]) -> list[str]:
    """The runs that were read and are a fair sample: the start of the random order, up to its first gap."""
    return list(takewhile(set(read).__contains__, (reading.run["id"] for reading in _shuffled(readings))))


def _shuffled(readings: Sequence[Reading]) -> list[Reading]:
    """In the same order each time, so that a repeat reads the same runs, which are cached."""
    return sorted(readings, key=lambda reading: fingerprint("discover", reading.run["id"]))


def _most_varied(readings: Sequence[Reading], count: int, taken: Sequence[Reading]) -> list[Reading]:
    """Each next run is the one whose traits have been seen least."""
    seen = Counter(trait for reading in taken for trait in _traits(reading))
    left = {index: _traits(reading) for index, reading in enumerate(readings)}
    chosen = []
    for _ in range(count):
        best = max(left, key=lambda index: sum(1 / (1 + seen[trait]) ** 2 for trait in left[index]))
        seen.update(left.pop(best))
        chosen.append(readings[best])
    return chosen


def _traits(reading: Reading) -> Traits:
    traits = {f"name {reading.run['name']}", f"errored {bool(reading.run['error'])}"}
    traits |= {f"tool {call['name']} failed {call['failed']}" for call in reading.calls}
    sizes = {"calls": len(reading.calls), "request": len(reading.request or ""), "answer": len(reading.answer or "")}
    traits |= {f"{name} about {size.bit_length()}" for name, size in sizes.items()}
    longest_words = sorted(sorted(set(re.findall(r"[^\W\d]{4,}", (reading.request or "")[:500].lower()))), key=len)
    return traits | {f"asks {word}" for word in longest_words[-3:]}


def _likeness(one: Traits, other: Traits) -> float:
    return len(one & other) / len(one | other)
