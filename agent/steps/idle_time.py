"""Changing how long a project's threads must be quiet before they are scored."""

from ..errors import BadInput
from ..manage.idle_plan import IdlePlan
from ..views.rules import idle_view
from .asking import approval
from .questions import Question
from .services import Services
from .state import State, known


def plan_idle_time(state: State, services: Services) -> str:
    if not (api := services.api_for(state)):
        return state.back("An export has no idle time. It is a setting of the project.")
    try:
        plan = IdlePlan.of(api, known(state.target), known(state.work.wanted_idle_seconds), dry_run=state.dry_run)
    except BadInput as error:
        return state.back(str(error))
    state.work.idle_plan, state.idle_seconds = plan, plan.seconds_now
    if not plan.is_needed:
        state.say(f"The idle time is {plan.seconds} seconds already.", "quiet")
    return "ask" if plan.is_needed else "done"


def approve_idle_time(state: State, _: Services) -> str:
    plan = known(state.work.idle_plan)
    dry = " (Dry run: nothing is written.)" if state.dry_run else ""
    question = Question(
        key="approve_idle_time",
        text=f"Change the project's idle time?{dry}",
        details=[idle_view(plan)],
        why="It is the project's setting, so it changes when every thread evaluator there scores, not only this one.",
    )
    if not approval(state, question):
        return "no"
    state.work.approved_idle = plan.fingerprint
    return "yes"


def set_idle_time(state: State, services: Services) -> str:
    plan = known(state.work.idle_plan)
    try:
        plan.write(services.api, state.work.approved_idle)
    except BadInput as error:
        state.say(str(error), "warning")
        return "next"
    state.idle_seconds = plan.seconds
    if state.dry_run:
        state.forget_writes(plan.target.name)
        state.planned_writes += plan.writes
    else:
        state.say(f"The idle time is now {plan.seconds} seconds.", "good")
    return "next"
