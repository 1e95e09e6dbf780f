"""Sets up a backtest, by whatever route it is started."""

import math
from collections.abc import Sequence
from pathlib import Path

from ..errors import BadInput
from ..evaluators import files
from ..evaluators.adapt.python.carrying import Carried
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
from ..traces.reading.reader import Reader
from ..traces.records import Run
from ..workspace.definitions import Definition, define
from .child_advice import may_need_children
from .choices import fitted, is_catalogue_name, listing_of, narrowed, own_filter
from .engine import Backtest
from .given_labels import GivenLabels, labels_from, require_a_known_run
from .label_store import LabelStore, sheet_beside
from .labels import Labels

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
            from .hosted_labels import gather

            warnings = [*warnings, *gather(source.api, source.target, evaluator, store, live_name).remarks]
        labels = store.read()
    if evaluator.calls_model and labels.given and limit is None:
        selection = with_every_label(source, evaluator, labels.given)
    else:
        selection = source.select(evaluator, limit, labels.given)
    if source.api and source.target.kind == "project" and evaluator.scope is RUN:
        selection.runs = _with_some_children(evaluator, source, list(selection.runs))
    selection.is_parsed = evaluator.scope is RUN and not source.is_log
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
    file: str | Path | Carried,
    *,
    project: str | None = None,
    traces: str | Path | None = None,
    dataset: str | None = None,
    function: str | None = None,
    labels: GivenLabels | None = None,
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
    if isinstance(file, Carried):
        path, function = file.file, file.name
    else:
        path = settings.folder / file
    cases = cases_beside(path, function) if path else []
    is_named = bool(project or traces or dataset or settings.project)
    for_dataset = bool(dataset) if is_named else any(case.reference_outputs for case in cases)
    if not isinstance(file, Carried) and is_catalogue_name(file, settings.folder / file):
        source = open_source(settings, project, traces, dataset)
        evaluator, cases, warnings = fitted(str(file), source, filter)
    else:
        evaluator, warnings = _loaded(file, settings.folder, function, for_dataset=for_dataset)
        source = open_source(settings, project, traces, dataset) if is_named or not cases else NoRuns(for_dataset)
    listed = listing_of(path, function, source.target) if path else None
    if listed:
        evaluator = listed.graded(evaluator)
    evaluator = evaluator.with_grading(pass_at=pass_at, better=better, failing=failing or None)
    is_filter_given = bool(filter)
    listed_filter = own_filter(listed, evaluator) if is_named and not for_dataset else None
    if listed_filter and not filter:
        filter = listed_filter
        warnings.append(Remark(kind="filter", message=f"Its filter in rules.yaml chose the runs: {filter}."))
    source = narrowed(source, filter, evaluator.scope, calls_model=evaluator.calls_model, listed=listed)
    given = labels_from(labels, settings.folder)
    definition = define(source.api, settings, evaluator) if source.api else None
    test = set_up(
        settings,
        evaluator,
        source,
        file=path,
        function=function,
        cases=cases,
        definition=definition,
        labels=given,
        limit=limit,
        warnings=warnings,
        live_name=listed.name if listed else None,
    )
    if test.selection.is_empty and (is_filter_given or not cases):
        raise BadInput(source.why_empty)
    if given:
        require_a_known_run(given, labels, (run["id"] for run in test.selection.runs))
    return test


def _loaded(
    file: str | Path | Carried, folder: Path, function: str | None, *, for_dataset: bool
) -> tuple[Evaluator, list[Remark]]:
    if not isinstance(file, Carried):
        return files.load(folder / file, function=function, for_dataset=for_dataset)
    named_for = file.file or Path(f"{file.name}.py")
    return files.parse(
        file.source, named_for.with_suffix(".py"), name=None, prefix="", function=function, for_dataset=for_dataset
    )
