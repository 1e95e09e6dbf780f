"""An evaluator's cases and labels can change while it does not, so it is held to them again."""

from ..backtest.allowance import Allowance, AllowanceReached
from ..backtest.engine import Backtest
from ..backtest.labels import Labels
from ..backtest.results import Report
from ..backtest.setup import set_up
from ..errors import EvaluatorFault
from ..evaluators.cases import Case, cases_beside
from ..llm.client import ModelUnavailable
from ..sources.labelled import runs_named
from ..sources.nothing import NoRuns
from ..sources.selection import Selection
from ..traces.masking import mask
from .rollout import Rollout


def require_fit_if_unchanged(rollout: Rollout, allowance: Allowance) -> str | None:
    """Gives the reason, if it has cases and could not be held to them. One that is paused harms nobody."""
    plan = rollout.plan
    if not rollout.stays_live:
        return None
    cases = cases_beside(rollout.file, rollout.function)
    if not plan.evaluator.calls_model:
        _hold_code(rollout, cases)
    elif cases and (why := _hold_judge(rollout, cases, allowance)):
        return f"{plan.evaluator.name} is unchanged, and was not held to its cases: {why}."
    return None


def _hold_code(rollout: Rollout, cases: list[Case]) -> None:
    evaluator, settings = rollout.base.evaluator, rollout.api.settings
    rollout.gather_labels()
    labels = rollout.label_store.read()
    if not (cases or labels.given):
        return
    labelled = Selection(runs_named(rollout.source, evaluator, labels.given))
    for_dataset = rollout.base.target.kind == "dataset"
    if not Backtest(settings, evaluator, labelled, labels, for_dataset, cases=cases).agrees_at_a_glance():
        _require_fit(rollout, rollout.backtest.run())


def _hold_judge(rollout: Rollout, cases: list[Case], allowance: Allowance) -> str | None:
    """To its cases alone, and only within what may be spent without asking. Cached verdicts are free."""
    settings = rollout.api.settings
    if not settings.has_model:
        return "no model is configured"
    no_runs = NoRuns(for_dataset=rollout.base.target.kind == "dataset")
    test = set_up(settings, rollout.base.evaluator, no_runs, cases=cases, labels=Labels())
    test.tester.allowance = allowance
    too_dear = "that costs more than is spent without asking, so backtest its file"
    if not allowance.covers(test.quote()):
        return too_dear
    try:
        if not test.agrees_at_a_glance():
            _require_fit(rollout, test.run())
    except AllowanceReached:
        return too_dear
    except ModelUnavailable:
        return "the model did not answer"
    return None


def _require_fit(rollout: Rollout, report: Report) -> None:
    if not report.is_fit:
        raise EvaluatorFault(
            f"{report.name} is unchanged and attached to the {rollout.base.target}, but it is {report.verdict}. "
            f"{mask(report.reason)} {report.problems[0].fix} Nothing was written."
        )
