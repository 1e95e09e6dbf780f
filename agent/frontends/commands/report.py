"""`evalsmith report`."""

from pathlib import Path

from ...common.files import write_whole
from ...common.records import Json
from ...errors import EvaluatorFault
from ...monitoring.records import ProjectReport
from ...monitoring.reporting import report_on
from ...settings import Settings
from ...views.report import report_view
from ...views.report_page import report_page
from ...views.report_status import health_of, utc_today
from ...workspace.connection import connect
from ...workspace.targets import find_target
from ..terminal.screen import Screen


def report(screen: Screen, settings: Settings, project: str, *, days: int, html: Path | None) -> int:
    api = connect(settings)
    with screen.working():
        found = report_on(settings, api, find_target(api, "project", project), days=days)
    screen.show(*report_view(found))
    if html:
        write_whole(html, settings.without_keys(report_page(found)))
        screen.say(f"Wrote {html}.")
    screen.report(_document(found))
    return EvaluatorFault.exit_code if any(watched.change or watched.outage for watched in found.evaluators) else 0


def _document(found: ProjectReport) -> Json:
    document = found.model_dump(mode="json")
    for watched, entry in zip(found.evaluators, document["evaluators"], strict=True):
        entry["status"] = health_of(watched, utc_today()).state
    return document
