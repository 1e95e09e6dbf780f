"""A whole table in one JSON object, column by column, as pandas and evaluation scripts save it."""

from typing import Any

from ...common.records import Json
from .columns import RUN_KEYS, can_head_a_table, exchange_keys


def rows_in(value: Any) -> list[Json]:
    """Empty for any other value."""
    if not isinstance(value, dict):
        return []
    names, rows = value.get("columns"), value.get("data")
    if _are_all(str, names) and _are_all(list, rows):
        return [dict(zip(names or (), row, strict=False)) for row in rows or ()]
    numbered = {name: column for name, column in value.items() if _is_numbered(column)}
    if len(numbered) > 1 and can_head_a_table(numbered):
        numbers = dict.fromkeys(number for column in numbered.values() for number in column)
        return [{name: column.get(number) for name, column in numbered.items()} for number in numbers]
    columns = list(value.values())
    if _are_all(list, columns) and len(set(map(len, columns))) == 1 and _has_a_request_in_each_row(value):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return []


def _are_all(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def _is_numbered(column: Any) -> bool:
    return isinstance(column, dict) and bool(column) and all(map(str.isdecimal, column))


def _has_a_request_in_each_row(columns: Json) -> bool:
    """One exchange can also be two lists, of the messages that went in and those that came out."""
    keys = exchange_keys(columns)
    return ("id" in columns and not RUN_KEYS.isdisjoint(columns)) or bool(keys and _are_all(str, columns[keys[0]]))
