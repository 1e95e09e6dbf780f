"""Sets up a backtest, by whatever route it is started."""

import math
from collections.abc import Sequence
from pathlib import Path

from ..errors import BadInput
from ..evaluators import files
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..settings import Settings
from ..sources import Source, open_source
from ..workspace.definitions import Definition, define
from .engine import Backtest
from .labels import Labels, read_labels, stored_labels


def set_up(
    settings: Settings,
    evaluator: Evaluator,
    source: Source,
    *,
    definition: Definition | None = None,
    labels: Labels | None = None,
    limit: int | None = None,
    warnings: Sequence[Remark] = (),
) -> Backtest:
    """`definition` is what LangSmith would hold. Without `labels`, those of earlier labelling rounds count."""
    labels = labels or Labels(stored_labels(settings.folder, evaluator.name), from_any_source=True)
    selection = source.select(evaluator, limit, labels.by_run)
    hosted_model = definition.model_name if definition else None
    return Backtest(settings, evaluator, selection, labels, source.target.kind == "dataset", hosted_model, warnings)


def set_up_file(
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
    """From the options that the command line, the IDE server and Python share."""
    if limit is not None and limit < 1:
        raise BadInput("The limit must be at least 1.")
    if pass_at is not None and not math.isfinite(pass_at):
        raise BadInput("The score that passes must be a finite number.")
    evaluator, warnings = files.load(settings.folder / file, function=function, for_dataset=bool(dataset))
    if pass_at is not None:
        evaluator.pass_at = pass_at
    given = read_labels(settings.folder / labels) if labels else None
    if given and not (given.by_run or given.contradictory):
        raise BadInput(f"{labels} holds no labels. Fill its label column with pass or fail.")
    source = open_source(settings, project, traces, dataset)
    definition = define(source.api, settings, evaluator) if source.api else None
    test = set_up(settings, evaluator, source, definition=definition, labels=given, limit=limit, warnings=warnings)
    if test.selection.is_empty:
        raise BadInput(source.why_empty)
    return test
