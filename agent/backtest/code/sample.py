"""The few runs that are kept, out of all that are scored, for the closer checks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ...traces.records import Run
from ..results import Result

FIRST_RUNS = 20
MAX_SAMPLE = 80
MAX_DEPTH = 8


class Sample(NamedTuple):
    """Runs that the evaluator did not crash on."""

    runs: list[Run]
    results: dict[str, Result]
    """By run id, from the first time that each was scored."""
    score_varies: bool
    """Over every ordinary run, kept or not. Errored runs would make a blind check look varied."""

    @property
    def first_id(self) -> str:
        """The run that a remark names when it holds for them all."""
        return str(self.runs[0]["id"])

    @property
    def has_no_score(self) -> bool:
        return all(self.results[run["id"]].reply is None for run in self.runs if is_ordinary(run))

    def scored_the_same(self, result: Result) -> bool:
        return result.reply == self.results[result.run_id].reply


def is_ordinary(run: Run) -> bool:
    return bool(run["outputs"]) and not run["error"]


class _Shape:
    """The types seen at one place in the runs, and the same for each place below it."""

    def __init__(self) -> None:
        self.types: set[type] = set()
        self.below: defaultdict[object, _Shape] = defaultdict(_Shape)


class Sampler:
    """Keeps the first runs of a stream, and each that is the first to have a field which the evaluator's text names."""

    def __init__(self, source: str) -> None:
        self._kept: dict[int, Run] = {}
        """By place in the stream."""
        self._was_ordinary: list[bool] = []
        self._is_named = lru_cache(4096)(lambda key: str(key) in source)
        self._states: set[tuple[bool, bool]] = set()
        self._shapes = {root: _Shape() for root in ("inputs", "outputs", "reference_outputs", "feedback_stats")}

    def passing(self, runs: Iterable[Run]) -> Iterator[Run]:
        for index, run in enumerate(runs):
            self._was_ordinary.append(is_ordinary(run))
            if len(self._kept) < MAX_SAMPLE and (self._adds_a_shape(run) or index < FIRST_RUNS):
                self._kept[index] = run
            yield run

    def first_ordinary(self, run_ids: Collection[str]) -> Run | None:
        """Of those kept, whether or not it crashed on them."""
        return next((run for run in self._kept.values() if run["id"] in run_ids and is_ordinary(run)), None)

    def sample(self, results: list[Result]) -> Sample:
        """Takes a result for each run that passed, in the same order."""
        runs: list[Run] = []
        by_id: dict[str, Result] = {}
        for index, run in self._kept.items():
            if results[index].outcome != "crashed" and run["id"] not in by_id:
                runs.append(run)
                by_id[run["id"]] = results[index]
        scores = {result.reply for result, ordinary in zip(results, self._was_ordinary, strict=True) if ordinary}
        return Sample(runs, by_id, score_varies=len(scores - {None}) > 1)

    def _adds_a_shape(self, run: Run) -> bool:
        state = is_ordinary(run), bool(run["error"])
        is_new = state not in self._states
        self._states.add(state)
        for root, shape in self._shapes.items():
            is_new |= self._note(shape, run.get(root), 1)
        return is_new

    def _note(self, shape: _Shape, value: Any, depth: int) -> bool:
        """Whether it has a type, there or below, that no earlier run had."""
        kind = type(value)
        is_new = kind not in shape.types
        if is_new:
            shape.types.add(kind)
        if kind is dict and depth < MAX_DEPTH:
            for key in filter(self._is_named, value):
                is_new |= self._note(shape.below[key], value[key], depth + 1)
        elif kind is list and depth < MAX_DEPTH:
            for item in value:
                if type(item) is dict or type(item) is list:
                    is_new |= self._note(shape.below["*"], item, depth + 1)
        return is_new
