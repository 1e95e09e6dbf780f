"""Writes code that goes straight to one application's fields. It is kept only if it reads as the general code does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...traces.planting import with_answer, with_failed_tool, with_repeated_tool_call
from ...traces.reading.reader import Reader
from ...traces.records import Run
from .roles import FROM_THE_EXAMPLE, RoleReaders, subject_of
from .shapes import helpers_for, message_accesses, ways_to_read

PROBED_RUNS = 10


@dataclass
class DirectCode:
    helpers: str
    steps: dict[str, list[str]] = field(default_factory=dict)
    """By role: the lines that leave its value in a variable of that name. They read `run`, or else `example`."""


def direct_code(roles: Sequence[str], reader: Reader, general: RoleReaders) -> DirectCode | None:
    """None unless every role is read alike on every run of the sample, and on unusual runs made from them."""
    if "results" in roles:  # they are paired with the answer, so that is read first
        if "answer" not in general:
            return None
        roles = list(dict.fromkeys(["answer", *roles]))
    runs = [*reader.runs, *_probes(reader)]
    expected = {role: [general.read(role, run) for run in runs] for role in roles}
    for access in message_accesses(reader):
        code = DirectCode(helpers_for(access))
        for role in roles:
            before = code.steps["answer"] if role == "results" else []
            ways = (joined(before, way) for way in ways_to_read(role, reader, general.fields, access))
            lines = next((way for way in ways if _agrees(role, way, code.helpers, runs, expected[role])), None)
            if lines is None:
                break
            code.steps[role] = lines
        else:
            return code
    return None


def joined(*parts: list[str]) -> list[str]:
    """Where several roles begin with the same lines, those are kept once."""
    return list(dict.fromkeys(line for lines in parts for line in lines))


def as_function(role: str, lines: Sequence[str]) -> str:
    subject = "example" if role in FROM_THE_EXAMPLE else "run"
    body = "".join(f"    {line}\n" for line in lines)
    return f"def {role}_of({subject}):\n{body}    return {role}\n"


def _agrees(role: str, lines: list[str], helpers: str, runs: Sequence[Run], expected: Sequence[Any]) -> bool:
    functions: dict[str, Any] = {}
    exec(f"{helpers}\n\n{as_function(role, lines)}", functions)  # evalsmith's own text, with keys quoted
    read = functions[f"{role}_of"]
    try:
        return all(_alike(read(subject_of(role, run)), value) for run, value in zip(runs, expected, strict=True))
    except (AttributeError, LookupError, TypeError, RecursionError):
        return False  # some run has another shape than this code takes for granted


def _alike(found: Any, expected: Any) -> bool:
    """In a set of texts, a blank one makes no difference."""
    if isinstance(expected, set):
        return bool(found - {""} == expected - {""})
    return bool(found == expected)


def _probes(reader: Reader) -> Iterator[Run]:
    """What the application will produce sooner or later, though the sample may not show it."""
    answering = [reading for reading in reader.readings if reading.answer][:PROBED_RUNS]
    calling = [reading for reading in reader.readings if reading.own_calls][:PROBED_RUNS]
    blanked = [with_answer(reading, "") for reading in answering]
    planted: list[Run | None] = [run for run in blanked if run and not reader.read(run).answer]
    planted += [with_failed_tool(reading) for reading in calling]
    planted += [with_repeated_tool_call(reading, 2) for reading in calling]
    yield from (run for run in planted if run)
    for run in reader.runs[:1]:
        yield run | {"outputs": None, "error": "RuntimeError()"}
        yield run | {"outputs": {}, "reference_outputs": None}
        yield run | {"outputs": dict.fromkeys(run["outputs"] or {})}
