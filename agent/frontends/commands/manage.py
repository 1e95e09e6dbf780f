"""The commands that look after a workspace: list, upload, delete, audit and apply."""

from collections.abc import Sequence

from ...common.display import Text, counted
from ...common.records import Json
from ...errors import EvaluatorFault
from ...evaluators.rules_file import parse_rate
from ...manage import inventory
from ...manage.audit import audit as run_audit
from ...manage.change import Change
from ...settings import Settings
from ...sources import connect
from ...steps.questions import RATE_QUESTION
from ...views.backtest import remarks_view, report_view, verdict
from ...views.rules import pricing_view
from ...views.workspace import audit_view, change_plan_view, inventory_view, removal_view
from ..terminal.screen import Screen
from .backtest import document_of, run_with_consent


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
    screen.show(removal_view(listed))
    if agreed := screen.confirm("Delete it?", yes=yes):
        with screen.working():
            inventory.remove(connect(settings), listed)
    screen.say(f"Deleted {listed.name}." if agreed else "Nothing was deleted.", "good")
    screen.report({"deleted": [listed.model_dump(mode="json")] if agreed else []})
    return 0


def audit(screen: Screen, settings: Settings, project: str | None) -> int:
    with screen.working():
        report = run_audit(connect(settings), project)
    screen.show(*audit_view(report))
    screen.report(report.model_dump(mode="json"))
    return EvaluatorFault.exit_code if report.findings else 0


def carry_out(screen: Screen, changes: Sequence[Change], *, dry_run: bool, yes: bool) -> int:
    """Tests every change before it writes any."""
    with screen.working():
        needed = [change for change in changes if change.is_needed]
    for change in changes:
        if "trace_filter" not in change.wanted and (kept := (change.rule or {}).get("trace_filter")):
            screen.show(Text(text=f"{change.evaluator.name} keeps its trace filter, {kept}.", tone="warning"))
    if any(change.lacks_rate for change in needed):
        screen.require_terminal("Give --sampling-rate: a project's rate has no default.")
    for change in needed:
        _test(screen, change, yes=yes, in_full=len(changes) == 1)
    if any(change.report and change.report.problems for change in needed):
        screen.say("Nothing was written.", "problem")
        screen.report(_document(needed, dry_run))
        return EvaluatorFault.exit_code
    for change in needed:
        if change.lacks_rate:
            change.wanted["sampling_rate"] = _ask_rate(screen, change)
        screen.show(*change_plan_view(change))
    if not needed:
        screen.say("LangSmith already matches; there is nothing to write.", "good")
    elif dry_run or not screen.confirm(f"Make {counted(len(needed), 'change')} in LangSmith?", yes=yes):
        screen.say("Nothing was written.")
    else:
        for change in needed:
            with screen.working():
                change.write()
            screen.say(f"{change.evaluator.name} is attached to the {change.target}, as {change.ids['id']}.", "good")
    screen.report(_document(needed, dry_run))
    return 0


def _test(screen: Screen, change: Change, *, yes: bool, in_full: bool) -> None:
    with screen.working():
        test = change.backtest()
    if not change.runs:
        screen.show(
            Text(text=f"The {change.target} has nothing to test on, so only static checks ran.", tone="warning")
        )
    report = change.report = run_with_consent(screen, test, yes=yes)
    screen.show(
        *(report_view(report) if in_full else [*remarks_view(report.problems, report.warnings), verdict(report)])
    )


def _ask_rate(screen: Screen, change: Change) -> float:
    screen.show(*(pricing_view(change.economics) if change.economics else ()))
    while True:
        screen.pose(RATE_QUESTION)
        try:
            return parse_rate(screen.read(RATE_QUESTION))
        except ValueError as error:
            screen.show(Text(text=f"{error}.", tone="warning"))


def _document(changes: Sequence[Change], dry_run: bool) -> Json:
    rows = [
        {
            "action": "update" if change.rule else "create",
            "name": change.evaluator.name,
            "target": str(change.target),
            "written": "rule_id" in change.ids,
            **change.ids,
            "problems": document_of(change.report)["problems"] if change.report else [],
        }
        for change in changes
    ]
    return {"dry_run": dry_run, "changes": rows}
