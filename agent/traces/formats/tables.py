"""CSV and TSV: one run, exchange or message a row, under a row of headings."""

import ast
import csv
import io
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ...common.display import counted
from ...common.files import not_utf8
from ...common.records import Json
from ...errors import BadInput
from .columns import can_head_a_table, snake_case
from .delimited import SAMPLE_CHARACTERS, delimiter_of, rows_of
from .foreign import ForeignFormat, platform_with
from .values import MAX_BYTES, REST_UNREAD, TOO_DEEP, Parsed, decode, is_too_deep

SUFFIXES = (".csv", ".tsv")
ROW_TOO_BIG = f"over the limit of {MAX_BYTES // 1_000_000} MB for one row"

_ROWS_TO_FIND_HEADINGS_IN = 20
_LONGEST_PYTHON_LITERAL = 2_000_000
"""Python's parser needs hundreds of times the memory of its text."""
_OTHER_CURRENCY = re.compile("[¢£¥\u20a0-\u20c0]")
_NESTING_COLUMNS = ("inputs", "outputs", "input", "output", "metadata", "extra")


class _Lines:
    """Counts lines, and ends at a row that is over the limit."""

    def __init__(self, file: io.TextIOWrapper) -> None:
        self._file = file
        self.number = 0
        self.row_size = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._file.readline(MAX_BYTES + 1):
            self.number += 1
            self.row_size += len(line)
            if self.row_size > MAX_BYTES:
                return
            yield line


def read(stream: "io.BufferedReader[Any]", path: Path) -> Iterator[Parsed]:
    sample = stream.peek()[:SAMPLE_CHARACTERS].decode(errors="replace")
    if "\0" in sample[:2]:  # UTF-16, which can pass for UTF-8
        raise not_utf8(path)
    with io.TextIOWrapper(stream, encoding="utf-8", newline="") as file:
        rows = _rows(_Lines(file), delimiter_of(sample))
        headings = _headings(rows, path)
        names = [_column_name(heading) for heading in headings]
        if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
            raise BadInput(f"{path} has several columns called {repeated[0]}. Give each a name of its own.")
        for row in rows:
            if row.fault:
                yield row
            elif any(row.value[len(names) :]):
                cells = counted(len(row.value), "cell")
                yield Parsed(row.line, fault=f"{cells} under {len(names)} headings; a cell may lack its quotes")
            elif row.value != headings:  # files that were joined repeat them
                record = _record(names, row.value)
                yield Parsed(row.line, fault=TOO_DEEP) if is_too_deep(record) else Parsed(row.line, record, is_row=True)


def _rows(lines: _Lines, delimiter: str) -> Iterator[Parsed]:
    """The cells of each row that holds anything."""
    reader = rows_of(lines, delimiter, strict=True)
    while True:
        first_line, lines.row_size = lines.number + 1, 0
        try:
            row = Parsed(first_line, next(reader, None))
        except csv.Error as error:
            row = Parsed(first_line, fault=f"not valid CSV, up to line {lines.number} ({error})")
        if lines.row_size > MAX_BYTES:
            yield Parsed(first_line, fault=ROW_TOO_BIG + REST_UNREAD)
            return
        if row.value is None and not row.fault:
            return
        if row.fault or any(row.value):
            yield row


def _headings(rows: Iterator[Parsed], path: Path) -> list[str]:
    """Reads past any titles above them."""
    passed: list[list[str]] = []
    for row in islice(rows, _ROWS_TO_FIND_HEADINGS_IN):
        cells: list[str] = row.value or []
        if platform := platform_with(cells):
            raise ForeignFormat(path, platform)
        if can_head_a_table([_column_name(cell).partition(".")[0] for cell in cells]):
            return cells
        passed.append(cells)
    # The cells are not quoted back: without headings, they are someone's words.
    width = counted(max(map(len, passed), default=0), "column")
    raise BadInput(
        f"{path} has {width}, but no headings for a request and an answer. "
        "Call them question and answer, inputs and outputs, or role and content."
    )


def _column_name(heading: str) -> str:
    outer, dot, inner = heading.strip().partition(".")
    if "cost" in outer.lower():  # "Cost (€)" must not pass for dollars
        outer = _OTHER_CURRENCY.sub(lambda sign: f" {unicodedata.name(sign[0]).split()[0]} ", outer)
    if snake_case(outer).removesuffix("_json") not in _NESTING_COLUMNS:  # such as "Ticket No." or "author.role"
        return snake_case(f"{outer} {inner}").removesuffix("_json")
    return snake_case(outer).removesuffix("_json") + dot + inner


def _record(names: list[str], cells: list[str]) -> Json:
    """A column such as `inputs.question` is a field inside `inputs`."""
    record: Json = {}
    for name, cell in zip(names, cells, strict=False):
        outer, _, inner = name.partition(".")
        if inner and outer in _NESTING_COLUMNS and outer not in names:
            record.setdefault(outer, {})[inner] = _opened(cell)
        elif name:
            record[name] = _opened(cell)
    return record


def _opened(cell: str) -> Any:
    """An object or a list, written as JSON or, as pandas does, as Python. Any other cell stays text."""
    if not cell.startswith(("{", "[")):
        return cell
    try:
        return decode(cell.encode())
    except (ValueError, RecursionError):
        if len(cell) > _LONGEST_PYTHON_LITERAL:
            return cell
    try:
        with warnings.catch_warnings(action="ignore"):
            return decode(json.dumps(ast.literal_eval(cell)).encode())
    except (ValueError, SyntaxError, TypeError, OverflowError, MemoryError, RecursionError):
        return cell
