"""The commands that look after a workspace: list, delete and audit."""

from ...errors import EvaluatorFault
from ...manage import inventory
from ...monitoring.auditing import audit_with_outages
from ...settings import Settings
from ...views.workspace import audit_view, inventory_view, removal_view
from ...workspace.connection import connect
from ..terminal.screen import Screen


def list_all(screen: Screen, settings: Settings) -> int:
    with screen.working():
        evaluators = inventory.inventory(connect(settings))
    if not screen.as_json:
        screen.show(inventory_view(evaluators))
    screen.report({"evaluators": [each.model_dump(mode="json") for each in evaluators]})
    return 0


def delete(screen: Screen, settings: Settings, name_or_id: str, *, yes: bool) -> int:
    with screen.working():
        listed = inventory.removable(connect(settings), name_or_id)
        queues = inventory.queues_fed_by(connect(settings), listed)
    screen.show(removal_view(listed))
    for queue in queues:
        screen.say(f"The rule that sends its failures to the queue {queue} goes too. The queue stays.")
    if agreed := screen.confirm("Delete it?", yes=yes):
        with screen.working():
            inventory.remove(connect(settings), listed)
    screen.say(f"Deleted {listed.name}." if agreed else "Nothing was deleted.", "good")
    screen.report({"deleted": [listed.model_dump(mode="json")] if agreed else []})
    return 0


def audit(screen: Screen, settings: Settings, project: str | None) -> int:
    with screen.working():
        report = audit_with_outages(connect(settings), project)
    screen.show(*audit_view(report))
    screen.report(report.model_dump(mode="json"))
    return EvaluatorFault.exit_code if report.findings else 0
