"""Unusual runs, made from real ones, that an evaluator is tried on."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...evaluators.spec import CodeEvaluator
from ...traces.planting import with_answer
from ...traces.reading.reader import Reader
from ...traces.reading.roles import Reading
from ...traces.records import Run
from ..sandbox import Call
from .sample import is_ordinary

MAX_SHAPES = 4

_ERROR = "RuntimeError: the application failed"
_SUSPECT = "Sorry, I cannot help!\nMail jo@example.com, call 415-555-0132, 123-45-6789, pay 4111 1111 1111 1111. "


class Probe(NamedTuple):
    kind: Literal["errored", "empty", "answer", "unexpected"]
    description: str
    run: Run
    must_survive: bool = True
    """Every project produces such a run sooner or later."""


class Probed(NamedTuple):
    probe: Probe
    call: Call


def probes_for(evaluator: CodeEvaluator, reader: Reader, runs: list[Run]) -> list[Probe]:
    probes: list[Probe] = []
    for run in _one_of_each_shape(runs):
        probes += _probes_from(reader.read(run), evaluator.source)
    probes.sort(key=lambda probe: not probe.must_survive)  # those first, since nothing is run after a hang
    return probes


def _one_of_each_shape(runs: list[Run]) -> list[Run]:
    by_output_fields = {frozenset(run["outputs"]): run for run in reversed(runs) if is_ordinary(run)}
    return list(by_output_fields.values())[:MAX_SHAPES] or runs[:1]


def _probes_from(reading: Reading, source: str) -> Iterator[Probe]:
    run = reading.run
    yield Probe("empty", "an errored run", run | {"outputs": None, "error": _ERROR})
    yield Probe("errored", "an errored run that has an output", run | {"error": _ERROR})
    yield Probe("empty", "a run whose outputs are None", run | {"outputs": None})
    yield Probe("empty", "a run whose outputs are {}", run | {"outputs": {}})
    if blank := with_answer(reading, ""):
        yield Probe("answer", 'an answer of ""', blank)
    # The evaluator's own text holds whichever words it looks for.
    if suspect := with_answer(reading, _SUSPECT + source[-4000:]):
        yield Probe("answer", "an answer unlike any in the traces", suspect, must_survive=False)
    unexpected: dict[str, Run] = {
        "outputs with other fields": {"outputs": {"unexpected": [1]}},
        "output fields that are None": {"outputs": dict.fromkeys(run["outputs"] or {})},
        "empty inputs": {"inputs": {}},
    }
    for description, change in unexpected.items():
        yield Probe("unexpected", description, run | change, must_survive=False)
