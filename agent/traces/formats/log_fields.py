"""What a log says about an exchange, apart from its words: ids, times, errors and the like."""

import re
from datetime import datetime, timedelta
from typing import Any

from ...common.records import Json
from ..run import canonical_id, normalise, with_uuid_in_lower_case
from .columns import snake_case
from .envelopes import WRITTEN_NULLS, typed
from .times import month_first

_ID_KEYS = ("run_id", "trace_id", "id", "uuid", "request_id")
_THREAD_KEYS = ("thread_id", "conversation_id", "session_id", "chat_id", "conv_id", "dialogue_id", "dialog_id")
_BARE_THREAD_KEYS = ("thread", "conversation", "session")
_TIME_KEYS = ("start_time", "timestamp", "created_at", "time", "datetime", "created", "ts", "date")
_DATE_KEYS = ("date", "datetime", "created", "created_at")
_SERIAL_DAY_ZERO = datetime(1899, 12, 30)
_SERIAL_DAYS = (36_526, 73_051)
"""The years 2000 to 2099, as a spreadsheet counts days."""
_CLOCK = re.compile(r"\d\d?:\d\d")
_DURATION = re.compile(r"\d+([.,]\d+)? ?[a-z]*")
_RUN_FIELDS = ("end_time", "tags", "feedback_stats", "token_usage", "prompt_tokens", "completion_tokens")
_TOTALS = ("total_tokens", "total_cost")
_NO_ERROR = (*WRITTEN_NULLS, None, False, "false", "False", "FALSE", "0", "no", "No", "none", "-", "N/A")


class LogFields:
    def __init__(self, record: Json) -> None:
        """`langsmith-fetch` keeps a run's fields under `metadata`, and its metadata and costs under that."""
        fields = {snake_case(key): value for key, value in record.items()}
        for wrapper in ("metadata", "custom_metadata", "costs"):
            if isinstance(fields.get(wrapper), dict):
                inner = fields.pop(wrapper)
                fields = inner | fields
        self._fields = typed(fields)

    @property
    def id(self) -> str | None:
        written = self.first_id(_ID_KEYS)
        return written and canonical_id(written)

    @property
    def names_one_trace(self) -> bool:
        return bool(self.first_id(("trace_id", "run_id")))

    @property
    def thread(self) -> str | None:
        return self.first_id((*_THREAD_KEYS, *_BARE_THREAD_KEYS))

    @property
    def time(self) -> str | None:
        """In ISO 8601, or else as it was written, for `WrittenTimes` to read."""
        times = {key: self._fields[key] for key in _TIME_KEYS if key in self._fields}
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

    def as_run(self, thread: str | None) -> Json:
        fields = self._fields
        run = {key: fields[key] for key in (*_RUN_FIELDS, *_TOTALS) if key in fields}
        if fields.get("error") not in _NO_ERROR:
            run["error"] = fields["error"]
        if fields.get("status") == "error":
            run["status"] = "error"
        metadata = {key: value for key, value in fields.items() if key not in (*run, *_ID_KEYS)}
        if thread:
            metadata["thread_id"] = thread
        # In most logs, a name is a person's.
        name = fields.get("name") if self.names_one_trace else None
        return run | {"name": name or "log", "start_time": self.time, "extra": {"metadata": metadata}}

    def first_id(self, keys: tuple[str, ...]) -> str | None:
        for key in keys:
            value = self._fields.get(key)
            if isinstance(value, str | int) and str(value).strip() not in WRITTEN_NULLS:
                return with_uuid_in_lower_case(str(value).strip())
        return None


def _from_serial_numbers(times: Json) -> dict[str, str]:
    """A whole number under another key than a date's may be milliseconds, and so may any under `time`."""
    dates = {}
    for key, value in times.items():
        days = _number(value)
        if key == "time" or days is None or not _SERIAL_DAYS[0] <= days < _SERIAL_DAYS[1]:
            continue
        if key == "date" and 0 < (share_of_day := _number(times.get("time")) or 0) < 1 and not days % 1:
            days += share_of_day
        when = _SERIAL_DAY_ZERO + timedelta(seconds=round(timedelta(days=days).total_seconds()))
        if days % 1:
            dates[key] = when.isoformat()
        elif key in _DATE_KEYS:
            dates[key] = when.date().isoformat()
    return dates


def _number(value: Any) -> float | None:
    if isinstance(value, str) and value.replace(".", "", 1).isdecimal():
        return float(value)
    return value if isinstance(value, int | float) else None


def _iso_time(value: Any) -> str | None:
    if (number := _number(value)) is not None:
        value = number
    is_a_duration = isinstance(value, int | float) and value < datetime(2001, 1, 1).timestamp()
    return None if value is None or is_a_duration else normalise({"start_time": value}).get("start_time")
