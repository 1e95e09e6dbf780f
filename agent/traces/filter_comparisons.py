"""One comparison in a filter, such as `gt(latency, "5s")`. A ValueError says why it cannot be made."""

import json
import operator
from collections.abc import Callable
from typing import Any

from ..common.records import Json
from .filter_fields import ENTRY_FIELDS, ERROR, PAYLOAD, RUN_FIELDS, FilterField, words_in

type Test = Callable[[Json], bool]

_FIELDS = RUN_FIELDS | ENTRY_FIELDS


def comparison(comparator: str, name: str, written: Any) -> Test:
    if name not in _FIELDS:
        raise ValueError(f"the field {name} cannot be evaluated. These can: {', '.join(sorted(_FIELDS))}")
    field = _FIELDS[name]
    if comparator not in field.kind.comparators:
        raise ValueError(f"{name} goes with {', '.join(field.kind.comparators)}, not with {comparator}")
    wanted = _wanted(comparator, name, field, written)
    holds = _COMPARATORS[comparator]
    if field.kind in (PAYLOAD, ERROR):
        holds = _IN_FREE_TEXT.get(comparator, holds)

    def test(row: Json) -> bool:
        try:
            return holds(field.read(row), wanted)
        except TypeError:  # the run has no such value, or one of another type
            return False

    return test


def _wanted(comparator: str, name: str, field: FilterField, written: Any) -> Any:
    if written is None and comparator in ("eq", "neq"):
        return None
    if comparator == "in" and not isinstance(written, list):
        raise ValueError(f'in takes a list, as in in({name}, ["a", "b"])')
    if comparator in ("like", "notlike") and not isinstance(written, str):
        raise ValueError(f"{comparator} takes a pattern in quotes")
    try:
        if comparator == "in":
            return [field.kind.convert(item) for item in written]
        return field.kind.convert(written)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} is compared with {field.kind.takes}, not with {json.dumps(written)[:60]}") from None


def _as_written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _equals(value: Any, wanted: Any) -> bool:
    """A number in the metadata is matched by the same digits in quotes."""
    is_plain = isinstance(value, int | float)
    return bool(value == wanted) or (is_plain and _as_written(value) == wanted)


def _has(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return all(key in value and value[key] == item for key, item in wanted.items())
    return wanted in value


def _is_like(value: Any, pattern: str) -> bool:
    """`%` stands for anything. As a regular expression, many of them could take for ever."""
    if value is None:
        return False
    text = _as_written(value)
    if "%" not in pattern:
        return text == pattern
    start, *middle, end = pattern.split("%")
    if not text.startswith(start):
        return False
    rest = text[len(start) :]
    for part in filter(None, middle):
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return rest.endswith(end)


def _mentions(value: Any, pattern: str) -> bool:
    """In inputs, outputs and errors, LangSmith ignores case, and may find each word on its own."""
    text = words_in(value)
    return all(word in text for word in pattern.lower().replace("%", " ").split())


_COMPARATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": _equals,
    "neq": lambda value, wanted: not _equals(value, wanted),
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "has": _has,
    "in": lambda value, wanted: any(_equals(value, item) for item in wanted),
    "like": _is_like,
    "notlike": lambda value, pattern: not _is_like(value, pattern),
}
_IN_FREE_TEXT = {"like": _mentions, "notlike": lambda value, pattern: not _mentions(value, pattern)}
