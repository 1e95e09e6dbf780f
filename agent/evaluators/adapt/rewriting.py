"""What adapting a file takes in either language."""

import ast
import json
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from ...errors import BadInput

NOT_METRICS = ("key", "comment", "reasoning", "metadata")
"""Every other entry of a returned dict is a metric."""

MAX_BLANKED_LINES = 30
"""Dropped code leaves blank lines, so that problems name the file's own line. Beyond this many, tidiness wins."""

WRAPPER_NOTE = "What LangSmith calls. Added by evalsmith."

type Namer = Callable[[str | None], str]
"""From the file's own name, if it has one, to the evaluator's."""


class Adapted(NamedTuple):
    name: str
    source: str
    keyed_by_metric: bool = False


class Edit(NamedTuple):
    """Offsets count UTF-8 bytes, as both parsers do."""

    start: int
    end: int
    text: str = ""


def edited(source: str, edits: Iterable[Edit]) -> str:
    """An edit inside another is dropped."""
    data, parts, done = source.encode(), [], 0
    for start, end, text in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if start >= done:
            parts += [data[done:start], text.encode()]
            done = end
    return b"".join([*parts, data[done:]]).decode()


def replaced(source: str, node: ast.expr | ast.stmt, text: str) -> Edit:
    starts = [0, *accumulate(map(len, source.encode().splitlines(keepends=True)))]
    assert node.end_lineno and node.end_col_offset is not None
    return Edit(starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset, text)


def literal(text: str) -> str:
    """A string in Python and JavaScript alike."""
    return json.dumps(text, ensure_ascii=False)


def unused_name(name: str, source: str) -> str:
    while name in source:
        name += "_"
    return name


def choose_function(wanted: str | None, defined: Sequence[str], candidates: Sequence[str]) -> str:
    if wanted and wanted not in defined:
        raise BadInput(f"There is no function named {wanted}. The file defines: {', '.join(defined) or 'none'}.")
    if not wanted and not candidates:
        raise BadInput("There is no evaluator in the file. Define a function that takes the run.")
    if not wanted and len(candidates) > 1:
        raise BadInput(f"Several functions could be the evaluator: {', '.join(candidates)}. Name one with --function.")
    return wanted or candidates[0]
