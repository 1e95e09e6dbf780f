"""The `experiment` command."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ...backtest.cost import ASK_ABOVE_USD, dollars
from ...common.display import Text, counted
from ...errors import EvaluatorFault
from ...experiments.experiment import Experiment
from ...settings import Settings
from ...views.experiments import known_cases_view, summary_view, trial_view
from ...workspace.connection import connect
from ...workspace.experiments import sdk_client
from ..terminal.screen import Screen


def experiment(
    screen: Screen,
    settings: Settings,
    spec: str,
    dataset: str,
    *,
    files: Sequence[Path],
    matches: Sequence[str],
    prefix: str | None,
    concurrency: int,
    yes: bool,
) -> int:
    connect(settings)  # refuses unusable settings before the SDK's client would fall back on its own
    logging.getLogger("langsmith").setLevel(logging.CRITICAL)  # its tracebacks repeat what the summary says
    with sdk_client(settings) as client:
        with screen.working():
            prepared = Experiment(settings, client, spec, dataset, files, matches)
        screen.show(*trial_view(prepared.trial))
        if usd := prepared.judge_usd():
            screen.show(Text(text=f"The judges will cost {dollars(usd)}, estimated."))
        if usd > ASK_ABOVE_USD and not screen.confirm("Run them?", yes=yes):
            raise KeyboardInterrupt
        screen.show(*known_cases_view(prepared.known_cases()))
        with screen.working():
            summary = prepared.run(prefix, concurrency)
    screen.show(*summary_view(summary))
    screen.say(f"{summary.experiment} ran {counted(summary.examples, 'example')}: {summary.url}", "good")
    screen.report(summary.model_dump(mode="json") | {"mismatches": prepared.trial.mismatches})
    return EvaluatorFault.exit_code if any(each.crashes and not each.scored for each in summary.scores) else 0
