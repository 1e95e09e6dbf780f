"""Whether a daily failure rate stands above where it was, by a test that may be repeated every day.

The days are cut where two rates explain them far better than one, and each part is cut again in the same way. That
leaves stretches of steady rate. There is a rise if the last stretch is above the level before it. No baseline is
assumed: both rates come from the days themselves.

A daily z-test asks for evidence that chance gives once in 20 looks, so it soon cries wolf. The bar here is set by
simulation for 90 looks at every possible cut. `tests/bench/alarms.py` measures it: run that after changing a number.
"""

from collections.abc import Sequence
from math import inf, log
from typing import NamedTuple

from .trials import Trials, difference, discounted, total

BAR = 6.8
"""The evidence that a cut in the middle needs. Nearer an end, where chance has more tries, it needs more."""
NEW_BAR, NEW_DAYS, FEWEST_ON_A_SIDE = 4.3, 14, 4
"""In an evaluator's first days, a cut with several days on each side needs less. There is little baseline then, and
there are so few such cuts that they cost under one point of the 5% allowed for false alarms."""
MENDED = log(200)
"""The evidence that the latest days are back at the old rate, and not at the raised one."""
SMALLEST_RISE = 1.25
"""In the odds of failing, such as from 5% to 6.2%. With enough scores, any difference at all is significant."""
SHORTEST_LEVEL = 3
"""Days. A shorter stretch is a blip, or a release on its way out, and no baseline."""

type Stretch = slice[int, int, None]


class StepUp(NamedTuple):
    start: int
    """The index of its first day."""
    before: float
    after: float


def step_up(days: Sequence[Trials], age: float = inf) -> StepUp | None:
    """The rise that still holds on the last of these days, which are in order. Days with no scores are passed over.

    `age` is the number of days on which the evaluator has been live, however few of them are given.
    """
    kept = [index for index, day in enumerate(days) if day.scored]
    if len(kept) < 2:
        return None
    counted = [days[index] for index in kept]
    weighed = discounted(counted)
    bar = NEW_BAR if max(age, len(counted)) <= NEW_DAYS else BAR
    *earlier, latest = _stretches(weighed, 0, len(weighed), bar)
    baseline = _baseline(weighed, earlier, total(weighed[latest]), bar)
    if baseline is None or _is_mended(weighed[latest], total(weighed[baseline])):
        return None
    start = baseline.stop
    # A blip that had passed before this rise began does not date it.
    for stretch in earlier:
        if stretch.start >= baseline.stop and not _is_above(total(weighed[stretch]), total(weighed[baseline]), bar):
            start = stretch.stop
    return StepUp(kept[start], before=total(counted[baseline]).rate, after=total(counted[latest]).rate)


def _stretches(days: Sequence[Trials], start: int, stop: int, bar: float) -> list[Stretch]:
    whole = total(days[start:stop])
    best_cut, most = None, 0.0
    scored = failed = 0.0
    for cut in range(start + 1, stop):
        scored += days[cut - 1].scored
        failed += days[cut - 1].failed
        evidence = difference(Trials(scored, failed), Trials(whole.scored - scored, whole.failed - failed))
        share = (cut - start) / (stop - start)
        evidence += log(4 * share * (1 - share))  # 0 in the middle
        needed = bar if min(cut - start, stop - cut) >= FEWEST_ON_A_SIDE else BAR
        if evidence > max(needed, most):
            best_cut, most = cut, evidence
    if best_cut is None:
        return [slice(start, stop)]
    return _stretches(days, start, best_cut, bar) + _stretches(days, best_cut, stop, bar)


def _baseline(days: Sequence[Trials], earlier: Sequence[Stretch], now: Trials, bar: float) -> Stretch | None:
    """The latest level that today's is above. Looking past higher ones keeps a half-mended rise in view."""
    for stretch in reversed(earlier):
        is_level = len(days[stretch]) >= SHORTEST_LEVEL or stretch.start == 0
        if is_level and _is_above(now, total(days[stretch]), bar):
            return stretch
    return None


def _is_above(now: Trials, then: Trials, bar: float) -> bool:
    has_higher_odds = now.failed * (then.scored - then.failed) > SMALLEST_RISE * then.failed * (now.scored - now.failed)
    return has_higher_odds and difference(now, then) > bar


def _is_mended(raised: Sequence[Trials], baseline: Trials) -> bool:
    """A return to a known rate needs less evidence than a new cut does, so a fix is seen within days."""
    old_rate = _possible_rate(baseline)
    for cut in range(1, len(raised)):
        raised_rate, since = _possible_rate(total(raised[:cut])), total(raised[cut:])
        favours_old_rate = since.fit(old_rate) - since.fit(raised_rate) > MENDED
        if raised_rate > old_rate and favours_old_rate and not _is_above(since, baseline, BAR):
            return True
    return False


def _possible_rate(trials: Trials) -> float:
    """Never 0 or 1, under which one score could be infinite evidence."""
    return (trials.failed + 0.5) / (trials.scored + 1)
