"""Which runs a backtest gets."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

from ..evaluators.remark import Remark
from ..traces.exports import Export
from ..traces.reading.places import Place
from ..traces.reading.reader import Reader
from ..traces.records import Run

RUNS_TO_FIND_ROLES = 100
RUNS_SEARCHED = 5


@dataclass
class Selection:
    runs: Iterable[Run]
    """Can be iterated more than once."""
    population: Collection[str] | None = None
    """The ids that represent the project, if not all do."""
    beyond_limit: Collection[str] = ()
    """Labelled runs that exist, but were not chosen."""
    unfinished: Collection[str] = ()
    """Left out. Complete only once `runs` has been read."""
    notes: list[Remark] = field(default_factory=list)
    """What the source has to say about these runs."""
    has_real_outputs: bool = True
    """False for a dataset with no experiment, where each reference stands in for the output."""
    is_parsed: bool = False
    """Each run is just as it was parsed, and was not put together here."""
    whole_export: Export | None = None
    """Set if the runs are all its finished ones, which can then be read in cheaper ways."""
    settled_reader: Reader | None = None
    evaluator_text: str = ""
    """Where a run has several fields that could be the answer, the one that this names is meant."""

    @cached_property
    def reader(self) -> Reader:
        if self.settled_reader:
            return self.settled_reader
        reader = Reader(list(islice(self.runs, RUNS_TO_FIND_ROLES)))
        rivals = [place for reading in reader.readings[:RUNS_SEARCHED] for place in reading.candidates("answer")]
        named = next((place for place in [*reader.places("answer"), *rivals] if self._is_named(place)), None)
        return reader if named is None or named in reader.places("answer") else Reader(reader.runs, named.path)

    def _is_named(self, place: Place) -> bool:
        keys = [re.escape(step) for step in place.steps[1:] if isinstance(step, str)]
        return bool(keys) and all(re.search(rf"""["'.]{key}\b""", self.evaluator_text) for key in keys)

    def having(self, run_ids: Set[str]) -> Iterator[Run]:
        """The runs with these ids. It reads no further than the last of them."""
        if self.whole_export:
            return iter(FinishedRuns(self.whole_export.roots_among(run_ids)))
        return islice((run for run in self.runs if run["id"] in run_ids), len(run_ids))

    def runs_for_code(self) -> Iterable[Run]:
        """Code is given no child runs, so only the first runs come with theirs, to give advice from."""
        if not self.whole_export:
            return self.runs
        export = self.whole_export
        positions = range(len(export))
        first = export.pick(positions[:RUNS_TO_FIND_ROLES])
        finished = FinishedRuns(chain(first, export.pick(positions[RUNS_TO_FIND_ROLES:], with_children=False)))
        self.unfinished = finished.unfinished
        return finished

    def with_children(self, runs: Sequence[Run]) -> list[Run]:
        """Some of `runs_for_code`, whole."""
        lacking = {run["id"] for run in runs if run.get("children_unread")}
        whole = {run["id"]: run for run in self.having(lacking)} if lacking and self.whole_export else {}
        return [whole.get(run["id"], run) for run in runs]

    @cached_property
    def is_empty(self) -> bool:
        return next(iter(self.runs), None) is None


class FinishedRuns:
    """LangSmith never gives an evaluator a run that is still going. Those passed over so far are in `unfinished`."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._runs = runs
        self.unfinished: set[str] = set()

    def __iter__(self) -> Iterator[Run]:
        for run in self._runs:
            if run.get("pending"):
                self.unfinished.add(run["id"])
            else:
                yield run


def select(
    runs: Iterable[Run], limit: int | None, labelled: Collection[str] = (), *, may_exceed: bool = False
) -> Selection:
    """The first `limit` runs, or all. Labelled runs from further on take the place of unlabelled ones, or are added."""
    finished = FinishedRuns(runs)
    selection = Selection(finished) if limit is None else _first(finished, limit, labelled, may_exceed)
    selection.unfinished = finished.unfinished
    return selection


def _first(runs: Iterable[Run], limit: int, labelled: Collection[str], may_exceed: bool) -> Selection:
    rest = iter(runs)
    head = list(islice(rest, limit))
    further = [run for run in rest if run["id"] in labelled] if labelled else []
    if may_exceed or not further:
        return Selection(head + further, population={run["id"] for run in head})
    ranked = sorted(head + further, key=lambda run: run["id"] not in labelled)
    # Runs chosen for their labels say nothing of how common each verdict is.
    population = None if ranked[:limit] == head else ()
    return Selection(ranked[:limit], population, beyond_limit={run["id"] for run in ranked[limit:]})
