"""Says what a file is, once it has turned out to hold no runs."""

import re
from pathlib import Path
from typing import Any

from ..reading.portable import first
from .columns import CONVERSATION_KEYS

_HEAD_BYTES = 2000
_MOST_FIELDS_NAMED = 8
_FIELD_NAME = re.compile(r"[A-Za-z_]{1,30}")
_BY_OPENING = {
    rb"version https://git-lfs": "is a Git LFS pointer, not the file itself. Run `git lfs pull`",
    rb"(?i)\s*<(!doctype html|html)": "is a web page. Download the raw file",
    rb"SQLite format 3": "is an SQLite database. Export its table of messages as CSV",
    rb"\x80[\x02-\x05]": "is a Python pickle, which is never opened. Save the runs as JSON",
    rb"[\s\[]*(\{'|id=UUID\()": "was printed by Python, and is not JSON. Save the runs with `json.dump`",
    rb"(---\s+)?- \w+: ": "is YAML. Save it as JSON",
    rb'\[?\d[^\n{",]*(,\d+[^\n{",]*)? \{"': "has text before the JSON on each line. Log only the JSON",
}


def cause_in_opening(path: Path) -> str | None:
    if not path.is_file():  # a pipe cannot be read again
        return None
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return None
    return next((cause for opening, cause in _BY_OPENING.items() if re.match(opening, head)), None)


def cause_in_value(value: Any) -> str | None:
    """For sound JSON. Only plain field names are quoted back, since other keys may be someone's words."""
    if _is_bare_text(first(value, *CONVERSATION_KEYS, "history", "chat_history") or value):
        return "holds bare texts, with nothing to say whose they are. Save records with a role and a content"
    if not isinstance(value, dict) or not value:
        return None
    if {"mapping", "current_node"} <= value.keys():
        return "is an export from ChatGPT, whose conversations branch. Save each as a list of messages"
    names = [key for key in value if _FIELD_NAME.fullmatch(key)][:_MOST_FIELDS_NAMED]
    among = f" among {', '.join(names)}" if names else ""
    return f"has no fields for a request and an answer{among}. Call them question and answer, or role and content"


def _is_bare_text(value: Any) -> bool:
    return all(map(_is_bare_text, value)) if isinstance(value, list) and value else isinstance(value, str)
