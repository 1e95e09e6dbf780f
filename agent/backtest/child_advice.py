"""The routes to data that only a child run holds, in the words that a user would type."""

import json
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

from ..evaluators.paths import is_blank, resolve
from ..traces.masking import preview
from ..traces.reading.reader import Reader
from ..traces.records import Run

NAMES_SHOWN = 3
_TRAJECTORY = (
    "A judge with `unit: trajectory` and the variable `trajectory: trajectory` sees every model and tool call."
)


def advice_on_path(path: str, runs: Sequence[Run]) -> str | None:
    """For a judge's path that is blank on the roots, if it resolves on some of their children."""
    holders = [child for child in _children(runs) if not is_blank(resolve(path, child))]
    if not holders:
        return None
    advice = f"Only a child run has it: score that run with {_options(holders)}."
    return f"{advice} {_TRAJECTORY}" if any(child["run_type"] in ("llm", "tool") for child in holders) else advice


def advice_on_roles(roles: Sequence[str], reader: Reader) -> str:
    """For a ready-made evaluator. A model call holds both the documents and the answer."""
    if not any(role in reader.layout.only_in_children for role in roles):
        return ""
    model_calls = [child for child in _children(reader.runs) if child["run_type"] == "llm"]
    if not model_calls:
        return "Only a child run has that. Have the application return it in the root run's outputs."
    return f"Only a child run has that: score the model call, with {_options(model_calls)}. {_TRAJECTORY}"


def advice_on_children(runs: Sequence[Run] = ()) -> str:
    """For code that looks for a run's children."""
    steps = [child for child in _children(runs) if child["run_type"] != "chain"] or _children(runs)
    options = _options(steps) if steps else """--filter 'eq(name, "NAME")'"""
    return (
        f"Child runs are not passed to an evaluator. Score the child itself, with {options}, "
        f"or have the application return what you need in the root run's outputs. {_TRAJECTORY}"
    )


def _children(runs: Iterable[Run]) -> list[Run]:
    return [child for run in runs for child in run.get("children", ())]


def _options(children: Iterable[Run]) -> str:
    names = Counter(preview(child["name"], 100) for child in children)
    filters = [f"eq(name, {json.dumps(name, ensure_ascii=False)})" for name, _ in names.most_common(NAMES_SHOWN)]
    return " or ".join(f"--filter {shlex.quote(each)}" for each in filters)
