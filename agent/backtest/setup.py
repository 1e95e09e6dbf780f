"""Sets up the backtest of an evaluator file, for the command line, the IDE server and Python alike."""

import math
from pathlib import Path

from ..errors import BadInput
from ..evaluators import files
from ..evaluators.remark import Remark
from ..settings import Settings
from ..sources import DatasetSource, ExportSource, connect, open_source
from ..workspace.definitions import define
from .engine import Backtest
from .labels import Labels, read_labels, stored_labels


def backtest_of(
    settings: Settings,
    file: str | Path,
    *,
    project: str | None = None,
    traces: str | Path | None = None,
    dataset: str | None = None,
    function: str | None = None,
    labels: str | Path | None = None,
    pass_at: float | None = None,
    limit: int | None = None,
) -> Backtest:
    """Without `labels`, those of earlier labelling rounds count."""
    if dataset and (project or traces):
        raise BadInput("Give one of --project, --traces and --dataset.")
    if limit is not None and limit < 1:
        raise BadInput("The limit must be at least 1.")
    if pass_at is not None and not math.isfinite(pass_at):
        raise BadInput("The score that passes must be a finite number.")
    evaluator, warnings = files.load(settings.folder / file, function=function, for_dataset=bool(dataset))
    evaluator.pass_at = evaluator.pass_at if pass_at is None else pass_at
    given = read_labels(settings.folder / labels) if labels else Labels(stored_labels(settings.folder, evaluator.name))
    if labels and not (given.by_run or given.contradictory):
        raise BadInput(f"{labels} holds no labels. Fill its label column with pass or fail.")
    given.from_any_source = not labels
    source = DatasetSource(settings, dataset) if dataset else open_source(settings, project, traces)
    selection = source.select(evaluator.kind, limit, given.by_run)
    if isinstance(source, ExportSource) and len(source.roots()):
        warnings += [Remark(kind="export", message=note) for note in source.roots().notes]
    is_hosted_judge = evaluator.kind == "judge" and not isinstance(source, ExportSource)
    hosted_model = define(connect(settings), settings, evaluator).model_name if is_hosted_judge else None
    return Backtest(settings, evaluator, selection, given, bool(dataset), hosted_model, warnings)
