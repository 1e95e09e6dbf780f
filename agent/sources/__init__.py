"""Where runs come from: a live project, a dataset, or an export."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path

from ..common import progress
from ..errors import BadInput
from ..settings import Settings
from ..traces.exports import Export
from ..traces.inspection import inspect_runs, needs_children
from ..traces.records import Inspection, Run
from ..workspace.api import Api
from ..workspace.datasets import dataset_runs
from ..workspace.runs import LONGEST_WINDOW_DAYS, add_children, recent_runs, runs_by_id
from ..workspace.targets import Target, find_target
from .selection import CODE_RUNS, JUDGE_RUNS, Selection, select, usual_limit

INSPECTED_RUNS = 1000

connect = cache(Api)


@dataclass(frozen=True)
class ExportSource:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    def roots(self) -> Export:
        return self._export

    @cached_property
    def _export(self) -> Export:
        return Export(self.path)

    def inspect(self) -> tuple[Inspection, list[Run]]:
        progress.report(f"Reading {self.path}")
        export = self.roots()
        inspection, sample = inspect_runs(export)
        inspection.skipped_lines = export.skipped_lines
        inspection.notes = [*export.notes, *inspection.notes]
        return inspection, sample

    def select(self, kind: str, limit: int | None, labelled: Collection[str]) -> Selection:
        if kind == "code" and limit is None:
            return Selection(self.roots())
        return select(self.roots(), limit or JUDGE_RUNS, labelled)


@dataclass(frozen=True)
class ProjectSource:
    settings: Settings
    name: str
    until: datetime | None = None

    @cached_property
    def project(self) -> Target:
        return find_target(connect(self.settings), "project", self.name)

    def roots(self) -> list[Run]:
        return self._with_children

    def inspect(self) -> tuple[Inspection, list[Run]]:
        return inspect_runs(self.roots())

    def select(self, kind: str, limit: int | None, labelled: Collection[str]) -> Selection:
        count = limit or usual_limit(kind)
        recent = self._recent(count)
        older = sorted(set(labelled) - {run["id"] for run in recent})
        runs = recent + runs_by_id(connect(self.settings), self.project, older)
        return select(runs, count, labelled, may_exceed=kind == "code" and limit is None)

    @cached_property
    def _with_children(self) -> list[Run]:
        roots = self._recent(INSPECTED_RUNS)
        return add_children(connect(self.settings), self.project, roots) if needs_children(roots) else roots

    def _recent(self, limit: int) -> list[Run]:
        roots = recent_runs(connect(self.settings), self.project, limit, until=self.until)
        if not roots:
            raise BadInput(
                f"The project {self.name!r} has no finished traces from the last {LONGEST_WINDOW_DAYS} days. "
                "Run your application with tracing on, or choose another project."
            )
        return roots


@dataclass(frozen=True)
class DatasetSource:
    settings: Settings
    name: str

    def select(self, kind: str, limit: int | None, labelled: Collection[str]) -> Selection:
        api = connect(self.settings)
        runs, _ = dataset_runs(api, find_target(api, "dataset", self.name), limit or CODE_RUNS)
        return select(runs, limit or usual_limit(kind), labelled)


def open_source(settings: Settings, project: str | None, traces: str | Path | None) -> ExportSource | ProjectSource:
    if project and traces:
        raise BadInput("Give either --project or --traces, not both.")
    if traces:
        return ExportSource(settings.folder / Path(traces).expanduser())
    if name := project or settings.project:
        return ProjectSource(settings, name)
    raise BadInput("Say which traces to read: --project NAME, or --traces PATH for an export.")
