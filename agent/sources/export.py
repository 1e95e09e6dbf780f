"""Runs from a file or folder of exported traces."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ..common import progress
from ..evaluators.catalogue.counting import count_beyond_the_sample
from ..evaluators.catalogue.scanning import inspect_runs
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, THREAD, Unit
from ..traces.exports import Export
from ..traces.filter import check_recorded
from ..traces.inspection import readers_of, readers_of_batch
from ..traces.pace import DAY, WEEK, Week, daily_pace, sittings
from ..traces.reading.reader import Reader
from ..traces.records import Inspection, Run
from ..traces.run import moment, thread_of
from ..traces.sample import SAMPLE_SIZE, in_batches, positions_drawn
from ..traces.thread import conversation_of
from ..workspace.runs import SUCCEEDED
from ..workspace.targets import Target
from .filtered import FilteredRuns, every_run, no_match, trace_filter_notes
from .selection import Selection, select
from .source import Source
from .wholes import assembled, in_order_of, select_wholes


class ExportSource(Source):
    api = None

    def __init__(self, path: Path, project: str | None = None) -> None:
        """`project` is the one that it was exported from, if that is known."""
        self._export, self._project = Export(path), project
        self._filtered: FilteredRuns | None = None
        self._starts_beyond: list[Run] = []
        """The name, start and error of each run that was drawn for the scan, but did not fit."""
        self._held_readers: list[Reader] = []

    @property
    def target(self) -> Target:
        return Target(kind="project", id="", name=self._project or self._export.path.name)

    @property
    def why_empty(self) -> str:
        if self._filtered and next(iter(self._filtered), None) is None:
            return no_match(self._filtered.rule_filter, every_run(self._export), self._filtered.trace_filter)
        return f"{self._export.path} holds no finished runs."

    @property
    def is_log(self) -> bool:
        return self._export.is_log

    def roots(self) -> Iterable[Run]:
        return self._filtered or self._export

    def _roots_alone(self) -> Iterable[Run]:
        return self._filtered or self._export.roots_alone()

    def matching(self, rule_filter: str, trace_filter: str | None = None) -> "ExportSource":
        narrowed = copy.copy(self)
        narrowed._filtered = FilteredRuns(self._export, rule_filter, trace_filter)
        check_recorded(rule_filter, every_run(self._export))
        if trace_filter:
            check_recorded(trace_filter, self._export)
        return narrowed

    def wholes(self, unit: Unit, roots: Sequence[Run]) -> list[Run]:
        conversations = dict.fromkeys(map(conversation_of, roots))
        positions = [self._positions.get(conversation, []) for conversation in conversations]
        return in_order_of(roots, (whole for each in positions for whole in assembled(unit, self._export.pick(each))))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        """Where each thread's turns lie, so that one thread can be read without the others."""
        positions = defaultdict(list)
        for position, root in enumerate(self._export.roots_alone()):
            positions[conversation_of(root)].append(position)
        return positions

    def readers(self) -> Iterable[Reader]:
        if self._filtered:
            return readers_of(self._filtered)
        return self._held_readers or self._read_in_batches()

    def _read_in_batches(self) -> Iterator[Reader]:
        """An export that is small enough to hold is read only once."""
        for batch in in_batches(self._export):
            readers = readers_of_batch(batch)
            if len(batch) == len(self._export):
                self._held_readers = readers
            yield from readers

    def with_children(self, root: Run) -> Run:
        whole = self._export.find(root["id"]) if root.get("children_unread") else None
        return whole or root

    def look_up(self, run_id: str) -> Run | None:
        return self._export.find(run_id)

    def inspect(self) -> tuple[Inspection, list[Run]]:
        progress.report(f"Reading {self._export.path}")
        inspection, sample = inspect_runs(self.roots())
        if not self._filtered and inspection.scanned < min(inspection.root_runs, SAMPLE_SIZE):
            count_beyond_the_sample(inspection, sample, self._drawn_after(len(sample)), self.with_children)
        inspection.skipped_lines = self._export.skipped_lines
        inspection.notes = [*self._export.notes, *inspection.notes]
        return inspection, sample

    def _drawn_after(self, scanned: int) -> Iterator[Run]:
        self._starts_beyond = []
        positions = sorted(positions_drawn(len(self._export))[scanned:])
        for root in self._export.pick(positions, with_children=False):
            self._starts_beyond.append({key: root.get(key) for key in ("name", "start_time", "error")})
            yield root

    def select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        usual = evaluator.usual_runs if evaluator.calls_model else None
        if evaluator.scope is RUN:
            selection = select(self.roots(), limit or usual, labelled)
            if not (self._filtered or limit or usual):
                selection.whole_export = self._export
        else:
            count = limit or evaluator.usual_runs
            selection = select_wholes(evaluator.scope, self._roots_alone(), self.wholes, count, labelled)
        if not selection.is_empty:  # by now the export has been read, and has its notes
            selection.notes += [Remark(kind="export", message=note) for note in self._export.notes]
        if self._filtered:
            selection.notes += trace_filter_notes(self._filtered.trace_filter)
        return selection

    def runs_per_day(self, matching: str, sample: Sequence[Run], unit: Unit = RUN) -> float | None:
        """An export has no live traffic, so its own last week stands in. `sample` is a part of what was scanned."""
        # A sample of the roots shows neither how many turns share a thread, nor how many children a filter picks.
        is_sampled = unit is RUN and not self._filtered
        runs = self._in_full(sample) if is_sampled else self._roots_alone()
        scored = (run for run in runs if run.get("start_time") and not (run.get("error") and SUCCEEDED in matching))
        if unit is RUN:
            starts = [moment(run["start_time"]) for run in scored]
        else:
            turns = (run for run in scored if unit is not THREAD or thread_of(run))
            starts = sittings((conversation_of(run), moment(run["start_time"])) for run in turns)
        if not starts:
            return None
        end = max(starts)
        in_week, in_day = (sum(start > end - span for start in starts) for span in (WEEK, DAY))
        pace = daily_pace(Week(end, min(starts), in_week, in_day, starts))
        return pace * max(len(self._export) / SAMPLE_SIZE, 1) if pace and is_sampled else pace

    def _in_full(self, sample: Sequence[Run]) -> Iterable[Run]:
        """With the runs of the same names that the scan had no room for. A few dozen starts would give a poor pace."""
        names = {run["name"] for run in sample}
        return [*sample, *(run for run in self._starts_beyond if run["name"] in names)]
