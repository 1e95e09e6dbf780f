"""The fields that a filter can name: how each is read from a run, and what it may be compared with."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..common.records import Json
from .reading.portable import as_text, at, parsed
from .run import canonical_id, moment, seconds_taken, thread_of

_EQUALITY = ("eq", "neq", "in")
_ORDER = (*_EQUALITY, "gt", "gte", "lt", "lte")
_PATTERNS = ("like", "notlike")


class FieldKind(NamedTuple):
    takes: str
    """For the message that refuses another value."""
    convert: Callable[[Any], Any]
    """Raises ValueError or TypeError at such a value."""
    comparators: tuple[str, ...]


class FilterField(NamedTuple):
    kind: FieldKind
    read: Callable[[Json], Any]


def metadata_of(run: Json) -> Json:
    metadata = at(run, "extra", "metadata")
    return metadata if isinstance(metadata, dict) else {}


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value with its keys joined by dots. A list adds nothing to the path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    elif value is not None:
        yield path, value


def words_in(value: Any) -> str:
    return "\n".join(f"{path} {leaf}" for path, leaf in leaves(value)).lower()


def _of_type(kind: type) -> Callable[[Any], Any]:
    def checked(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError(value)
        return value

    return checked


_text = _of_type(str)


def _one_of(*choices: str) -> FieldKind:
    def checked(value: Any) -> Any:
        if value not in choices:
            raise ValueError(value)
        return value

    return FieldKind(f"one of {', '.join(map(json.dumps, choices))}", checked, _EQUALITY)


def _seconds(value: Any) -> float:
    return float(value.removesuffix("s") if isinstance(value, str) else value)


def _status(run: Json) -> Any:
    """An exported run keeps only what its status follows from."""
    if run.get("status"):
        return run["status"]
    if run.get("pending"):
        return "pending"
    return "error" if run.get("error") else "success"


def _time(run: Json, key: str) -> Any:
    return moment(run[key]) if run.get(key) else None


def _stored(kind: FieldKind, key: str) -> FilterField:
    def read(row: Json) -> Any:
        if kind is _NUMBER:
            with suppress(TypeError, ValueError, OverflowError):
                return float(row.get(key, ""))  # the API sends costs as text
            return None
        return row.get(key)

    return FilterField(kind, read)


def _entry_value(key: str) -> FilterField:
    return FilterField(_ENTRY_VALUE, lambda entry: entry[key])


def _plain_value(value: Any) -> Any:
    if isinstance(value, list):
        raise TypeError(value)
    return value


_ID = FieldKind("an id in quotes", lambda value: canonical_id(_text(value)), _EQUALITY)
_TEXT = FieldKind("text in quotes", _text, (*_EQUALITY, *_PATTERNS))
_NUMBER = FieldKind("a number", float, _ORDER)
_TIME = FieldKind('a time such as "2026-01-31T09:00:00Z"', moment, _ORDER)
_ENTRY_VALUE = FieldKind("text or a number", _plain_value, (*_ORDER, *_PATTERNS))
PAYLOAD = FieldKind("text in quotes", _text, _PATTERNS)
ERROR = FieldKind("text in quotes, or null", _text, (*_EQUALITY, *_PATTERNS))
_METADATA = FieldKind("a JSON object in single quotes", lambda value: _of_type(dict)(parsed(value)), ("has",))
_AMOUNTS = ("total_tokens", "prompt_tokens", "completion_tokens", "total_cost", "prompt_cost", "completion_cost")

RUN_FIELDS = {
    **{key: _stored(_ID, key) for key in ("id", "parent_run_id", "reference_example_id")},
    "trace_id": FilterField(_ID, lambda run: run.get("trace_id") or run.get("id")),
    "thread_id": FilterField(_TEXT, thread_of),
    "is_root": FilterField(FieldKind("true or false", _of_type(bool), _EQUALITY), lambda r: not r.get("parent_run_id")),
    "name": _stored(_TEXT, "name"),
    "run_type": _stored(_TEXT, "run_type"),
    "status": FilterField(_one_of("success", "error", "pending", "interrupted"), _status),
    "error": FilterField(ERROR, lambda run: as_text(run.get("error")) or None),
    "inputs": _stored(PAYLOAD, "inputs"),
    "outputs": _stored(PAYLOAD, "outputs"),
    "tags": _stored(FieldKind("a tag in quotes", _text, ("has",)), "tags"),
    "metadata": FilterField(_METADATA, metadata_of),
    "start_time": FilterField(_TIME, lambda run: _time(run, "start_time")),
    "end_time": FilterField(_TIME, lambda run: _time(run, "end_time")),
    "latency": FilterField(FieldKind('seconds, such as 1.5 or "5s"', _seconds, _ORDER), seconds_taken),
    **{key: _stored(_NUMBER, key) for key in _AMOUNTS},
}
ENTRY_FIELDS = {
    **{key: _stored(_TEXT, key) for key in ("metadata_key", "input_key", "output_key", "feedback_key")},
    **{key: _entry_value(key) for key in ("metadata_value", "input_value", "output_value")},
    "feedback_score": _stored(_NUMBER, "feedback_score"),
    "feedback_value": _stored(_TEXT, "feedback_value"),
}
"""A run has many of each of these, in pairs of a key and its value or score."""
MAY_BE_UNRECORDED = ("start_time", "end_time", "latency", *_AMOUNTS)
"""LangSmith knows these of a run even where an export leaves them out."""
