"""A judge's variable mapping: paths such as `output.messages[-1].content`, resolved as LangSmith does."""

import re
from collections.abc import Iterator
from typing import Any

from ..traces.records import Run
from ..traces.run import STATISTICS, statistics_of
from .thread_sources import SOURCES

ROOTS = {"input": "inputs", "output": "outputs", "referenceOutput": "reference_outputs"}
"""Each root, and the key of a run that it reads. A run made from a dataset example has `reference_outputs`."""

_PATH = re.compile(r"[^.\[\]]+(?:\.[^.\[\]]+|\[-?[0-9]{1,9}\])*")
_STEP = re.compile(r"[^.\[\]]+")
_INDEX = re.compile(r"-?[0-9]{1,9}")


def path_fault(path: str) -> str | None:
    """Why this path can resolve on no run at all, if so."""
    if not _PATH.fullmatch(path):
        return f"{path!r} is not a path; write dots and indexes, as in output.messages[-1].content"
    root, *steps = _STEP.findall(path)
    if root in SOURCES:
        return f"{path!r} goes inside {root}, which is one text; write {root} alone" if steps else None
    if root == "run":
        if steps and steps[0] in STATISTICS:
            return None
        return f"{path!r} is not known to resolve; after `run.` write one of {', '.join(STATISTICS)}"
    if root not in ROOTS:
        return f"{path!r} starts with {root!r}, which resolves to nothing; start with input, output or referenceOutput"
    return None


def resolve(path: str, run: Run) -> Any:
    """None where the path leads nowhere: LangSmith raises no error, and the judge grades a blank."""
    if path_fault(path):
        return None
    root, *steps = _STEP.findall(path)
    if root in SOURCES:
        return SOURCES[root](run) or None
    value = statistics_of(run) if root == "run" else run.get(ROOTS[root])
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def along(path: str, run: Run) -> Iterator[tuple[str, Any]]:
    """Each beginning of the path, shortest first, with what it resolves to."""
    for step in _STEP.finditer(path):
        beginning = path[: step.end()]
        if path[step.end() :].startswith("]"):
            beginning += "]"
        yield beginning, resolve(beginning, run)


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})
