"""Whether the fields that an evaluator reads went missing, or changed type, with a rise."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from ..evaluators.paths import resolve
from ..evaluators.units import RUN
from ..traces.masking import preview
from ..traces.records import Run
from ..workspace.definitions import JudgeDefinition
from ..workspace.feedback import ProjectFeedback
from ..workspace.runs import runs_by_id
from .contrast import commoner_in, count_with
from .live import LiveRule
from .records import Cause
from .tally import KeyTally

DEEPEST = 5
FEWEST_RUNS = 10
MOST_NAMED = 3
_TURN_PATHS = ("input.messages", "output.messages")
_TYPE_NAMES = {str: "text", bool: "true or false", int: "a number", float: "a number", list: "a list"}


class Held(NamedTuple):
    """A field, with the type of value in it. An empty answer is still text: that is the application's fault."""

    path: str
    type_name: str

    @property
    def parent(self) -> str:
        return self.path.rpartition(".")[0]


def shape_cause(feedback: ProjectFeedback, live: LiveRule, tally: KeyTally, since: date) -> Cause:
    before = _finished(feedback, tally.sample(["pass", "fail"], before=since))
    after = _finished(feedback, tally.sample(["pass", "fail"], since=since))
    if min(len(before), len(after)) < FEWEST_RUNS:
        text = (
            f"The traces' shape was not checked: only {len(before)} runs from before and {len(after)} since are left."
        )
        return Cause(subject="shape", finding="unknown", text=text)
    read_before, read_after = ([_fields_read(live, run) for run in runs] for runs in (before, after))
    if not any(read_before):
        text = "The traces' shape was not checked: which fields it reads could not be told."
        return Cause(subject="shape", finding="unknown", text=text)
    gained = commoner_in([_fields_of(run) for run in after], [_fields_of(run) for run in before])
    lost = _outermost([held for held in commoner_in(read_before, read_after) if _is_of_shape(held, gained)])
    if not lost:
        text = f"The fields that it reads show no change, in {len(before)} sampled runs before and {len(after)} since."
        return Cause(subject="shape", finding="clear", text=text)
    sentences = [
        f"It reads {preview(held.path, 80)}, which held {held.type_name} in {count_with(held, read_before)} of "
        f"{len(before)} sampled runs before, and in {count_with(held, read_after)} of {len(after)} since."
        for held in lost
    ]
    if gained:
        named = ", ".join(f"{preview(held.path, 80)} ({held.type_name})" for held in _outermost(gained))
        sentences.append(f"More runs now have {named}.")
    return Cause(subject="shape", finding="suspect", text=" ".join(sentences))


def _is_of_shape(lost: Held, gained: Sequence[Held]) -> bool:
    """A list's items, such as tool calls, come and go with behaviour. Their shape changed if a field took its place."""
    return "[]" not in lost.path or any(held.parent == lost.parent for held in gained)


def _finished(feedback: ProjectFeedback, run_ids: Sequence[str]) -> list[Run]:
    """A run that crashed has no outputs, which says nothing of their shape."""
    return [run for run in runs_by_id(feedback.api, feedback.project, run_ids) if not run["error"]]


def _fields_read(live: LiveRule, run: Run) -> set[Held]:
    """A judge lists them. Code is taken to read those whose every key it names."""
    if live.unit is not RUN:
        return _at_paths(_TURN_PATHS, run)
    if isinstance(live.definition, JudgeDefinition):
        return _at_paths(list(live.definition.prompt.variables.values()), run)
    source = live.definition.text
    return {held for held in _fields_of(run) if all(_names(source, key) for key in held.path.split(".")[1:])}


def _names(source: str, key: str) -> bool:
    """In quotes, or after a dot as JavaScript has it."""
    name = re.escape(key.removesuffix("[]"))
    return bool(re.search(rf"""["']{name}["']|\.{name}\b""", source))


def _at_paths(paths: Sequence[str], run: Run) -> set[Held]:
    values = {path: resolve(path, run) for path in paths}
    return {Held(path, _type_name(value)) for path, value in values.items() if value is not None}


def _fields_of(run: Run) -> set[Held]:
    return {*_inside(run["inputs"], "inputs", DEEPEST), *_inside(run["outputs"], "outputs", DEEPEST)}


def _inside(value: Any, path: str, depth: int) -> Iterator[Held]:
    if not depth:
        return
    if isinstance(value, list):
        for item in value:
            yield from _inside(item, f"{path}[]", depth - 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            if item is not None:
                yield Held(f"{path}.{key}", _type_name(item))
                yield from _inside(item, f"{path}.{key}", depth - 1)


def _type_name(value: Any) -> str:
    return _TYPE_NAMES.get(type(value), "an object")


def _outermost(fields: Sequence[Held]) -> list[Held]:
    """What lay inside a field goes with it."""
    parents = tuple(f"{held.path}{step}" for held in fields for step in (".", "["))
    return [held for held in fields if not held.path.startswith(parents)][:MOST_NAMED]
