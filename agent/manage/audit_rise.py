"""Whether a live rule's failures have risen, by the test that `report` uses."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

from ..common.levels import step_up
from ..common.records import Json
from ..common.trials import Trials, share
from ..evaluators.grading import Outcome
from ..traces.masking import preview
from ..traces.run import moment
from ..workspace.api import PAGE_SIZE
from ..workspace.feedback import is_from_an_evaluator
from ..workspace.rules import age_of
from ..workspace.runs import feedback
from ..workspace.scores import scores_in
from .audited import FEEDBACK_READ, TREND_DAYS, Audited, AuditRemark


def rising_failures(each: Audited) -> Iterator[AuditRemark]:
    if each.target.kind == "dataset" or not each.is_enabled:
        return
    is_sampled = len(each.feedback_rows) >= FEEDBACK_READ
    rows = each.feedback + _unread_days(each) if is_sampled else each.feedback
    by_key: dict[str, dict[date, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for row in filter(is_from_an_evaluator, rows):
        by_key[row["key"]][moment(row.get("start_time") or row["created_at"]).date()].append(row)
    age = age_of(each.rule, datetime.now(UTC).date())
    for key, by_day in by_key.items():
        dates = sorted(by_day)
        days = [_outcomes(each, by_day[day]) for day in dates]
        if any(day["scored"] for day in days):  # among numbers with no threshold, 0 is only another number
            continue
        if step := step_up([Trials(day["pass"] + day["fail"], day["fail"]) for day in days], age):
            failures = "Its failures" if len(by_key) == 1 else f"The failures of {preview(key, 60)}"
            problem = f"{failures} rose from {share(step.before)} to {share(step.after)}, since {dates[step.start]}"
            problem += ", going by a sample of its scores." if is_sampled else "."
            fix = "`evalsmith report` shows where they concentrate, and whether the evaluator changed then."
            yield each.fault("failures_rose", problem, fix)


def _unread_days(each: Audited) -> list[Json]:
    """A busy rule's last few days fill what an audit reads. A page from every other day gives them a baseline."""
    read = {moment(row["created_at"]).date() for row in each.feedback_rows}
    today = datetime.combine(datetime.now(UTC), time.min, UTC)
    rows = []
    for age in range(0, TREND_DAYS, 2):
        start = today - timedelta(days=age)
        if start.date() not in read:
            window = {"min_created_at": start.isoformat(), "max_created_at": (start + timedelta(days=1)).isoformat()}
            rows += feedback(each.api, PAGE_SIZE, key=sorted(each.keys), session=each.target.id, **window)
    return rows


def _outcomes(each: Audited, rows: list[Json]) -> Counter[Outcome]:
    scores = scores_in(rows, each.notes)
    return Counter(map(each.outcome, scores.values or scores.categories.elements()))
