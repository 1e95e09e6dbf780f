"""Changes parts of a source, in either language, and leaves the rest byte for byte."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """Offsets count UTF-8 bytes, as both parsers do."""

    start: int
    end: int
    text: str = ""


def edited(source: str, edits: Iterable[Edit]) -> str:
    """An edit inside another is dropped."""
    data = source.encode()
    parts, done = [], 0
    for start, end, text in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if start >= done:
            parts += [data[done:start], text.encode()]
            done = end
    return b"".join([*parts, data[done:]]).decode()


def lines_of(source: str) -> list[str]:
    """Split as Python does, which `str.splitlines` does not."""
    return re.split(r"\r\n|\r|\n", source)


def literal(text: str) -> str:
    """A string in Python and JavaScript alike."""
    return json.dumps(text, ensure_ascii=False)


def unused_name(name: str, source: str) -> str:
    while name in source:
        name += "_"
    return name
