"""Token counts and costs, as a spreadsheet shows them."""

import re

from ...common.records import Json
from ..run import USAGE
from .log_notes import LogNotes

NO_AMOUNT = ("", "-", "None", "null", "NULL", "nan", "NaN", "N/A", "n/a")

_UNREAD_COSTS = "these costs were not read, and count as unknown: {}. Write US dollars: no currency is converted."
_UNREAD_COUNTS = "these token counts were not read, and count as unknown: {}. Write them as whole numbers."
_DOLLARS = re.compile(r"US\$|USD|\$", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?P<number>\d{1,9}([.,]\d\d?)?)[kK]")
_GAPS = re.compile(r"[\s'\u2019]")
_PLAIN = re.compile(r"\d{1,18}(\.\d+)?([eE][-+]?\d\d?)?")
_GROUPED_BY_COMMAS = re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?")
_GROUPED_BY_DOTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")


def amount_in(cell: str, *, is_count: bool) -> int | float | None:
    """A count is whole, so its 1,200 and 1.200 are both thousands. In a cost, a lone mark is the decimal one.

    A cost in another currency than US dollars is not read.
    """
    text = _GAPS.sub("", _DOLLARS.sub("", cell))
    if is_count and (thousands := _THOUSANDS.fullmatch(text)):
        return round(1000 * float(thousands["number"].replace(",", ".")))
    has_both_marks = "," in text and "." in text
    if _GROUPED_BY_COMMAS.fullmatch(text) and (is_count or has_both_marks or cell.startswith("$")):
        text = text.replace(",", "")
    elif _GROUPED_BY_DOTS.fullmatch(text) and (is_count or has_both_marks):
        text = text.replace(".", "")
    text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text):
        return None
    return int(text) if text.isdecimal() else float(text)


def note_unread_amounts(run: Json, notes: LogNotes) -> None:
    for key in USAGE:
        if key not in run or not isinstance(run[key], str):
            continue
        cell, is_count = run[key], key.endswith("_tokens")
        if cell.strip() not in NO_AMOUNT and amount_in(cell, is_count=is_count) is None:
            notes.name(_UNREAD_COUNTS if is_count else _UNREAD_COSTS, cell)
