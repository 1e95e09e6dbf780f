"""The right answers that a person gives for failing runs."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..backtest.sheets import WORKBOOK_SUFFIXES, headings_of, read_csv, read_sheets
from ..common.records import Json
from ..errors import BadInput
from ..traces.masking import preview
from ..traces.run import canonical_id


def read_references(path: Path, failing: Collection[str]) -> dict[str, str]:
    """By run id, from a sheet with the columns `run_id` and `reference`. A blank reference is none."""
    references: dict[str, str] = {}
    # A reference is kept word for word, so text that cannot be read is an error.
    sheets = read_sheets(path) if path.suffix.lower() in WORKBOOK_SUFFIXES else {str(path): read_csv(path)}
    for where, rows in sheets.items():
        headings = headings_of(rows[0] if rows else [])
        for row in rows[1:]:
            cells = dict(zip(headings, row, strict=False))
            if not (cells.get("run_id") and cells.get("reference")):
                continue
            run_id = canonical_id(cells["run_id"])
            if references.setdefault(run_id, cells["reference"]) != cells["reference"]:
                raise BadInput(f"{where} gives the run {preview(run_id, 60)} two different references. Keep one.")
    if not references:
        raise BadInput(f"{path} holds no references. Its first row must name the columns run_id and reference.")
    if not references.keys() & set(failing):
        raise BadInput(f"No reference in {path} is for one of these failures. Check its run_id column.")
    return references


def as_outputs(reference: str, actual: Json | None) -> Json:
    """A JSON object is taken as it is. Text goes where the run had its own answer, if that is plain."""
    with suppress(ValueError):
        if isinstance(given := json.loads(reference), dict) and given:
            return given
    actual = actual or {}
    if isinstance(actual.get("messages"), list):
        return {"messages": [{"role": "assistant", "content": reference}]}
    texts = [key for key, value in actual.items() if isinstance(value, str)]
    return {texts[0] if len(texts) == 1 else "answer": reference}
