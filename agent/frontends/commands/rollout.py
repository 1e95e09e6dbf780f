"""The commands that write evaluator files to LangSmith: upload and apply."""

from collections.abc import Sequence

from ...backtest.allowance import Allowance
from ...backtest.cost import Bill
from ...common.display import Text, counted
from ...common.records import Json
from ...errors import EvaluatorFault
from ...manage.idle_plan import IdlePlan
from ...manage.queue_plan import QueuePlan
from ...manage.rollout import Rollout
from ...manage.unchanged import require_fit_if_unchanged
from ...steps.intents import parse_sampling_rate
from ...steps.questions import RATE_QUESTION
from ...views.backtest import masked_remarks, remarks_view, results_view, verdict
from ...views.plans import difference_view, plan_view
from ...views.routing import queue_view, routed_text
from ...views.rules import idle_view, pricing_view
from ...workspace.api import Api
from ...workspace.snapshot import one_snapshot
from ..terminal.screen import Screen
from .consent import run_with_consent

ALREADY_MATCHES = "LangSmith already matches; there is nothing to write."


def carry_out(screen: Screen, rollouts: Sequence[Rollout], *, dry_run: bool, yes: bool) -> int:
    report, has_faults = roll_out(screen, rollouts, dry_run=dry_run, yes=yes)
    if not any(each.is_needed for each in rollouts):
        screen.say(ALREADY_MATCHES, "good")
    screen.report(report)
    return EvaluatorFault.exit_code if has_faults else 0


def roll_out(screen: Screen, rollouts: Sequence[Rollout], *, dry_run: bool, yes: bool) -> tuple[Json, bool]:
    """Tests every change before it writes any. Gives the report, and whether a fault stopped it."""
    needed = [each for each in rollouts if each.plan.is_needed]
    _prepare(screen, rollouts, yes=yes)
    routings = [(each, each.routing) for each in rollouts if each.routing and each.routing.is_needed]
    has_faults = any(each.report and not each.report.is_fit for each in needed)
    if has_faults:
        screen.say("Nothing was written.", "problem")
    elif needed:
        _approve_and_write(screen, needed, dry_run=dry_run, yes=yes)
    report: Json = {"dry_run": dry_run, "changes": [change_row(each) for each in needed]}
    for each in rollouts:
        if each.idle and each.idle.is_needed and each.is_attached:
            with screen.working():  # read again, since its own rule now waits for the idle time too
                idle = IdlePlan.of(each.api, each.idle.target, each.idle.seconds)
            report["idle_time"] = _change_idle_time(screen, each.api, idle, yes=yes)
    if routings and not has_faults:
        ready = [(each, routing) for each, routing in routings if dry_run or each.is_attached]
        report["routings"] = [_route(screen, each.api, routing, yes=yes) for each, routing in ready]
    return report, has_faults


@one_snapshot()
def _prepare(screen: Screen, rollouts: Sequence[Rollout], *, yes: bool) -> None:
    """Everything that is read before the approval. Rules on the same runs share one reading of them."""
    allowance = Allowance()  # for the command, however many judges it tests
    # An emergency stop must not wait for a test, least of all of the evaluator that it stops.
    to_test = [each for each in rollouts if each.plan.is_needed and not each.plan.only_pauses]
    with screen.working():
        _ = [each.routing for each in rollouts]  # one that cannot be had stops every write
    check_standing(screen, rollouts, allowance)
    if any(each.plan.rule is None for each in to_test):
        screen.require_terminal("Give --sampling-rate: a project's rate has no default.")
    for each in to_test:
        _test(screen, each, allowance, yes=yes, in_full=len(rollouts) == 1)
    with screen.working():
        _ = [each.economics for each in to_test]


def check_standing(screen: Screen, rollouts: Sequence[Rollout], allowance: Allowance) -> None:
    """Says what stays as LangSmith has it. Raises if an unchanged evaluator no longer passes its cases or labels."""
    for each in rollouts:
        plan = each.plan
        if "trace_filter" not in each.wanted and (kept := plan.live_rule.get("trace_filter")):
            screen.show(Text(text=f"{plan.evaluator.name} keeps its trace filter, {kept}.", tone="warning"))
        if "enabled" not in each.wanted and plan.rule and not plan.rule.enabled:
            resume = "To resume it, switch it on there, or give it `enabled: yes` in rules.yaml."
            text = f"{plan.evaluator.name} is paused on the {plan.target}, and stays paused. {resume}"
            screen.show(Text(text=text, tone="warning"))
        with screen.working():
            untested = require_fit_if_unchanged(each, allowance)
        if untested:
            screen.show(Text(text=untested, tone="warning"))


