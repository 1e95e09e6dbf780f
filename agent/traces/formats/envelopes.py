"""Finds LangSmith's run records in a JSON value, whatever they are grouped under."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...common.records import Json
from ..reading.portable import at
from ..run import lineage
from .amounts import amount_in
from .columns import RUN_KEYS, snake_case

CHILD_KEYS = ("child_runs", "children", "runs")
WRITTEN_NULLS = frozenset({"", "None", "null", "NULL", "nan", "NaN"})

_ENVELOPES = ("post", "patch", "root_run", "root", "run", "trace", "traces", "items", "data", "results", *CHILD_KEYS)
_NULLABLE = ("id", "parent_run_id", "trace_id", "error", "end_time")


def runs_in(value: Any, parent: str | None = None, *, expected: bool = True) -> Iterator[Json]:
    """Nested children are made flat. Where no run is `expected`, it takes more to pass for one."""
    if isinstance(value, list):
        for item in value:
            yield from runs_in(item, parent, expected=expected)
    elif isinstance(value, dict):
        if "runType" in value:
            value = {snake_case(key): item for key, item in value.items()}
        if _is_run(value, expected):
            yield from _with_descendants(_tidied(value), parent)
            return
        for key in _ENVELOPES:
            if key in value:
                yield from runs_in(value[key], parent, expected=expected)
        for key, item in value.items():
            if key not in _ENVELOPES and isinstance(item, (dict, list)):
                yield from runs_in(item, parent, expected=False)


def is_patch(record: Json) -> bool:
    """Whether it only ends a run that another record began."""
    return RUN_KEYS.isdisjoint(record)


def was_cut_short(run: Json) -> bool:
    """As by `str(run.inputs)[:200]`. Read as it is, the wreck would pass for the request or the answer."""
    return _is_unclosed(run.get("inputs")) or _is_unclosed(run.get("outputs"))


def _is_unclosed(side: Any) -> bool:
    return isinstance(side, str) and side.startswith(("{'", '{"')) and not side.rstrip().endswith("}")


def typed(row: Json) -> Json:
    """In a table, numbers and nulls are text too."""
    record = {key: cell for key, cell in row.items() if cell != ""}
    for key, cell in record.items():
        if not isinstance(cell, str):
            continue
        if key.endswith(("_tokens", "_cost")):
            amount = amount_in(cell, is_count=key.endswith("_tokens"))
            record[key] = cell if amount is None else amount
        elif key.endswith("_time") and cell.replace(".", "", 1).isdecimal():
            with suppress(ValueError):
                record[key] = float(cell) if "." in cell else int(cell)
    return record


def _is_run(value: Json, expected: bool) -> bool:
    if not expected:
        is_identified = "id" in value or "run_id" in value or "trace_id" in value
        has_both_sides = isinstance(value.get("inputs"), dict) and "outputs" in value
        return has_both_sides or (is_identified and not RUN_KEYS.isdisjoint(value))
    if not RUN_KEYS.isdisjoint(value):
        return True
    ends_a_run = "id" in value and ("end_time" in value or "operation" in value)
    return ends_a_run and "runs" not in value and not any(map(_lists_runs, value.values()))


def _lists_runs(value: Any) -> bool:
    return isinstance(value, list) and at(value, 0, "run_type") is not None


def _with_descendants(run: Json, parent: str | None) -> Iterator[Json]:
    yield run | {"parent_run_id": parent} if parent and not run.get("parent_run_id") else run
    for key, item in run.items():
        if not item or isinstance(item, str):
            continue
        if key in CHILD_KEYS:
            yield from runs_in(item, lineage(run)[0])
        elif key not in RUN_KEYS and _lists_runs(item) and lineage(run)[0]:
            yield from runs_in(item, lineage(run)[0], expected=False)


def _tidied(run: Json) -> Json:
    """Mends what export scripts do to a run. A sound one is returned as it is, and so need not be copied."""
    changes: Json = {}
    for key in _NULLABLE:
        value = run.get(key)
        if isinstance(value, str) and value in WRITTEN_NULLS:
            changes[key] = None
    for singular, plural in (("input", "inputs"), ("output", "outputs")):
        if singular in run and plural not in run:
            changes[plural] = run[singular]
    return run | changes if changes else run
