"""Tells the user's part of an adapted source from the wrapper's, so that advice speaks only of the first."""

import re

from .edits import lines_of
from .protocol import WRAPPER_NOTE

SPARE_NAME = "_evaluate"
"""What the file's own entry point is renamed, with more underscores if that is taken."""

_WRAPPED_CALL = re.compile(rf"result = (?:await )?({SPARE_NAME}_*)\(")
_ENTRY_POINT = re.compile(r"(?:def|function) (perform_eval|performEval)\(")


def is_wrapper_line(source: str, line: int) -> bool:
    """The wrapper comes last, and begins at most one line above its note."""
    return any(WRAPPER_NOTE in text for text in lines_of(source)[: line + 1])


def in_own_names(source: str, text: str) -> str:
    """Gives a renamed entry point its name back, in text about this source."""
    wrapper_call = _WRAPPED_CALL.search(source.partition(WRAPPER_NOTE)[2])
    entry_point = _ENTRY_POINT.search(source)
    if not wrapper_call or not entry_point:
        return text
    return re.sub(rf"\b{wrapper_call[1]}\b", entry_point[1], text)
