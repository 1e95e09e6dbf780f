"""The few runs that are kept, out of all that are scored, for the closer checks."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import batched, chain
from typing import Any, NamedTuple

from ...traces.records import Run
from ..results import Result

FIRST_RUNS = 20
MAX_SAMPLE = 80
MAX_DEPTH = 8
ROOTS = ("inputs", "outputs", "reference_outputs", "feedback_stats")
_CONTAINERS = {dict, list}
_ANY_INDEX = object()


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


class Sampler:
    """Keeps the first runs of a stream, and each that is the first to have a field which the evaluator's text names."""

    def __init__(self, source: str) -> None:
        self._kept: dict[int, Run] = {}
        """By place in the stream."""
        self._was_ordinary: list[bool] = []
        self._is_named = lru_cache(4096)(lambda key: str(key) in source)
        self._traits_seen: set[object] = set()

    def passing(self, runs: Iterable[Run]) -> Iterator[Run]:
        for batch in batched(runs, FIRST_RUNS):
            if not self._kept:
                self._kept, self._traits_seen = dict(enumerate(batch)), self._traits_of(batch)
            elif len(self._kept) < MAX_SAMPLE:
                self._keep_the_novel(batch, len(self._was_ordinary))
            self._was_ordinary += map(is_ordinary, batch)
            yield from batch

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

    def _keep_the_novel(self, runs: Sequence[Run], first_index: int) -> None:
        """Most batches have nothing new, and need not be looked at run by run."""
        if self._traits_of(runs) <= self._traits_seen:
            return
        for index, run in enumerate(runs, first_index):
            traits = self._traits_of([run])
            if len(self._kept) < MAX_SAMPLE and not traits <= self._traits_seen:
                self._kept[index] = run
            self._traits_seen |= traits

    def _traits_of(self, runs: Sequence[Run]) -> set[object]:
        """Whether they ended well, and the types that they have at each place."""
        traits: set[object] = {(is_ordinary(run), bool(run["error"])) for run in runs}
        for root in filter(self._is_named, ROOTS):
            traits.update(self._types_at((root,), [run.get(root) for run in runs]))
        return traits

    def _types_at(self, path: tuple[object, ...], values: list[Any]) -> Iterator[object]:
        """And below it. Taking all the values of one place together is far faster than walking each run."""
        types = set(map(type, values))
        is_in_a_list = path[-1] is _ANY_INDEX
        yield from ((path, kind) for kind in (types & _CONTAINERS if is_in_a_list else types))
        if dict in types and len(path) < MAX_DEPTH:
            dicts = _only(dict, values, types)
            for key in filter(self._is_named, set().union(*dicts)):
                yield from self._types_at((*path, key), [each[key] for each in dicts if key in each])
        if list in types and len(path) < MAX_DEPTH:
            items = list(chain.from_iterable(_only(list, values, types)))
            yield from self._types_at((*path, _ANY_INDEX), items)


def _only(kind: type, values: list[Any], types: set[type]) -> list[Any]:
    return values if len(types) == 1 else [value for value in values if type(value) is kind]
