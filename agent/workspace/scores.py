"""What a rule has done so far: its scores, and its errors."""

import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean

from ..common.records import Json
from ..evaluators.grading import Outcome
from ..traces.masking import mask, preview
from ..traces.run import moment
from .api import Api
from .rules import RulePlan, logged_error, logged_outcome, rule_logs
from .runs import feedback
from .score_notes import ScoreNotes

_INFRASTRUCTURE = re.compile(
    r"(status|code|http)\W{0,3}(401|403|429|5\d\d)\b|api.?key|unauthori[sz]ed|authenticat|missing secret|quota|"
    r"rate.?limit|spend limit|connection (error|refused|reset)|unavailable|overloaded|internal server error|"
    r"APITimeoutError|request timed out",
    re.IGNORECASE,
)
_NAMES_AN_ERROR = re.compile(r"\w(Error|Exception)\b|^Error\b")


@dataclass
class Scores:
    values: list[float] = field(default_factory=list)
    categories: Counter[str] = field(default_factory=Counter)
    out_of_range: list[tuple[str, float]] = field(default_factory=list)
    """Run id and score. LangSmith stores whatever its judge answers, so these are kept out of `values`."""
    run_ids: list[str] = field(default_factory=list)
    """The runs that the evaluator finished on, with a score or without."""
    errors: list[tuple[str, str]] = field(default_factory=list)
    """Run id and message, where the evaluator itself failed."""
    infrastructure_errors: list[str] = field(default_factory=list)

    @property
    def any(self) -> bool:
        return bool(self.count or self.out_of_range or self.errors or self.infrastructure_errors)

    @property
    def count(self) -> int:
        return len(self.values) + self.categories.total()

    @property
    def mean(self) -> float:
        return fmean(self.values)


def feedback_error(row: Json) -> str | None:
    """What went wrong, if this feedback records a failure of the evaluator and not a result."""
    comment = row.get("comment") or ""
    mark = (row.get("extra") or {}).get("error")
    if mark is True:
        return comment or "no detail was recorded"
    if mark:
        return str(mark)
    # A category is a `value` with no score. With neither, the run did not apply, or an unmarked failure is described.
    if row.get("score") is None and row.get("value") is None and _NAMES_AN_ERROR.search(comment):
        return comment
    return None


def outcome_of(notes: ScoreNotes, score: float | None, value: str | None = None) -> Outcome:
    return notes.grading.outcome_of_feedback(score, value, notes.bounds)


def scores_in(rows: list[Json], notes: ScoreNotes | None = None) -> Scores:
    """The results among these feedback rows. A category is a `value` with no score."""
    scores = Scores(run_ids=list(dict.fromkeys(row["run_id"] for row in rows if row.get("run_id"))))
    for row in rows:
        if feedback_error(row):
            continue
        score = row.get("score")
        if score is not None and notes and not notes.is_in_range(score):
            scores.out_of_range.append((_scored(row), float(score)))
        elif score is not None:
            scores.values.append(float(score))
        elif row.get("value") is not None:
            scores.categories[str(row["value"])] += 1
    return scores


def _scored(row: Json) -> str:
    """A thread's feedback or log may name no run, and a thread's id can be an e-mail address."""
    return str(row.get("run_id") or mask(str(row.get("feedback_thread_id") or row.get("thread_id") or "unknown")))


def first_scores(api: Api, rule_id: str, plan: RulePlan, *, since: str, notes: ScoreNotes | None = None) -> Scores:
    """Nothing from before `since`, which belongs to an earlier version or another evaluator of this name."""

    def is_new(time: str | None) -> bool:
        return time is None or moment(time) >= moment(since)

    logs = rule_logs(api, rule_id) + (rule_logs(api, rule_id, backfill=True) if plan.backfill_from else [])
    logs = [log for log in logs if is_new(log.get("application_time") or log.get("end_time"))]
    succeeded = [log["run_id"] for log in logs if log.get("run_id") and logged_outcome(log) == "success"]
    rows = []
    if plan.target.kind == "project":
        rows = feedback(api, 100, key=plan.name, session=plan.target.id, min_created_at=since)
        rows = [
            row for row in rows if is_new(row.get("created_at")) and row.get("session_id") in (None, plan.target.id)
        ]
    elif succeeded:
        rows = feedback(api, 100, key=plan.name, run=succeeded[:50])
    scores = scores_in(rows, notes)
    scores.run_ids = list(dict.fromkeys([*scores.run_ids, *succeeded]))
    # One failure can show in both places, and is told once.
    failures = {_scored(row): error for row in rows if (error := feedback_error(row))}
    failures |= {_scored(log): error for log in logs if (error := logged_error(log))}
    for run_id, text in failures.items():
        message = preview(api.settings.without_keys(text), 300)
        if _INFRASTRUCTURE.search(text):
            scores.infrastructure_errors.append(message)
        else:
            scores.errors.append((run_id, message))
    return scores
