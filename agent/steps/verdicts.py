"""Where a backtest's verdict leads the conversation."""

from dataclasses import replace

from ..backtest.results import Report, Result
from ..traces.masking import mask
from ..views.backtest import case_results_view, masked_remarks, remarks_view, revision_view, verdict
from .services import Services
from .state import State


def retest(state: State, services: Services) -> str:
    """Tests the draft as far as is free, before anyone is asked to approve it."""
    return after_free_test(state, services, services.free_report(services.backtest(state, whole=True)))


def after_free_test(state: State, services: Services, report: Report) -> str:
    if not report.is_fit:
        state.shown += [case_results_view(report.cases)] if report.cases else []
        state.shown += [*remarks_view(report.problems, report.warnings), verdict(report)]
        return conclude(state, report)
    _keep(state, report)
    return "backtest_first" if needs_backtest_first(state, services) else "approve"


def needs_backtest_first(state: State, services: Services) -> bool:
    """A change to a live evaluator takes effect as soon as it is written."""
    plan, report = state.plan, state.work.report
    can_run = services.settings.has_model or not plan.evaluator.calls_model
    return plan.edits_live_evaluator and can_run and not (report and report.results)


def conclude(state: State, report: Report) -> str:
    """Keeps a report that has been shown. Nothing that is broken or wrong gets any nearer to being attached."""
    work = state.work
    work.faults = _keep(state, report).problems
    state.last_look = None
    if report.is_fit:
        if not state.draft_is_built:
            return "approve"
        return "tested" if report.results else "not_run"
    work.must_backtest = True
    if state.by == "script":
        return state.stop(1, f"{report.name} is {report.verdict}. {standing(state)}")
    if state.draft_is_built and state.plan.live_rule:
        state.say(standing(state), "warning")
    return "fault" if report.verdict == "broken" else "wrong"


def standing(state: State) -> str:
    if not state.plan.live_rule:
        return "No rule was attached."
    if state.draft_is_built:
        return "Its rule is still live: fix it, or delete it."
    return "The live version was left as it is."


def _keep(state: State, report: Report) -> Report:
    work = state.work
    if report.results:
        if not report.comparison:  # the approval compares it with the live version
            state.shown += revision_view(work.earlier_results, report.results)
        work.earlier_results = []
    work.report = _for_storage(report)
    return work.report


def _for_storage(report: Report) -> Report:
    """Comments and messages can quote a trace, and the state is written to disk."""

    def without_comment(result: Result) -> Result:
        return replace(result, comment="")

    safe = {
        "reason": mask(report.reason),
        "results": [without_comment(result) for result in report.results],
        "cases": [case.model_copy(update={"result": without_comment(case.result)}) for case in report.cases],
        "problems": masked_remarks(report.problems),
        "warnings": masked_remarks(report.warnings),
    }
    return report.model_copy(update=safe)
