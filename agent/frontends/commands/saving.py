"""The `save` command."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...backtest.setup import set_up_file
from ...errors import BadInput
from ...evaluators.units import UnitName
from ...manage.examples_plan import ExamplesPlan, failing_runs
from ...manage.inventory import live_evaluator
from ...manage.live_version import LiveVersion
from ...manage.pulling import Inexpressible
from ...manage.references import read_references
from ...monitoring.reporting import recent_failures
from ...settings import Settings
from ...steps.questions import REFERENCE_QUESTION
from ...steps.words import plain
from ...traces.records import Run
from ...views.backtest import remarks_view
from ...views.routing import examples_view, failure_view, saved_text
from ...workspace.api import Api
from ...workspace.connection import connect
from ...workspace.rules import unit_of
from ...workspace.targets import Target
from ..terminal.screen import Screen
from .consent import run_with_consent
from .routing import project_named, write_if_approved

USUAL_LIVE_FAILURES = 100


class WantedFailures(NamedTuple):
    file_or_name: str
    project: str | None
    days: int
    limit: int | None
    function: str | None
    filter: str | None
    pass_at: float | None


class FoundFailures(NamedTuple):
    evaluator_name: str
    unit: UnitName
    run_ids: list[str]


def save(
    screen: Screen,
    settings: Settings,
    wanted: WantedFailures,
    *,
    dataset: str | None,
    sheet: Path | None,
    asks: bool,
    dry_run: bool,
    yes: bool,
) -> int:
    if asks:
        screen.require_terminal("Give --references SHEET instead.")
    api, target = connect(settings), project_named(settings, wanted.project)
    if (settings.folder / wanted.file_or_name).is_file():
        name, unit, run_ids = _backtested(screen, settings, wanted, yes=yes)
    else:
        name, unit, run_ids = _live(screen, api, settings.folder, target, wanted)
    references = read_references(settings.folder / sheet, run_ids) if sheet and run_ids else {}
    if asks:
        unanswered = [run_id for run_id in run_ids if run_id not in references]
        references |= _typed_references(screen, list(failing_runs(api, target, unanswered, unit).values()))
    dataset = f"{name}-failures" if dataset is None else dataset
    with screen.working():
        plan = ExamplesPlan.of(api, target, dataset, run_ids, unit=unit, references=references, dry_run=dry_run)
    if run_ids:
        screen.show(*examples_view(plan))
    if plan.is_needed:
        screen.say("A dataset keeps their inputs, unmasked, after the traces expire.", "quiet")
    else:
        screen.say(saved_text(plan))
    write_if_approved(screen, api, plan, saved_text(plan), yes=yes)
    return 0


def _backtested(screen: Screen, settings: Settings, wanted: WantedFailures, *, yes: bool) -> FoundFailures:
    test = set_up_file(
        settings,
        wanted.file_or_name,
        project=wanted.project,
        function=wanted.function,
        pass_at=wanted.pass_at,
        limit=wanted.limit,
        filter=wanted.filter,
    )
    report = run_with_consent(screen, test, yes=yes)
    report.raise_for_verdict()
    if report.count("scored") and not report.count("pass", "fail"):
        raise BadInput(f"{report.name} has no pass or fail. Give --pass-at, or list its `failing` categories.")
    labels = test.labels.by_run
    return FoundFailures(report.name, report.unit, [each for each in report.flagged_ids if labels.get(each) != "pass"])


def _live(screen: Screen, api: Api, root: Path, target: Target, wanted: WantedFailures) -> FoundFailures:
    name, limit = wanted.file_or_name, wanted.limit or USUAL_LIVE_FAILURES
    if wanted.function or wanted.filter or wanted.pass_at is not None:
        raise BadInput(f"--function, --filter and --pass-at are for a file, and there is no file {name}.")
    with screen.working():
        try:
            hosted, rule = live_evaluator(api, target, name)
        except BadInput as error:
            raise BadInput(f"There is no file {name}. {error}") from None
        failures = recent_failures(api, target, rule["display_name"], days=wanted.days, limit=limit)
    if len(failures) == limit:
        screen.say(f"These are its {limit} newest failures. For more, raise --limit.", "quiet")
    excused = {each.run_id for each in failures if each.is_corrected}
    with suppress(Inexpressible):  # no label can have been kept for it
        version = LiveVersion.of(api, root, target, hosted, [each.run_id for each in failures])
        screen.show(*remarks_view([], version.remarks))
        excused |= version.false_alarms
    return FoundFailures(name, unit_of(rule).name, [each.run_id for each in failures if each.run_id not in excused])


def _typed_references(screen: Screen, runs: list[Run]) -> dict[str, str]:
    references = {}
    for done, run in enumerate(runs):
        screen.show(failure_view(run, len(runs) - done))
        said = screen.ask(REFERENCE_QUESTION, str)
        if plain(said) == "done":
            break
        if said and plain(said) != "skip":
            references[run["id"]] = said
    return references
