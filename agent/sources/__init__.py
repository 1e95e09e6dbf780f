"""Where runs come from: an export, a live project or a dataset."""

from datetime import datetime
from pathlib import Path

from ..errors import BadInput
from ..settings import Settings
from ..workspace.api import Api
from ..workspace.connection import connect
from ..workspace.targets import Target, find_target
from .dataset import DatasetSource
from .export import ExportSource
from .project import ProjectSource
from .source import Source

__all__ = ["Source", "open_source", "require_one_source", "source_of"]


def open_source(
    settings: Settings,
    project: str | None = None,
    traces: str | Path | None = None,
    dataset: str | None = None,
    *,
    until: datetime | None = None,
) -> Source:
    """With none named, the project in the settings. `until` lets a project be read again as it was then."""
    require_one_source(project, traces, dataset)
    if traces:
        return ExportSource(settings.folder / Path(traces).expanduser())
    name = dataset or project or settings.project
    if not name:
        raise BadInput("Say which traces to read: --project NAME, or --traces PATH for an export.")
    api = connect(settings)
    return source_of(api, find_target(api, "dataset" if dataset else "project", name), until=until)


def source_of(
    api: Api, target: Target, matching: str | None = None, until: datetime | None = None
) -> ProjectSource | DatasetSource:
    """The runs that a rule on this target would score, if its filter is `matching`."""
    if target.kind == "dataset":
        return DatasetSource(api, target)
    return ProjectSource(api, target, matching, until)


def require_one_source(project: object, traces: object, dataset: object) -> None:
    if sum(map(bool, (project, traces, dataset))) > 1:
        raise BadInput("Give one of --project, --traces and --dataset, not two of them.")
