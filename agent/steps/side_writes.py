"""Small writes with an approval of their own: a project's idle time, pausing a rule, and routing failures."""

from ..common.display import Block
from ..errors import BadInput
from ..evaluators.spec import Evaluator
from ..manage.idle_plan import IdlePlan
from ..manage.inventory import live_evaluator
from ..manage.pulling import evaluator_of
from ..manage.queue_plan import QueuePlan
from ..manage.switch_plan import SwitchPlan
from ..views.routing import queue_view, routed_text
from ..views.rules import idle_view, switch_view
from ..workspace.api import Api
from .asking import approval
from .listing import list_setting
from .questions import DRY_RUN_NOTE, Question
from .services import Services
from .state import SideWrite, State, known
from .work_state import Work


def plan_idle_time(state: State, services: Services) -> str:
    if not (api := services.api_for(state)):
        return state.back("An export has no idle time. It is a setting of the project.")
    try:
        plan = IdlePlan.of(api, known(state.target), known(state.work.wanted_idle_seconds), dry_run=state.dry_run)
    except BadInput as error:
        return state.back(str(error))
    state.idle_seconds = plan.seconds_now
    question = Question(
        key="approve_idle_time",
        text="Change the project's idle time?",
        why="It is the project's setting, so it changes when every thread evaluator there scores, not only this one.",
    )
    return _propose(state, plan, question, [idle_view(plan)], f"The idle time is {plan.seconds} seconds.")


def plan_switch(state: State, services: Services) -> str:
    visit = known(state.visit)
    errand = known(visit.errand)
    live, resumes = visit.meant(errand.name, errand.action), errand.action == "resume"
    try:
        plan = SwitchPlan.of(services.api, known(state.target), live.rule_id, enabled=resumes, dry_run=state.dry_run)
    except BadInput as error:
        return state.back(str(error))
    question = Question(
        key="approve_switch",
        text=f"{errand.action.capitalize()} {plan.name}?",
        why="A paused rule keeps its settings and its scores. Runs that arrive while it is paused are never scored.",
    )
    return _propose(state, plan, question, [switch_view(plan)], f"{plan.name} is {'on' if resumes else 'paused'}.")


def plan_queue(state: State, services: Services) -> str:
    """For the evaluator that has just been attached, or on a return visit for the one that is meant."""
    if not (api := services.api_for(state)) or state.is_dataset:
        return state.back("Only a project's failures can be sent to a queue.")
    try:
        evaluator, own_filter = _to_route(state, api)
        name = state.queue_name or f"{evaluator.name}-failures"
        plan = QueuePlan.of(
            api, known(state.target), evaluator, name, rule_filter=own_filter, resumes=True, dry_run=state.dry_run
        )
    except BadInput as error:
        return state.back(str(error))
    question = Question(
        key="approve_queue",
        text=f"Send the failures of {evaluator.name} to the annotation queue {name}?",
        why="People can then review each failure in LangSmith, and their answers become labels for this evaluator.",
    )
    return _propose(state, plan, question, queue_view(plan), routed_text(plan))


def plan_following(state: State, services: Services) -> str:
    """A revision can change what counts as a failure, and so what its routing rule must match."""
    live_plan, state.last_asker = state.plan, "ask_visit"
    state.work = Work()
    try:
        plan = QueuePlan.following(
            services.api,
            live_plan.target,
            live_plan.evaluator,
            rule_filter=live_plan.standing_filter,
            dry_run=state.dry_run,
        )
    except BadInput as error:
        state.say(str(error), "warning")
        return "back"
    if not plan.is_needed:
        return "back"
    question = Question(
        key="approve_queue",
        text="Its failures go to a queue. Bring that rule in step with this version?",
        why="Otherwise the queue gets what the old version would have called a failure.",
    )
    return _propose(state, plan, question, queue_view(plan), routed_text(plan))


def approve_side_write(state: State, _: Services) -> str:
    write = known(state.side_write)
    if not approval(state, write.question.model_copy()):
        return "no"
    write.approved = write.plan.fingerprint
    return "yes"


def make_side_write(state: State, services: Services) -> str:
    write = known(state.side_write)
    try:
        write.plan.write(services.api, write.approved)
    except BadInput as error:
        state.say(str(error), "warning")
        return "next"
    if state.dry_run:
        state.planned_writes += [each for each in write.plan.writes if each not in state.planned_writes]
        return "next"
    state.say(write.when_done, "good")
    match plan := write.plan:
        case IdlePlan():
            state.idle_seconds = plan.seconds
        case SwitchPlan():
            known(state.visit).summary += f"\nSince then: {write.when_done}"
            for live in known(state.visit).live:
                if live.rule_id == plan.rule_id:
                    live.enabled = plan.enabled
            list_setting(state, services.settings.folder, plan.name, "enabled", plan.enabled, if_stated=True)
        case QueuePlan():
            list_setting(state, services.settings.folder, plan.name, "queue", known(plan.wanted).queue)
    return "next"


def after_side_write(state: State, _: Services) -> str:
    state.last_asker, state.side_write = known(state.side_write).asker, None
    return "back"


def _to_route(state: State, api: Api) -> tuple[Evaluator, str | None]:
    """The evaluator, and its own rule's filter."""
    work, visit = state.work, state.visit
    if work.status or not visit:
        return known(work.built), work.rule.filter if work.rule else known(work.held).rule.get("filter")
    hosted, rule = live_evaluator(api, known(state.target), visit.meant(known(visit.errand).name, "queue").name)
    return evaluator_of(api, hosted), rule.get("filter")


def _propose(
    state: State, plan: IdlePlan | SwitchPlan | QueuePlan, question: Question, view: list[Block], done: str
) -> str:
    if not plan.is_needed:
        state.say(f"Nothing to change. {done}", "quiet")
        return "back"
    question.details = view
    if state.dry_run:
        question.text += f" {DRY_RUN_NOTE}"
    state.side_write = SideWrite(plan=plan, question=question, when_done=done, asker=state.last_asker)
    return "ask"
