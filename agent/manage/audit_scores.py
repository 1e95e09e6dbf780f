"""What the logs and the recent scores of a live rule show to be wrong."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from ..backtest.verdict import FEWEST_RUNS_FLAGGED, FLAGS_NEARLY_ALL
from ..common.display import counted
from ..evaluators.units import RUN
from ..traces.masking import preview
from ..traces.run import moment
from ..workspace.evaluators import our_mark
from ..workspace.idle_time import idle_seconds
from ..workspace.rules import OLDEST_TURN_DAYS, logged_error, rule_logs
from ..workspace.scores import scores_in
from .audited import TREND_DAYS, Audited, AuditRemark

FEWEST_TO_CALL_CONSTANT = 20
SCORING_DELAY = timedelta(minutes=10)
UNLUCKY = 0.01
"""Sampling alone may explain a lack of scores, unless its chance is below this."""


def scoring(each: Audited) -> Iterator[AuditRemark]:
    yield from _log_errors(each)
    if each.target.kind == "dataset" or not each.is_enabled:
        return
    if not each.feedback:
        yield from _no_scores(each)
    yield from _out_of_range(each)
    # Beside a number, text is more likely a judge's reasoning than a category.
    replies: Sequence[float | str] = each.scores.values or list(each.scores.categories.elements())
    if len(replies) >= FEWEST_TO_CALL_CONSTANT and len(set(replies)) == 1:
        yield _never_varies(each, replies[0], len(replies))
    elif each.definition.has_prompt:  # code is tried on today's traces
        yield from fails_nearly_all(each, replies)


def fails_nearly_all(each: Audited, replies: Sequence[float | str]) -> Iterator[AuditRemark]:
    failures = sum(each.outcome(reply) == "fail" for reply in replies)
    if len(replies) < FEWEST_RUNS_FLAGGED or failures < FLAGS_NEARLY_ALL * len(replies):
        return
    share = f"{failures} of {len(replies)} recent {each.unit.plural}"
    if each.notes.unusual or each.notes.pass_at is not None:
        problem, fix = f"It fails {share}.", "Check which scores are good, by backtesting it with cases or labels."
    else:
        problem = f"It gives false or 0 to {share}."
        fix = "Check that true means good, by backtesting it with cases or labels."
    # In an evaluator made with another tool, 0 may be the good score, as for toxicity.
    yield each.fault("fails_nearly_all", problem, fix, unless=not our_mark(each.hosted))


def _log_errors(each: Audited) -> Iterator[AuditRemark]:
    logs = rule_logs(each.api, each.rule["id"])
    current = [log for log in logs if each.is_of_this_version(log.get("end_time"))]
    if errors := list(filter(None, map(logged_error, current))):
        problem = f"{len(errors)} of its last {counted(len(current), 'log')} show an error: {preview(errors[0], 200)}"
        fix = "Reproduce it with `evalsmith backtest`, or correct the key or quota that it names."
        yield each.fault("log_errors", each.api.settings.without_keys(problem), fix)


def _no_scores(each: Audited) -> Iterator[AuditRemark]:
    due, rate = _due(each), each.rule["sampling_rate"]
    if due and (not rate or (1 - rate) ** due < UNLUCKY):
        recent = each.unit.counted(due).replace(" ", " recent ", 1)
        problem = f"It has no scores, though {recent} matched its filter."
        yield each.fault("no_scores", problem, "Check the rule's logs, sampling rate and spend limit.")


def _out_of_range(each: Audited) -> Iterator[AuditRemark]:
    current = [row for row in each.feedback if each.is_of_this_version(row.get("created_at"))]
    strays = scores_in(current, each.notes).out_of_range
    if not (strays and each.notes.bounds):
        return
    (run_id, score), (low, high) = strays[0], each.notes.bounds
    problem = (
        f"It gave {counted(len(strays), 'recent score')} outside its range of {low:g} to {high:g}, "
        f"such as {score:g} on the run {run_id}. LangSmith's averages include them."
    )
    yield each.fault("out_of_range", problem, "State the scale in its rubric or code, or give it a stronger model.")


def _never_varies(each: Audited, reply: float | str, count: int) -> AuditRemark:
    # evalsmith's own were shown to depend on the run, so all passes may just be a healthy application.
    is_ours = our_mark(each.hosted).get("evalsmith_fingerprint") == each.definition.fingerprint
    shown = preview(reply, 60) if isinstance(reply, str) else f"{reply:g}"
    problem = f"Its score never varies: all {count} recent ones are {shown}."
    fix = "Backtest it, and see whether it catches planted defects."
    return each.fault("never_varies", problem, fix, unless=is_ours and each.outcome(reply) == "pass")


def _due(each: Audited) -> int:
    """How many of the runs or threads should have been scored by now."""
    if any(each.rule.get(field) for field in ("trace_filter", "tree_filter", "thread_filter")):
        return 0
    days, delay, runs = TREND_DAYS, SCORING_DELAY, each.runs or []
    if each.unit != RUN:
        days, delay = OLDEST_TURN_DAYS, delay + timedelta(seconds=idle_seconds(each.api, each.target))
        runs = [run for run in runs if run.get("turns")]
    now = datetime.now(UTC)
    since = max(moment(each.rule.get("created_at") or "2000-01-01"), now - timedelta(days=days))
    return sum(since <= moment(run["start_time"]) <= now - delay for run in runs)
