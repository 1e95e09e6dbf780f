"""The routes to data that only a child run holds, in the words that a user would type."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ..evaluators.fields import fields_of
from ..evaluators.paths import is_blank, resolve
from ..evaluators.spec import CodeEvaluator, Evaluator
from ..traces.filter_writing import name_is
from ..traces.inspection import readers_of
from ..traces.masking import preview
from ..traces.reading.reader import Reader
from ..traces.records import Run

NAMES_SHOWN = 3
_WORDS_FOR_ROLES = {"context": ("context", "doc", "source", "passage", "chunk"), "tools": ("tool", "step")}
_TRAJECTORY = (
    "A judge with `unit: trajectory` and the variable `trajectory: trajectory` sees every model and tool call."
)


def advice_on_path(path: str, runs: Sequence[Run], others: Collection[str] = ()) -> str | None:
    """For a path that is blank on the roots, if a child has it. `others` are the paths that are read with it."""
    holders = [child for child in _children(runs) if _has(child, path)]
    if complete := [child for child in holders if all(_has(child, other) for other in others)]:
        return f"Only a child run has it: score that run, with {_options(complete)}."
    roles = Reader(runs).layout.only_in_children.keys() & _roles_named_in(path)
    if holders or roles:
        return _through_the_model_call(runs, roles, ", and read that call's inputs and outputs")
    return None


def advice_on_roles(roles: Sequence[str], reader: Reader) -> str:
    """For a ready-made evaluator."""
    return _through_the_model_call(reader.runs, roles) if reader.layout.only_in_children.keys() & roles else ""


def may_need_children(evaluator: Evaluator, runs: Sequence[Run]) -> bool:
    """Whether its checks will advise a child run, whose name they can give only if they have some."""
    if isinstance(evaluator, CodeEvaluator):
        return re.search("child_?run|children", evaluator.source, re.IGNORECASE) is not None
    return not all(any(_has(run, path) for run in runs) for path in evaluator.variables.values())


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
    filters = [name_is(name) for name, _ in names.most_common(NAMES_SHOWN)]
    return " or ".join(f"--filter {shlex.quote(each)}" for each in filters)


def _through_the_model_call(runs: Sequence[Run], roles: Collection[str], then: str = "") -> str:
    """It is given the documents and the tools' results, and gives the answer."""
    readers = readers_of(child for child in _children(runs) if child["run_type"] == "llm")
    model_calls = [call for reader in readers if fields_of(reader).keys() >= set(roles) for call in reader.runs]
    if not model_calls:
        return f"Only a child run has that. Have the application return it in the root run's outputs. {_TRAJECTORY}"
    return f"Only a child run has that: score the model call, with {_options(model_calls)}{then}. {_TRAJECTORY}"


def _has(run: Run, path: str) -> bool:
    return not is_blank(resolve(path, run))


def _roles_named_in(path: str) -> set[str]:
    return {role for role, words in _WORDS_FOR_ROLES.items() if any(word in path.lower() for word in words)}
