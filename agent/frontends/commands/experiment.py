"""The `experiment` command."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ...backtest.allowance import AllowanceReached
from ...common.display import counted
from ...errors import EvaluatorFault
from ...experiments.experiment import Experiment
from ...settings import Settings
from ...views.experiments import known_cases_view, summary_view, trial_view
from ...workspace.connection import connect
from ...workspace.experiments import sdk_client
from ..terminal.screen import Screen
from .consent import get_consent, get_consent_again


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
        allowance = prepared.allowance
        get_consent(screen, allowance, prepared.quote(with_known_cases=True), yes=yes)
        screen.show(*known_cases_view(prepared.known_cases()))
        # Those calls have measured the judges, and an experiment cannot be paused once it has started.
        if not allowance.covers(corrected := prepared.quote()) or allowance.was_reached:
            get_consent_again(screen, allowance, corrected, "The first calls cost more than was estimated.")
        with screen.working():
            summary = prepared.run(prefix, concurrency)
    screen.show(*summary_view(summary))
    if allowance.was_reached:
        raise AllowanceReached(
            f"{allowance.stopped(settings.model)} Some examples of {summary.experiment} are unscored. "
            f"{prepared.quote().text} To allow that, run the command again with --yes."
        )
    screen.say(f"{summary.experiment} ran {counted(summary.examples, 'example')}: {summary.url}", "good")
    screen.report(summary.model_dump(mode="json") | {"mismatches": prepared.trial.mismatches})
    return EvaluatorFault.exit_code if any(each.crashes and not each.scored for each in summary.scores) else 0
