"""How far a score moved on the same examples, and how sure that is.

The interval is the mean difference with a normal margin, after adding one imagined rise and one imagined fall of the
largest size seen. On pass or fail scores that is Bonett and Price's interval for paired proportions. The two keep it
from shrinking to nothing when few examples change.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from ..common.records import Data

MISSES = 0.05
"""The chance that any interval of a gate misses the truth, on either side. Half of that is a false alarm."""


class PairedChange(Data):
    """Positive is better."""

    mean: float
    low: float
    high: float
    confidence: float
    smallest_seen: float | None
    """About the least drop that would put the whole interval below zero. None if no drop could."""

    @property
    def is_drop(self) -> bool:
        return self.high < 0

    def fell_by(self, size: float) -> bool:
        return self.mean < 0 and round(-self.mean, 9) >= size


def paired_change(differences: Sequence[float], keys: int = 1, span: float = 1) -> PairedChange:
    """`keys` is how many comparisons share the gate. `span` is the size of a change, in case none is seen."""
    tail = MISSES / 2 / keys
    z = NormalDist().inv_cdf(1 - tail)
    step = max(map(abs, differences)) or span
    count, total = len(differences), math.fsum(differences)
    low, high = _interval(count, total, math.fsum(each * each for each in differences), step, z)
    if all(math.isclose(abs(each), step) for each in differences if each):
        noise = min(sum(each > 0 for each in differences), sum(each < 0 for each in differences))
        smallest = _fewest_falls(count, noise, z)
        smallest_seen = None if smallest is None else smallest * step / count
    else:
        smallest_seen = (high - low) / 2 * (count + 2) / count
    mean = fmean(differences)
    return PairedChange(
        mean=mean, low=min(low, mean), high=max(high, mean), confidence=1 - 2 * tail, smallest_seen=smallest_seen
    )


def large_drop(span: float, room: float) -> float:
    """One that fails even if chance could explain it, since few examples can never rule chance out.

    It is a quarter of the scale, or half of what the baseline had to lose if that is less.
    """
    return round(min(span / 4, room / 2), 9)


def fewest_pairs(keys: int) -> int:
    """With fewer, not even a fall on every example would count as a drop."""
    count = 1
    while not paired_change([-1.0] * count, keys).is_drop:
        count += 1
    return count


def _interval(count: int, total: float, squares: float, step: float, z: float) -> tuple[float, float]:
    count, squares = count + 2, squares + 2 * step * step
    centre = total / count
    margin = z * math.sqrt((squares / count - centre * centre) / count)
    return max(centre - margin, -step), min(centre + margin, step)


def _fewest_falls(count: int, noise: int, z: float) -> int | None:
    """How many more must fall than rise, when `noise` examples rise by chance. Each moves by one step."""
    for falls in range(1, count + 1):
        moved = min(falls + 2 * noise, count)
        if _interval(count, -falls, moved, 1, z)[1] < 0:
            return falls
    return None
