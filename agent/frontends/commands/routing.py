"""The `route` command."""

from ...errors import BadInput
from ...manage.inventory import live_evaluator
from ...manage.pulling import evaluator_of
from ...manage.queue_plan import QueuePlan
from ...manage.small_plan import SmallPlan
from ...settings import Settings
from ...sources import open_source
from ...views.routing import queue_view, routed_text
from ...workspace.api import Api
from ...workspace.connection import connect
from ...workspace.targets import Target
from ..terminal.screen import Screen


def route(
    screen: Screen,
    settings: Settings,
    name: str,
    *,
    project: str | None,
    queue: str | None,
    stop: bool,
    dry_run: bool,
    yes: bool,
) -> int:
    if stop and queue:
        raise BadInput("Give --queue or --stop, not both.")
    with screen.working():
        api, target = connect(settings), project_named(settings, project)
        if stop:
            plan = QueuePlan.removal(api, target, name, dry_run=dry_run)
        else:
            hosted, rule = live_evaluator(api, target, name)
            evaluator = evaluator_of(api, hosted)
            if queue is None:
                standing = QueuePlan.removal(api, target, evaluator.name).standing
                queue = standing.queue if standing and standing.queue_id else f"{evaluator.name}-failures"
            plan = QueuePlan.of(
                api, target, evaluator, queue, rule_filter=rule.get("filter"), resumes=True, dry_run=dry_run
            )
    screen.show(*queue_view(plan))
    write_if_approved(screen, api, plan, routed_text(plan), yes=yes)
    return 0


def write_if_approved(screen: Screen, api: Api, plan: SmallPlan, outcome: str, *, yes: bool) -> None:
    is_approved = plan.is_needed and not plan.dry_run and screen.confirm("Go ahead?", yes=yes)
    if is_approved:
        with screen.working():
            plan.write(api, plan.fingerprint)
        screen.say(outcome, "good")
    elif plan.is_needed:
        screen.say("Nothing was written.")
    writes = [write.model_dump() for write in plan.writes]
    screen.report({"plan": plan.model_dump(mode="json"), "planned_writes": writes, "written": is_approved})


def project_named(settings: Settings, project: str | None) -> Target:
    if not (project or settings.project):
        raise BadInput("Say which project: --project NAME.")
    return open_source(settings, project).target
