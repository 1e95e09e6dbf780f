"""Whether a failure rate has risen, and since when."""

import datetime
from collections.abc import Sequence
from math import log

from ..common.records import Data


class Day(Data):
    date: datetime.date
    scored: int
    failed: int


class Rise(Data):
    since: datetime.date
    before: float
    after: float


def find_rise(days: Sequence[Day]) -> Rise | None:
    days = sorted((day for day in days if day.scored), key=lambda day: day.date)
    best, rise = 7.0, None
    for cut in range(1, len(days)):
        before, after = _rate(days[:cut]), _rate(days[cut:])
        gain = _fit(days[:cut]) + _fit(days[cut:]) - _fit(days)
        if after > before and gain > best:
            best, rise = gain, Rise(since=days[cut].date, before=before, after=after)
    return rise


def _rate(days: Sequence[Day]) -> float:
    return sum(day.failed for day in days) / sum(day.scored for day in days)


def _fit(days: Sequence[Day]) -> float:
    scored, failed = sum(day.scored for day in days), sum(day.failed for day in days)
    return sum(count * log(count / scored) for count in (failed, scored - failed) if count)
