"""Sets up a backtest, by whatever route it is started."""

import math
from collections.abc import Sequence
from pathlib import Path

from ..errors import BadInput
from ..evaluators import files
from ..evaluators.cases import Case, cases_beside
from ..evaluators.remark import Remark
from ..evaluators.shutdowns import ends_soon, shutdown_date
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN
from ..settings import Settings
from ..sources import Source, open_source
from ..sources.labelled import with_every_label
from ..sources.nothing import NoRuns
from ..sources.wholes import refuse_on_a_dataset
from ..traces.masking import preview
from ..traces.reading.reader import Reader
from ..traces.records import Run
from ..workspace.definitions import Definition, define
from .child_advice import may_need_children
from .choices import fitted, is_catalogue_name, listing_of, narrowed, own_filter
from .engine import Backtest
from .hosted_labels import gather
from .label_store import LabelStore, sheet_beside
from .labels import Labels, read_given_labels

TRACES_FOR_ADVICE = 3


def set_up(
    settings: Settings,
    evaluator: Evaluator,
    source: Source,
    *,
    file: Path | None = None,
    function: str | None = None,
    original: Path | None = None,
    cases: Sequence[Case] | None = None,
    definition: Definition | None = None,
    live: Definition | None = None,
    labels: Labels | None = None,
    limit: int | None = None,
    warnings: Sequence[Remark] = (),
    live_name: str | None = None,
    collects_labels: bool = True,
) -> Backtest:
    """`definition` is what LangSmith would hold, and `live` what it holds now.

    Unless they are given, the cases are those beside `file`, and the labels are those stored, those beside `file`
    and those beside the `original` that it was copied from. Those given in LangSmith are stored first, from the
    feedback under the evaluator's name or its `live_name`.
    """
    if source.target.kind == "dataset":
        refuse_on_a_dataset(evaluator.scope)
    if cases is None:
        cases = cases_beside(file, function) if file else []
    sheets = [sheet_beside(path, function) for path in (file, original) if path]
    if labels is None:
        store = LabelStore(settings.folder, evaluator, sheets)
        if collects_labels and source.api:
            warnings = [*warnings, *gather(source.api, source.target, evaluator, store, live_name).remarks]
        labels = store.read()
    if evaluator.calls_model and labels.given and limit is None:
        selection = with_every_label(source, evaluator, labels.given)
    else:
        selection = source.select(evaluator, limit, labels.given)
    if source.api and source.target.kind == "project" and evaluator.scope is RUN:
        selection.runs = _with_some_children(evaluator, source, list(selection.runs))
    selection.evaluator_text = evaluator.file_text
    if definition and ends_soon(definition.model):
        message = f"Its model {definition.model_name} is shut down on {shutdown_date(definition.model)}."
        warnings = [*warnings, Remark(kind="model_retiring", message=message, fix="Its scores stop then.")]
    hosted_model = definition.model_name if definition else None
    if selection.is_empty and cases:
        selection.settled_reader = Reader([case.as_run("case") for case in cases])
    for_dataset = source.target.kind == "dataset"
    return Backtest(settings, evaluator, selection, labels, for_dataset, hosted_model, warnings, cases, live, sheets)


def _with_some_children(evaluator: Evaluator, source: Source, runs: list[Run]) -> list[Run]:
    """A project's runs come without their children, which only advice needs."""
    if not may_need_children(evaluator, runs):
        return runs
    return [source.with_children(run) for run in runs[:TRACES_FOR_ADVICE]] + runs[TRACES_FOR_ADVICE:]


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
    filter: str | None = None,
    better: str | None = None,
    failing: Sequence[str] | None = None,
) -> Backtest:
    """From the options that the command line, the IDE server and Python share. `file` may be a catalogue name."""
    if limit is not None and limit < 1:
        raise BadInput("The limit must be at least 1.")
    if pass_at is not None and not math.isfinite(pass_at):
        raise BadInput("The score that passes must be a finite number.")
    path = settings.folder / file
    cases = cases_beside(path, function)
    is_named = bool(project or traces or dataset or settings.project)
    for_dataset = bool(dataset) if is_named else any(case.reference_outputs for case in cases)
    if is_catalogue_name(file, path):
        source = open_source(settings, project, traces, dataset)
        evaluator, warnings = fitted(str(file), source, filter), list[Remark]()
    else:
        evaluator, warnings = files.load(path, function=function, for_dataset=for_dataset)
        source = open_source(settings, project, traces, dataset) if is_named or not cases else NoRuns(for_dataset)
    listed = listing_of(path, function, source.target)
    if listed:
        evaluator = evaluator.with_grading(pass_at=listed.pass_at, better=listed.better, failing=listed.failing)
    evaluator = evaluator.with_grading(pass_at=pass_at, better=better, failing=failing or None)
    is_filter_given = bool(filter)
    listed_filter = own_filter(listed, evaluator) if is_named and not for_dataset else None
    if listed_filter and not filter:
        filter = listed_filter
        warnings.append(Remark(kind="filter", message=f"Its filter in rules.yaml chose the runs: {filter}."))
    source = narrowed(source, filter, evaluator.scope, calls_model=evaluator.calls_model, listed=listed)
    given = read_given_labels(settings.folder / labels) if labels else None
    definition = define(source.api, settings, evaluator) if source.api else None
    test = set_up(
        settings,
        evaluator,
        source,
        file=path,
        function=function,
        definition=definition,
        labels=given,
        limit=limit,
        warnings=warnings,
        live_name=listed.name if listed else None,
    )
    if test.selection.is_empty and (is_filter_given or not cases):
        raise BadInput(source.why_empty)
    if given and given.given and not any(run["id"] in given.given for run in test.selection.runs):
        example = preview(next(iter(given.given)), 60)
        raise BadInput(
            f"No label in {labels} is of one of these runs; its first run id is {example!r}. "
            "Check its run_id column, and name the project or export that the labels are from."
        )
    return test
