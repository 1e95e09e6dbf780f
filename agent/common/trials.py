"""Daily counts of failures, and how much they are worth as evidence."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import copysign, log, sqrt
from statistics import fmean, median
from typing import NamedTuple

LEAST_WOBBLE = 0.18
"""In log-odds. However many scores a day has, 5% on that day is taken to mean no more than "about 4.2% to 5.9%"."""
MOST_WOBBLE = 0.8
"""A rate that leaps further than this from day to day is changing, and that must not be explained away."""
FEWEST_DAYS_FOR_WOBBLE = 4
OUTLIER = 20
"""A squared jump this many times the median one is an event, not wobble. Chance makes one in 400 days."""
CLEARLY = 3
"""Standard errors by which the days must wobble more than chance, before all of it is believed."""
HALF_BELIEVED_AFTER = 20
"""Days. A slighter wobble may be luck, so it is believed in part."""
UNDERSTATED = 1.15
"""Leaving out the largest jump makes the rest look this much calmer."""
CAUTION = 2.0
"""Standard errors added to a measured wobble, since a few days can easily show less than there is."""


class Trials(NamedTuple):
    scored: float
    failed: float

    @property
    def rate(self) -> float:
        return self.failed / self.scored

    def fit(self, rate: float) -> float:
        """The log-likelihood of these counts, if each score fails with this chance."""
        passed = self.scored - self.failed
        of_failures = self.failed * log(rate) if self.failed else 0
        of_passes = passed * log(1 - rate) if passed else 0
        return of_failures + of_passes


def total(days: Iterable[Trials]) -> Trials:
    scored, failed = zip(*days, strict=True)
    return Trials(sum(scored), sum(failed))


def difference(one: Trials, other: Trials) -> float:
    """The evidence that they differ: the log-likelihood ratio of two rates against one. About half of z squared."""
    both = Trials(one.scored + other.scored, one.failed + other.failed)
    ratio = _best_fit(one) + _best_fit(other) - _best_fit(both)
    return ratio / (1 + 1 / min(one.scored, other.scored))  # the ratio overstates what a handful of scores shows


def _best_fit(trials: Trials) -> float:
    scored, failed = trials
    passed = scored - failed
    if failed <= 0 or passed <= 0:
        return 0
    return failed * log(failed / scored) + passed * log(passed / scored)


def discounted(days: Sequence[Trials]) -> list[Trials]:
    """Each day shrunk to the number of independent scores that it is worth, at the same rate.

    A day's runs share users and topics, so real rates wobble more than coin flips do, and a larger day does not
    average that away.
    """
    excess = _wobble(days) - 1
    usual_size = median(day.scored for day in days)
    rate = total(days).rate
    shrunk = []
    for day in days:
        measured = 1 + excess * day.scored / usual_size
        variance = day.scored * rate * (1 - rate)
        least, most = variance * LEAST_WOBBLE**2, 1 + variance * MOST_WOBBLE**2
        divisor = max(least, min(measured, most))
        shrunk.append(Trials(day.scored / divisor, day.failed / divisor))
    return shrunk


def _wobble(days: Sequence[Trials]) -> float:
    """The variance from one day to the next, as a multiple of what chance gives. Never under 1."""
    if len(days) < FEWEST_DAYS_FOR_WOBBLE:
        return 1
    jumps = [_z_score(one, other) for one, other in pairwise(days)]
    drift = median(jumps)  # a steady climb is not wobble
    wobble = min(_usual_square(jumps), _usual_square([jump - drift for jump in jumps]))
    standard_error = sqrt(3 / (len(jumps) - 1))
    if wobble > 1 + CLEARLY * standard_error:
        return wobble * (1 + CAUTION * standard_error)
    belief = len(days) / (len(days) + HALF_BELIEVED_AFTER)
    return 1 + belief * max(wobble * UNDERSTATED - 1, 0)


def _z_score(one: Trials, other: Trials) -> float:
    return copysign(sqrt(2 * abs(difference(one, other))), other.rate - one.rate)


def _usual_square(jumps: Sequence[float]) -> float:
    squares = sorted(jump**2 for jump in jumps)
    squares.pop()  # the largest may be the very rise that is looked for
    limit = OUTLIER * max(median(squares), 0.5)
    return fmean(square for square in squares if square <= limit)


def share(rate: float) -> str:
    """A rate in words. Rounding never hides that something failed, or that something passed."""
    if 0 < rate < 0.001:
        return "<0.1%"
    if 0.995 <= rate < 1:
        return ">99%"
    return f"{rate:.1%}" if 0 < rate < 0.0995 else f"{rate:.0%}"
