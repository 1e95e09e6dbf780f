"""Finds the time among the fields of a log's record."""

import re
from datetime import datetime, timedelta
from typing import Any

from ...common.records import Json
from ..run import normalise
from .envelopes import WRITTEN_NULLS
from .times import month_first

TIME_KEYS = ("start_time", "timestamp", "created_at", "time", "datetime", "created", "ts", "date")
_DATE_KEYS = ("date", "datetime", "created", "created_at")
_SERIAL_DAY_ZERO = datetime(1899, 12, 30)
_SERIAL_DAYS = (36_526, 73_051)
"""The years 2000 to 2099, as a spreadsheet counts days."""
_CLOCK = re.compile(r"\d\d?:\d\d")
_DURATION = re.compile(r"\d+([.,]\d+)? ?[a-z]*")


def time_in(fields: Json) -> str | None:
    """In ISO 8601, or else as it was written, for `WrittenTimes` to read."""
    times = {key: fields[key] for key in TIME_KEYS if key in fields}
    times |= _from_serial_numbers(times)
    date, clock = times.get("date"), times.get("time")
    if isinstance(date, str) and isinstance(clock, str) and _CLOCK.match(clock) and ":" not in date:
        times["time"] = f"{date} {clock}"
    unreadable = None
    for value in times.values():
        if time := _iso_time(value):
            return time
        if isinstance(value, str) and value not in WRITTEN_NULLS and not _DURATION.fullmatch(value):
            if month_first(value):
                return value
            unreadable = unreadable or value
    return unreadable


def _from_serial_numbers(times: Json) -> dict[str, str]:
    """A whole number under another key than a date's may be milliseconds, and so may any under `time`."""
    dates = {}
    for key, value in times.items():
        days = number_in(value)
        if key == "time" or days is None or not _SERIAL_DAYS[0] <= days < _SERIAL_DAYS[1]:
            continue
        if key == "date" and 0 < (share_of_day := number_in(times.get("time")) or 0) < 1 and not days % 1:
            days += share_of_day
        when = _SERIAL_DAY_ZERO + timedelta(seconds=round(timedelta(days=days).total_seconds()))
        if days % 1:
            dates[key] = when.isoformat()
        elif key in _DATE_KEYS:
            dates[key] = when.date().isoformat()
    return dates


def number_in(value: Any) -> float | None:
    if isinstance(value, str) and value.replace(".", "", 1).isdecimal():
        return float(value)
    return value if isinstance(value, int | float) else None


def _iso_time(value: Any) -> str | None:
    if (number := number_in(value)) is not None:
        value = number
    is_a_duration = isinstance(value, int | float) and value < datetime(2001, 1, 1).timestamp()
    return None if value is None or is_a_duration else normalise({"start_time": value}).get("start_time")
