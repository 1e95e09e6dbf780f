"""The `experiment` command."""

import logging
import math
from collections.abc import Sequence

from ...backtest.allowance import AllowanceReached
from ...common.display import counted
from ...errors import BadInput, EvaluatorFault, InfrastructureError
from ...experiments.experiment import Experiment
from ...experiments.request import ExperimentRequest
from ...settings import Settings
from ...views.experiments import known_cases_view, summary_view, trial_view
from ...workspace.connection import connect
from ...workspace.experiments import sdk_client
from ..terminal.screen import Screen
from .consent import get_consent, get_consent_again

GATE_EXIT_CODES = {"passed": 0, "failed": EvaluatorFault.exit_code, "incomplete": InfrastructureError.exit_code}


def experiment(screen: Screen, settings: Settings, request: ExperimentRequest, *, yes: bool) -> int:
    connect(settings)  # refuses unusable settings before the SDK's client would fall back on its own
    logging.getLogger("langsmith").setLevel(logging.CRITICAL)  # its tracebacks repeat what the summary says
    with sdk_client(settings) as client:
        with screen.working():
            prepared = Experiment(settings, client, request)
        screen.show(*trial_view(prepared.trial))
        allowance = prepared.allowance
        get_consent(screen, allowance, prepared.quote(with_known_cases=True), yes=yes)
        screen.show(*known_cases_view(prepared.known_cases()))
        # Those calls have measured the judges, and an experiment cannot be paused once it has started.
        if not allowance.covers(corrected := prepared.quote()) or allowance.was_reached:
            get_consent_again(screen, allowance, corrected, "The first calls cost more than was estimated.")
        with screen.working():
            finished = prepared.run()
    with screen.working():
        summary, gate = prepared.conclude(finished)
    screen.show(*summary_view(summary))
    if allowance.was_reached:
        raise AllowanceReached(
            f"{allowance.stopped(settings.model)} Some examples of {summary.experiment} are unscored. "
            f"{prepared.quote().text} To allow that, run the command again with --yes."
        )
    screen.say(f"{summary.experiment} ran {counted(summary.examples, 'example')}: {summary.url}", "good")
    report = summary.model_dump(mode="json") | {"mismatches": prepared.trial.mismatches}
    if gate:
        from ...views.gate import gate_view

        screen.show(*gate_view(gate))
        report["gate"] = gate.model_dump(mode="json")
    screen.report(report)
    if gate and gate.status != "passed":
        return GATE_EXIT_CODES[gate.status]
    is_broken = any(each.crashes and not each.scored for each in summary.scores if not each.hosted)
    return EvaluatorFault.exit_code if is_broken else 0


def minimums_in(options: Sequence[str]) -> dict[str, float]:
    """Each is KEY=X."""
    minimums: dict[str, float] = {}
    for option in options:
        key, _, text = option.rpartition("=")
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not key or not math.isfinite(number):
            raise BadInput(f"--min takes an evaluator's name and a number, as in correct=0.8, and not {option!r}.")
        if key in minimums:
            raise BadInput(f"--min is given twice for {key}. Keep one.")
        minimums[key] = number
    return minimums
