"""An evaluator's days as a chart of plain characters, which needs no colour and fits 80 columns."""

import datetime
from collections.abc import Sequence

from ..common.display import Table
from ..common.trials import share
from ..monitoring.records import DailyScores, Watched

DAYS_SHOWN = 14
DAYS_BEFORE_A_RISE = 5
SCORED_WIDTH, RATE_WIDTH = 10, 20
LEAST_FULL_RATE = 0.1
"""A full bar is at least this rate, so that a few failures do not look like many."""


def every_day(watched: Watched, today: datetime.date) -> list[DailyScores]:
    """From its first result until today. A day with none is kept, since a gap is news."""
    known = {day.date: day for day in watched.daily}
    if not known:
        return []
    first, last = min(known), max(today, *known)
    dates = [first + datetime.timedelta(days=offset) for offset in range((last - first).days + 1)]
    return [known.get(date) or DailyScores(date=date) for date in dates]


def failure_rate(day: DailyScores) -> float:
    return (day.failed or 0) / day.scored if day.scored else 0


def day_chart(watched: Watched, today: datetime.date) -> Table:
    """The latest days, and enough earlier ones to show a rise or the last scores."""
    first = watched.daily[-1].date - datetime.timedelta(days=DAYS_SHOWN - 1)
    if watched.change:
        first = min(first, watched.change.since - datetime.timedelta(days=DAYS_BEFORE_A_RISE))
    days = every_day(watched, today)
    shown = [day for day in days if day.date >= first]
    title = "By the day of the run (UTC)"
    if len(shown) < len(days):
        title += f", the last {len(shown)} days"
    return day_table(watched, shown, title)


def day_table(watched: Watched, days: Sequence[DailyScores], title: str, *, with_bars: bool = True) -> Table:
    most = max(day.scored for day in days)
    full_rate = max(LEAST_FULL_RATE, *map(failure_rate, days))
    columns = {"Day": [f"{day.date:%b %d}" for day in days], "Scored": _aligned([f"{day.scored:,}" for day in days])}
    if with_bars:
        columns["Volume"] = [_bar("░", day.scored, most, SCORED_WIDTH) for day in days]
    if watched.has_verdicts:
        columns["Failed"] = _aligned([f"{day.failed or 0:,}" if day.scored else "-" for day in days])
        columns["Rate"] = _aligned([share(failure_rate(day)) if day.scored else "-" for day in days])
        if with_bars:
            columns[""] = [_bar("█", failure_rate(day), full_rate, RATE_WIDTH) for day in days]
    elif any(day.mean is not None for day in days):
        columns["Mean"] = _aligned(["-" if day.mean is None else f"{day.mean:,.2f}" for day in days])
    if any(day.errors for day in days):
        columns["Errors"] = _aligned([f"{day.errors:,}" if day.errors else "" for day in days])
    rows = [list(cells) for cells in zip(*columns.values(), strict=True)]
    for day, row in zip(days, rows, strict=True):
        if watched.change and day.date == watched.change.since:
            row[0] += " rose"
    return Table(title=title, columns=list(columns), rows=rows)


def _bar(mark: str, value: float, full: float, width: int) -> str:
    if not value:
        return ""
    return mark * max(1, round(width * value / full))


def _aligned(numbers: list[str]) -> list[str]:
    width = max(map(len, numbers))
    return [number.rjust(width) for number in numbers]
