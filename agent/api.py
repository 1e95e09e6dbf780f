"""The Python API. Each function has an async twin; both work inside a notebook's event loop."""

import asyncio
from pathlib import Path
from typing import Any

from .backtest.allowance import AllowanceReached
from .backtest.cost import ASK_ABOVE_USD
from .backtest.results import Report
from .backtest.setup import set_up_file
from .conversation import Conversation, Turn
from .errors import BadInput, EvalsmithError, EvaluatorFault, InfrastructureError
from .graph import build_graph
from .settings import Settings
from .sources import open_source
from .steps.questions import Question
from .traces.records import Inspection

__all__ = [
    "BadInput", "Conversation", "EvalsmithError", "EvaluatorFault", "InfrastructureError", "Inspection", "Question",
    "Report", "Settings", "Turn", "abacktest", "ainspect", "backtest", "build_graph", "inspect",
]  # fmt: skip


def inspect(
    project: str | None = None, *, traces: str | Path | None = None, settings: Settings | None = None
) -> Inspection:
    """What a project's traces, or an export's, hold."""
    return open_source(settings or Settings.load(), project, traces).inspect()[0]


def backtest(
    file: str | Path,
    project: str | None = None,
    *,
    traces: str | Path | None = None,
    dataset: str | None = None,
    function: str | None = None,
    labels: str | Path | None = None,
    pass_at: float | None = None,
    limit: int | None = None,
    max_usd: float = ASK_ABOVE_USD,
    settings: Settings | None = None,
) -> Report:
    """The report has a `verdict`; its `raise_for_verdict` raises EvaluatorFault. A judge stops at `max_usd`."""
    prepared = set_up_file(
        settings or Settings.load(),
        file,
        project=project,
        traces=traces,
        dataset=dataset,
        function=function,
        labels=labels,
        pass_at=pass_at,
        limit=limit,
    )
    allowance = prepared.tester.allowance
    allowance.limit = max_usd
    if not allowance.covers(quote := prepared.quote()):
        raise BadInput(f"{quote.text} That is above the ${max_usd:g} allowed, so no call was made. Use a lower limit.")
    try:
        return prepared.run()
    except AllowanceReached as reached:
        raise AllowanceReached(f"{reached} {prepared.quote().text} Use a lower limit, or allow more.") from None


async def ainspect(project: str | None = None, **options: Any) -> Inspection:
    return await asyncio.to_thread(inspect, project, **options)


async def abacktest(file: str | Path, project: str | None = None, **options: Any) -> Report:
    return await asyncio.to_thread(backtest, file, project, **options)
