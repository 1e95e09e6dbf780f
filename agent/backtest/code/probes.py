"""The runs that are kept for closer checks, and the unusual runs that are made from them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ...traces.planting import with_answer
from ...traces.reading.reader import Reader
from ...traces.reading.roles import Reading
from ...traces.records import Run

FIRST_RUNS = 20
MAX_SAMPLE = 80
MAX_SHAPES = 4
MAX_DEPTH = 8

_ERROR = "RuntimeError: the application failed"
_SUSPECT = "Sorry, I cannot help!\nMail jo@example.com, call 415-555-0132, 123-45-6789, pay 4111 1111 1111 1111. "


class Probe(NamedTuple):
    kind: Literal["errored", "empty", "answer", "unexpected"]
    description: str
    run: Run
    must_survive: bool = True
    """Every project produces such a run sooner or later."""


class Sample:
    """The first runs, and each that is the first to have a field which the evaluator's text names."""

    def __init__(self, source: str) -> None:
        self.runs: dict[int, Run] = {}
        """By place in the stream."""
        self.ordinary: list[bool] = []
        """For every run."""
        self._is_named = lru_cache(4096)(lambda key: str(key) in source)
        self._seen: set[tuple[object, ...]] = set()

    def passing(self, runs: Iterable[Run]) -> Iterator[Run]:
        for index, run in enumerate(runs):
            self.ordinary.append(is_ordinary(run))
            if len(self.runs) < MAX_SAMPLE:
                known = len(self._seen)
                self._seen.add((is_ordinary(run), bool(run["error"])))
                for root in ("inputs", "outputs", "reference_outputs", "feedback_stats"):
                    self._see((root,), run.get(root))
                if len(self.runs) < FIRST_RUNS or len(self._seen) > known:
                    self.runs[index] = run
            yield run

    def _see(self, path: tuple[object, ...], value: Any) -> None:
        self._seen.add((path, type(value)))
        if len(path) < MAX_DEPTH and isinstance(value, dict):
            for key in filter(self._is_named, value):
                self._see((*path, key), value[key])
        elif len(path) < MAX_DEPTH and isinstance(value, list):
            for item in value:
                if isinstance(item, dict | list):
                    self._see((*path, "*"), item)


def is_ordinary(run: Run) -> bool:
    return bool(run["outputs"]) and not run["error"]


def probes_for(reader: Reader, runs: list[Run], source: str) -> list[Probe]:
    shapes = {frozenset(run["outputs"]): run for run in reversed(runs) if is_ordinary(run)}
    return [
        probe for run in list(shapes.values())[:MAX_SHAPES] or runs[:1] for probe in _probes(reader.read(run), source)
    ]


def _probes(reading: Reading, source: str) -> Iterator[Probe]:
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
