"""Runs from a file or folder of exported traces."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from ..common import progress
from ..evaluators.catalogue.scanning import inspect_runs
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..traces.exports import Export
from ..traces.inspection import SAMPLE_SIZE, readers_of
from ..traces.pace import DAY, WEEK, Week, daily_pace
from ..traces.reading.reader import Reader
from ..traces.records import Inspection, Run
from ..traces.run import moment
from ..workspace.runs import SUCCEEDED
from ..workspace.targets import Target
from .selection import Selection, select
from .source import Source


class ExportSource(Source):
    api = None

    def __init__(self, path: Path, project: str | None = None) -> None:
        """`project` is the one that it was exported from, if that is known."""
        self._export, self._project = Export(path), project

    @property
    def target(self) -> Target:
        return Target(kind="project", id="", name=self._project or self._export.path.name)

    @property
    def why_empty(self) -> str:
        return f"{self._export.path} holds no finished runs."

    def roots(self) -> Export:
        return self._export

    def readers(self) -> Iterable[Reader]:
        """An export that is small enough to hold is read only once."""
        return self._held_readers if len(self._export) <= SAMPLE_SIZE else readers_of(self._export)

    @cached_property
    def _held_readers(self) -> list[Reader]:
        return list(readers_of(self._export))

    def look_up(self, run_id: str) -> Run | None:
        return self._export.find(run_id)

    def inspect(self) -> tuple[Inspection, list[Run]]:
        progress.report(f"Reading {self._export.path}")
        inspection, sample = inspect_runs(self._export)
        inspection.skipped_lines = self._export.skipped_lines
        inspection.notes = [*self._export.notes, *inspection.notes]
        return inspection, sample

    def select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        usual = evaluator.usual_runs if evaluator.calls_model else None
        selection = select(self._export, limit or usual, labelled)
        if not selection.is_empty:  # by now the export has been read, and has its notes
            selection.notes = [Remark(kind="export", message=note) for note in self._export.notes]
        return selection

    def runs_per_day(self, matching: str, sample: Sequence[Run]) -> float | None:
        """An export has no live traffic, so its own last week stands in. `sample` is a part of what was scanned."""
        scored = [run for run in sample if not (run.get("error") and SUCCEEDED in matching)]
        starts = [moment(run["start_time"]) for run in scored if run.get("start_time")]
        if not starts:
            return None
        end = max(starts)
        in_week, in_day = (sum(start > end - span for start in starts) for span in (WEEK, DAY))
        pace = daily_pace(Week(end, min(starts), in_week, in_day, starts))
        return pace and pace * max(len(self._export) / SAMPLE_SIZE, 1)
