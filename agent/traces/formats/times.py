"""Times as spreadsheets and people write them. Only a whole file can tell whether 1/4/2027 is in January or April."""

import re
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import pairwise

from ...common.display import counted
from ..run import moment

_YEAR_LAST = re.compile(r"(?<![\d:./-]) (?P<first>\d\d?) (?P<mark>[./-]) (?P<second>\d\d?) (?P=mark) \d\d", re.VERBOSE)
_MONTHS = 12
_LONGEST_TIME = 60
_NO_DATE = datetime.min
TIME_FILLED = "the time is missing in {}. Each took the time of the one before it in its conversation."
_ADVICE = "Write times as 2027-01-31 09:00:00."


def is_iso(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


@lru_cache(maxsize=1024)
def month_first(text: str) -> datetime | None:
    """None unless it holds a date. A first number over 12 is taken for the day."""
    from dateutil import parser

    if len(text) > _LONGEST_TIME:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # of a zone's name that it does not know
            when = parser.parse(text, default=_NO_DATE)
        when.utcoffset()  # raises at an impossible zone
    except (ValueError, ArithmeticError):
        return None
    return None if when.year == _NO_DATE.year else when.replace(tzinfo=when.tzinfo or UTC)


class WrittenTimes:
    """One file's. All are noted before any is read."""

    def __init__(self) -> None:
        self._month_first: dict[str, datetime | None] = {}

    def note(self, time: object) -> bool:
        """Whether it has to be read later, as one in ISO 8601 does not."""
        if not isinstance(time, str) or is_iso(time) or not time.strip():
            return False
        self._month_first[time] = month_first(time)
        return True

    def iso(self, time: str) -> str | None:
        if time not in self._month_first:
            return time
        when = self._chosen.get(time)
        return when.isoformat() if when else None

    def doubts(self) -> Iterator[str]:
        if unread := len(self._month_first) - len(self._chosen):
            yield f"{counted(unread, 'time')} cannot be read as a date, so turns may be out of order. {_ADVICE}"
        one, other = self._readings
        if len(self._shown_orders) != 1 and sorted(one, key=one.__getitem__) != sorted(other, key=other.__getitem__):
            taken = "day" if self._chosen is other else "month"
            yield (
                "its dates could have the day or the month first, and that changes the order of turns. "
                f"They were read with the {taken} first. {_ADVICE}"
            )

    @cached_property
    def _readings(self) -> tuple[dict[str, datetime], dict[str, datetime]]:
        """With the month first, and with the day first."""
        readable = {text: when for text, when in self._month_first.items() if when}
        return readable, {text: _day_first(text, when) for text, when in readable.items()}

    @cached_property
    def _dates(self) -> list[re.Match[str]]:
        return list(filter(None, map(_YEAR_LAST.search, self._readings[0])))

    @cached_property
    def _shown_orders(self) -> set[str]:
        """The places in which a number is too big for a month."""
        return {place for date in self._dates for place in ("first", "second") if int(date[place]) > _MONTHS}

    @cached_property
    def _chosen(self) -> dict[str, datetime]:
        by_month, by_day = self._readings
        if len(self._shown_orders) == 1:
            return by_day if "first" in self._shown_orders else by_month
        if any(date["mark"] == "." for date in self._dates):  # those who write dots put the day first
            return by_day
        return min(by_month, by_day, key=_span)  # a log's days lie close together


def without_gaps(times: list[str | None]) -> list[str | None]:
    """Each missing one is the one before it, as under a merged cell. A turn with no time would sort first of all."""
    filled, latest = [], next(filter(None, times), None)
    for time in times:
        latest = time or latest
        filled.append(latest)
    return filled


def runs_backwards(times: list[str]) -> bool:
    """Whether more of the steps from one to the next go back than forward."""
    steps = list(pairwise(map(moment, times)))
    return sum(after < before for before, after in steps) > sum(after > before for before, after in steps)


def _day_first(text: str, when: datetime) -> datetime:
    date = _YEAR_LAST.search(text)
    if date and when.day <= _MONTHS and int(date["first"]) == when.month:
        return when.replace(month=when.day, day=when.month)
    return when


def _span(times: dict[str, datetime]) -> float:
    return (max(times.values()) - min(times.values())).total_seconds() if times else 0
