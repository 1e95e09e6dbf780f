"""Token counts and costs, as a spreadsheet shows them."""

import re

_GAPS = re.compile(r"[\s'\u2019]")
_PLAIN = re.compile(r"\d{1,18}(\.\d+)?([eE]-?\d\d?)?")
_GROUPED_BY_COMMAS = re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?")
_GROUPED_BY_DOTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")


def amount_in(cell: str, *, is_count: bool) -> int | float | None:
    """A count is whole, so its 1,200 and 1.200 are both thousands. In a cost, a lone mark is the decimal one."""
    text = _GAPS.sub("", cell).strip("$")
    has_both_marks = "," in text and "." in text
    if _GROUPED_BY_COMMAS.fullmatch(text) and (is_count or has_both_marks or cell.startswith("$")):
        text = text.replace(",", "")
    elif _GROUPED_BY_DOTS.fullmatch(text) and (is_count or has_both_marks):
        text = text.replace(".", "")
    text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text):
        return None
    return int(text) if text.isdecimal() else float(text)
