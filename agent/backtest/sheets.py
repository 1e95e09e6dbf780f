"""The cells of a CSV file or a workbook, as text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..common.files import read_text, require_small, write_whole
from ..errors import BadInput
from ..traces.formats.delimited import delimiter_of, rows_of

type Rows = list[list[str]]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SHEET_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
_AS_STORED = re.compile(r"# evalsmith labels format [0-9]+\nrun_id,")
"""Its dialect is known, and a guess could be misled by the punctuation in its notes."""


def read_sheets(path: Path) -> dict[str, Rows]:
    """By what to call each in a message."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path)
    # Only ids and labels are used, whatever the notes beside them hold.
    return {str(path): read_csv(path, errors="replace")}


def read_csv(path: Path, errors: str = "strict") -> Rows:
    text = read_text(path, errors=errors)
    if "\0" in text:
        raise BadInput(f"{path} is not UTF-8 text: it has null bytes, as UTF-16 does. Save it as CSV, in UTF-8.")
    try:
        delimiter = "," if _AS_STORED.match(text) else delimiter_of(text)
        return [[cell.strip() for cell in row] for row in rows_of(io.StringIO(text), delimiter)]
    except csv.Error as error:
        raise BadInput(f"{path} is not a CSV file: {error}. Save it as CSV, in UTF-8.") from error


def headings_of(row: Sequence[str]) -> list[str]:
    """So that "Run ID" and "run-id" are both run_id."""
    return [re.sub(r"[\s-]+", "_", cell.lower()) for cell in row]


def write_csv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    write_whole(path, text.getvalue())


def _read_workbook(path: Path) -> dict[str, Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        require_small(path)
        with CalamineWorkbook.from_path(path) as book:
            pages = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
            sheets = {page.name: page.to_python(skip_empty_area=False) for page in pages}
    except (OSError, CalamineError) as error:
        raise BadInput(f"Cannot read {path} as a workbook: {error}.") from error
    return {f"{path}, sheet {name}": [[_text(cell) for cell in row] for row in rows] for name, rows in sheets.items()}


def _text(cell: object) -> str:
    """A workbook holds the number 1 as 1.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
