"""The Python API. Each function has an async twin; both work inside a notebook's event loop."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

from .backtest.allowance import Allowance, AllowanceReached
from .backtest.cost import ASK_ABOVE_USD
from .backtest.engine import Backtest
from .backtest.given_labels import GivenLabels
from .backtest.results import Report
from .backtest.setup import set_up_file
from .common.arguments import checked
from .conversation import Conversation, Turn
from .discovery.discoverer import USUAL_RUNS, Discoverer
from .discovery.findings import Discovery
from .errors import BadInput, EvalsmithError, EvaluatorFault, InfrastructureError
from .evaluators.adapt.python.carrying import carried
from .evaluators.scales import Better
from .exploring.explorer import Explorer
from .exploring.records import RUNS_FOR_A_PROGRAM, Matches
from .graph import build_graph
from .monitoring.records import ProjectReport
from .monitoring.reporting import DEFAULT_DAYS, report_on
from .settings import Settings
from .sources import open_source
from .sources.given import Traces, temporary_export
from .steps.questions import Question
from .traces.records import Inspection
from .traces.transcript import Passage, transcript_of
from .workspace.connection import connect

__all__ = [
    "BadInput", "Conversation", "Discovery", "EvalsmithError", "EvaluatorFault", "InfrastructureError", "Inspection",
    "Matches", "Passage", "ProjectReport", "Question", "Report", "Settings", "Turn", "abacktest", "adiscover",
    "ainspect", "areport", "aruns", "atranscript", "backtest", "build_graph", "discover", "inspect", "report", "runs",
    "transcript",
]  # fmt: skip


@checked
def inspect(
    project: str | None = None,
    *,
    traces: Traces | None = None,
    dataset: str | None = None,
    settings: Settings | None = None,
) -> Inspection:
    """What a project's traces, an export's or a dataset's examples hold."""
    with temporary_export(traces) as export:
        return open_source(settings or Settings.load(), project, export, dataset).inspect()[0]


@checked
def runs(
    project: str | None = None,
    *,
    traces: Traces | None = None,
    dataset: str | None = None,
    search: str | None = None,
    tool: str | None = None,
    finding: str | None = None,
    filter: str | None = None,
    limit: int | None = RUNS_FOR_A_PROGRAM,
    settings: Settings | None = None,
) -> Matches:
    """The runs that meet every condition given, masked. `matched` counts those beyond the limit too."""
    if limit is not None and limit < 0:
        raise BadInput("The limit cannot be below 0.")
    with temporary_export(traces) as export:
        explorer = _explorer(settings, project, export, dataset)
        found = explorer.search(
            text=search or "", tool=tool or "", finding=finding or "", matching=filter or "", keep=slice(0, limit)
        )
        return Matches.of(found, explorer.source.window)


@checked
def transcript(
    run_id: str | UUID,
    project: str | None = None,
    *,
    traces: Traces | None = None,
    dataset: str | None = None,
    settings: Settings | None = None,
) -> list[Passage]:
    """One run from top to bottom, whole and masked."""
    with temporary_export(traces) as export:
        return transcript_of(_explorer(settings, project, export, dataset).open(str(run_id)))


@checked
def discover(
    project: str | None = None,
    *,
    traces: Traces | None = None,
    limit: int = USUAL_RUNS,
    more: bool = False,
    max_usd: float = ASK_ABOVE_USD,
    settings: Settings | None = None,
) -> Discovery:
    """The application's own failure modes. The model is sent the runs that it reads, masked."""
    settings = settings or Settings.load()
    if not settings.has_model:
        raise BadInput("Reading runs needs a model: set OPENAI_API_KEY.")
    with temporary_export(traces) as export:
        discoverer = Discoverer(settings, open_source(settings, project, export), Allowance(max_usd))
        run_ids = discoverer.draw(limit, more=more)
        if not discoverer.allowance.covers(quote := discoverer.quote(run_ids)):
            raise BadInput(f"{quote.text} Raise max_usd, or lower limit.")
        return discoverer.read(run_ids)


@checked
def backtest(
    file: str | Path | Callable[..., Any],
    project: str | None = None,
    *,
    traces: Traces | None = None,
    dataset: str | None = None,
    function: str | None = None,
    labels: GivenLabels | None = None,
    pass_at: float | None = None,
    better: Better | None = None,
    failing: Sequence[str] | None = None,
    filter: str | None = None,
    limit: int | None = None,
    max_usd: float = ASK_ABOVE_USD,
    settings: Settings | None = None,
) -> Report:
    """The report has a `verdict`; its `raise_for_verdict` raises EvaluatorFault. A judge stops at `max_usd`.

    `file` is an evaluator's file, a ready-made evaluator's name, or a Python function.
    """
    if callable(file) and function:
        raise BadInput("`function` chooses among the functions of a file. Leave it out when you pass the function.")
    evaluator = carried(file) if callable(file) else file
    with temporary_export(traces) as export:
        prepared = set_up_file(
            settings or Settings.load(),
            evaluator,
            project=project,
            traces=export,
            dataset=dataset,
            function=function,
            labels=labels,
            pass_at=pass_at,
            better=better,
            failing=failing,
            filter=filter,
            limit=limit,
        )
        return _run_within(prepared, max_usd)


@checked
def report(project: str | None = None, *, days: int = DEFAULT_DAYS, settings: Settings | None = None) -> ProjectReport:
    """What the project's live evaluators found.

    An evaluator's `change` is set if its failures have risen, and its `outage` if it has stopped giving scores.
    """
    settings = settings or Settings.load()
    return report_on(settings, connect(settings), open_source(settings, project).target, days=days)


async def areport(project: str | None = None, **options: Any) -> ProjectReport:
    return await asyncio.to_thread(report, project, **options)


async def ainspect(project: str | None = None, **options: Any) -> Inspection:
    return await asyncio.to_thread(inspect, project, **options)


async def aruns(project: str | None = None, **options: Any) -> Matches:
    return await asyncio.to_thread(runs, project, **options)


async def atranscript(run_id: str | UUID, project: str | None = None, **options: Any) -> list[Passage]:
    return await asyncio.to_thread(transcript, run_id, project, **options)


async def adiscover(project: str | None = None, **options: Any) -> Discovery:
    return await asyncio.to_thread(discover, project, **options)


async def abacktest(file: str | Path | Callable[..., Any], project: str | None = None, **options: Any) -> Report:
    return await asyncio.to_thread(backtest, file, project, **options)


def _explorer(
    settings: Settings | None, project: str | None, traces: str | Path | None, dataset: str | None
) -> Explorer:
    settings = settings or Settings.load()
    return Explorer(settings, open_source(settings, project, traces, dataset), is_owner=True)


def _run_within(prepared: Backtest, max_usd: float) -> Report:
    allowance = prepared.tester.allowance
    allowance.limit = max_usd
    if not allowance.covers(quote := prepared.quote()):
        raise BadInput(f"{quote.text} That is above the ${max_usd:g} allowed, so no call was made. Use a lower limit.")
    try:
        return prepared.run()
    except AllowanceReached as reached:
        raise AllowanceReached(f"{reached} {prepared.quote().text} Use a lower limit, or allow more.") from None