def _test(screen: Screen, rollout: Rollout, allowance: Allowance, *, yes: bool, in_full: bool) -> None:
    with screen.working():
        test = rollout.backtest
    test.tester.allowance = allowance
    if test.selection.is_empty and not test.cases:
        text = f"The {rollout.plan.target} has nothing to test on, so only static checks ran."
        screen.show(Text(text=text, tone="warning"))
    report = rollout.report = run_with_consent(screen, test, yes=yes)
    if in_full:
        screen.show(*results_view(report))
    if not report.is_fit:  # otherwise the plan shows these
        screen.show(*remarks_view(report.problems, report.warnings), verdict(report))


def _approve_and_write(screen: Screen, rollouts: Sequence[Rollout], *, dry_run: bool, yes: bool) -> None:
    shown = []
    for each in rollouts:
        if each.plan.rule is None:
            screen.show(*(pricing_view(each.economics) if each.economics else ()))
            each.wanted["sampling_rate"] = screen.ask(RATE_QUESTION, parse_sampling_rate)
        shown.append(each.plan)
        if each.report:
            screen.show(*plan_view(each.plan, each.report, each.economics, each.idle_seconds))
        else:
            screen.show(*difference_view(each.plan))
        if each.idle and each.idle.is_needed:
            screen.show(Text(text=f"The idle time becomes {each.idle.seconds} s if you approve that too, afterwards."))
    verdicts = ", ".join(f"{each.report.name} is {each.report.verdict}" for each in rollouts if each.report)
    question = f"Make {counted(len(rollouts), 'change')} in LangSmith?"
    if dry_run or not screen.confirm(f"{verdicts}. {question}" if verdicts else question, yes=yes):
        screen.say("Nothing was written.")
        return
    for each, plan in zip(rollouts, shown, strict=True):
        with screen.working():
            each.write(approved=plan)
        state = "is attached to" if plan.rule and plan.rule.enabled else "is paused on"
        screen.say(f"{plan.evaluator.name} {state} the {plan.target}, as {each.ids['id']}.", "good")


def _change_idle_time(screen: Screen, api: Api, plan: IdlePlan, *, yes: bool) -> Json:
    screen.show(idle_view(plan))
    if agreed := screen.confirm("Change the project's idle time?", yes=yes):
        with screen.working():
            plan.write(api, plan.fingerprint)
    screen.say(f"The idle time of the {plan.target} is {plan.seconds if agreed else plan.seconds_now} s.", "good")
    return {"before": plan.seconds_now, "after": plan.seconds, "written": agreed}


def _route(screen: Screen, api: Api, plan: QueuePlan, *, yes: bool) -> Json:
    screen.show(*queue_view(plan))
    if agreed := not plan.dry_run and screen.confirm("Route its failures?", yes=yes):
        with screen.working():
            plan.write(api, plan.fingerprint)
        screen.say(routed_text(plan), "good")
    return routing_row(plan, is_written=agreed)


def routing_row(plan: QueuePlan, *, is_written: bool) -> Json:
    writes = [write.model_dump() for write in plan.writes]
    return {"name": plan.name, "target": str(plan.target), "written": is_written, "writes": writes}


def change_row(rollout: Rollout, *, priced: bool = True) -> Json:
    plan, problems = rollout.plan, rollout.report.problems if rollout.report else []
    return {
        "action": "update" if plan.live_rule else "create",
        "name": plan.evaluator.name,
        "target": str(plan.target),
        "unit": plan.evaluator.scope.name,
        "verdict": rollout.report.verdict if rollout.report else "untested",
        "written": rollout.is_written,
        **rollout.ids,
        **(rollout.bill if priced else Bill()).model_dump(),
        "writes": [write.model_dump() for write in plan.writes],
        "problems": [problem.model_dump() for problem in masked_remarks(problems)],
    }
