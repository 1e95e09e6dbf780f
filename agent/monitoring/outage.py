"""Whether an evaluator has gone blind: it gives errors, or no score to traffic that it should have scored.

A nightly job asks 90 times a quarter, so each test is far stricter than `audit`'s, which someone reads once.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from ..backtest.chance import chance_of_at_least
from ..common.display import counted
from ..common.records import Json
from ..evaluators.units import RUN, THREAD
from ..traces.masking import preview
from ..traces.run import moment, normalise, thread_of
from ..traces.thread import conversation_of
from ..workspace.api import NO_SUCH_ROUTE, Refused
from ..workspace.feedback import ProjectFeedback
from ..workspace.idle_time import idle_seconds
from ..workspace.rules import is_on, logged_outcome
from ..workspace.run_query import run_rows
from ..workspace.runs import EVERY_RUN
from .contrast import chance_of_split
from .live import LiveRule
from .records import Outage
from .tally import KeyTally

UNLUCKY = 0.00005
"""For one look. Over 90 looks, that is under half a point of the 5% allowed for false alarms."""
USUAL_ERRORS = 0.03
"""The share of runs that LangSmith, or a judge's provider, may lose with nothing broken."""
LATE = timedelta(hours=1)
"""Scores take about two minutes. This allows for a backlog."""
LONG_THREAD = timedelta(hours=12)
LULL = timedelta(days=1)
"""An evaluator that applies to only some runs may meet none of them for hours."""
SAMPLED_RUNS_READ, MOST_RUNS_READ = 1000, 20_000


def outage_of(feedback: ProjectFeedback, live: LiveRule, tallies: Sequence[KeyTally]) -> Outage | None:
    if not is_on(live.rule):
        reason = live.rule.get("disabled_reason")  # a person's pause has none
        text = f"LangSmith has switched its rule off ({preview(str(reason), 80)})."
        return Outage(state="stopped", text=text) if reason else None
    try:
        return _errors(live, tallies) or _Silence(feedback, live, tallies).outage()
    except Refused as refusal:  # a filter that this server cannot read proves nothing
        if refusal.status not in NO_SUCH_ROUTE:
            raise
        return None


def _errors(live: LiveRule, tallies: Sequence[KeyTally]) -> Outage | None:
    """Over the latest days on which most of its results were errors."""
    days: dict[date, Counter[str]] = defaultdict(Counter)
    for tally in tallies:
        for day, outcomes in tally.outcomes_by_day.items():
            days[day] |= Counter(errors=outcomes["crashed"], others=outcomes.total() - outcomes["crashed"])
    bad_days = []
    for day in sorted(days, reverse=True):
        if days[day]["errors"] <= days[day]["others"]:
            break
        bad_days.append(day)
    if not bad_days or live.was_edited_after(max(tally.errors[0].start for tally in tallies if tally.errors)):
        return None
    errors, results = sum(days[day]["errors"] for day in bad_days), sum(days[day].total() for day in bad_days)
    if chance_of_at_least(errors, results, USUAL_ERRORS) >= UNLUCKY:
        return None
    text = f"it gave an error on {errors:,} of {counted(results, live.unit.name)} since {bad_days[-1]}."
    return Outage(state="erroring", text=text)


@dataclass
class _Silence:
    """The traffic since its last score."""

    feedback: ProjectFeedback
    live: LiveRule
    tallies: Sequence[KeyTally]

    def outage(self) -> Outage | None:
        rule = self.live.rule
        rate = rule.get("sampling_rate") or 0
        if not rate or rule.get("tree_filter") or rule.get("thread_filter"):  # those runs cannot be listed everywhere
            return None
        scored_at = [start for tally in self.tallies for start in tally.scored_between]
        last_score = max(scored_at, default=self.feedback.since)
        # Until its rule was last saved, it may have been paused, or sampled less.
        since = max(last_score, moment(rule.get("updated_at") or self.feedback.until.isoformat()))
        until = self.feedback.until - self._delay
        passes_over_runs = self._passes_over_runs(last_score)
        if since >= until or (passes_over_runs and until - since < LULL):
            return None
        unscored = len(self._traffic(since + timedelta(microseconds=1), until))
        if (1 - min(rate, 1 - USUAL_ERRORS)) ** unscored >= UNLUCKY:
            return None
        if passes_over_runs and not (scored_at and self._used_to_apply(min(scored_at), last_score, unscored)):
            return None
        matched = f"at least {self.live.unit.counted(unscored)} matched its rule"
        text = f"it has given no score since {since.date()}, though {matched}."
        if rule.get("spend_limit"):
            text += " It may have reached its weekly limit."
        return Outage(state="stopped", text=text)

    @property
    def _delay(self) -> timedelta:
        if self.live.unit is RUN:
            return LATE
        return LONG_THREAD + timedelta(seconds=idle_seconds(self.feedback.api, self.feedback.project))

    def _passes_over_runs(self, last_score: datetime) -> bool:
        """It says that it does not apply to some, or its log shows it running and writing nothing."""
        ran_at = [log.get("end_time") for log in self.live.logs if logged_outcome(log) == "success"]
        has_run_since = any(moment(time) > last_score + self._delay for time in ran_at if time)
        return has_run_since or any(tally.count("not_applicable") for tally in self.tallies)

    def _used_to_apply(self, first_score: datetime, last_score: datetime, unscored: int) -> bool:
        """So often that luck cannot explain the silence."""
        earlier = self._traffic(first_score, last_score + timedelta(microseconds=1))
        return chance_of_split(sum(earlier.values()), len(earlier), 0, unscored) < UNLUCKY

    def _traffic(self, since: datetime, until: datetime) -> dict[str, bool]:
        """The newest finished runs or threads that its rule matches, and whether each has a score."""
        rule, unit = self.live.rule, self.live.unit
        limit = min(round(SAMPLED_RUNS_READ / rule["sampling_rate"]), MOST_RUNS_READ)
        fields = ["id", "end_time", "feedback_stats", *([] if unit is RUN else ["extra"])]
        match: Json = {"filter": rule.get("filter") or EVERY_RUN, "trace_filter": rule.get("trace_filter") or None}
        rows = run_rows(self.feedback.api, self.feedback.project, limit, fields, since=since, until=until, **match)
        traffic: dict[str, bool] = defaultdict(bool)
        for row in rows:
            run = row if unit is RUN else normalise(row)
            if not row.get("end_time") or (unit is THREAD and not thread_of(run)):
                continue
            given = [stats for key, stats in (row.get("feedback_stats") or {}).items() if key in self.live.keys]
            has_score = any(stats.get("avg") is not None or stats.get("values") for stats in given)
            traffic[row["id"] if unit is RUN else conversation_of(run)] |= has_score
        return traffic
