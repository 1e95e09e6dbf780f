"""Whether an evaluator has gone blind: it gives errors, or no score to traffic that it should have scored.

A nightly job asks 90 times a quarter, so each test is far stricter than `audit`'s, which someone reads once.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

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
from .contrast import chance_of_split
from .live import LiveRule
from .lost_traffic import SHORTEST_SILENCE, FilterHistory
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
RAREST_USE = 0.02
"""The share of runs that an evaluator with no score at all is taken to apply to."""
INSTANT = timedelta(microseconds=1)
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
        if not rule.get("sampling_rate"):
            return None
        is_listable = not (rule.get("tree_filter") or rule.get("thread_filter"))  # not on every server
        if is_listable and (stop := self._unscored() or self._passed_over()):
            return stop
        if self._scored_at and self.feedback.until - self._last_score < SHORTEST_SILENCE:
            return None
        return FilterHistory(self.feedback, self.live).outage(UNLUCKY)

    def _unscored(self) -> Outage | None:
        """Until its rule was last saved, it may have been paused, or sampled less. So only later runs count here."""
        rule, rate = self.live.rule, self.live.rule["sampling_rate"]
        since = max(self._last_score, self._saved)
        if since >= self._due_until or (self._passes_over_runs and self._due_until - since < LULL):
            return None
        unscored = len(self._traffic(since + INSTANT, self._due_until))
        if (1 - min(rate, 1 - USUAL_ERRORS)) ** unscored >= UNLUCKY:
            return None
        if self._passes_over_runs and not self._should_have_applied(unscored, rate):
            return None
        matched = f"at least {self.live.unit.counted(unscored)} matched its rule"
        text = f"it has given no score since {since.date()}, though {matched}."
        if rule.get("spend_limit"):
            text += " It may have reached its weekly limit."
        return Outage(state="stopped", text=text)

    def _passed_over(self) -> Outage | None:
        """A run that the evaluator is known to have been given counts, whatever was done to its rule afterwards."""
        since = self._last_score
        if not self._passes_over_runs or self._saved <= since or self._due_until - since < LULL:
            return None
        given = {each.run_id for tally in self.tallies for each in tally.passed_over}
        given |= {log.get("run_id", "") for log in self._successes}
        unscored = len(self._traffic(since + INSTANT, self._due_until, among=given))
        if not unscored or not self._should_have_applied(unscored, rate=1):
            return None
        ran = f"it ran on at least {self.live.unit.counted(unscored)}"
        return Outage(state="stopped", text=f"it has given no score since {since.date()}, though {ran}.")

    @property
    def _scored_at(self) -> list[datetime]:
        return [start for tally in self.tallies for start in tally.scored_between]

    @property
    def _last_score(self) -> datetime:
        return max(self._scored_at, default=self.feedback.since)

    @property
    def _saved(self) -> datetime:
        return moment(self.live.rule.get("updated_at") or self.feedback.until.isoformat())

    @property
    def _due_until(self) -> datetime:
        return self.feedback.until - self._delay

    @property
    def _successes(self) -> list[Json]:
        return [log for log in self.live.logs if logged_outcome(log) == "success"]

    @cached_property
    def _delay(self) -> timedelta:
        if self.live.unit is RUN:
            return LATE
        return LONG_THREAD + timedelta(seconds=idle_seconds(self.feedback.api, self.feedback.project))

    @property
    def _passes_over_runs(self) -> bool:
        """It says that it does not apply to some, or its log shows it running and writing nothing."""
        ran_at = [moment(log["end_time"]) for log in self._successes if log.get("end_time")]
        has_run_since = bool(ran_at) and max(ran_at) > self._last_score + self._delay
        return has_run_since or any(tally.passed_over for tally in self.tallies)

    def _should_have_applied(self, unscored: int, rate: float) -> bool:
        """To one of these at least, going by how often it used to. `rate` is the share of them that it was given."""
        if not self._scored_at:
            return (1 - rate * RAREST_USE) ** unscored < UNLUCKY
        earlier = self._traffic(min(self._scored_at), self._last_score + INSTANT)
        return chance_of_split(sum(earlier.values()), len(earlier), 0, unscored) < UNLUCKY

    def _traffic(self, since: datetime, until: datetime, among: set[str] | None = None) -> dict[str, bool]:
        """The newest finished runs or threads that its rule matches, and whether each has a score."""
        rule, unit = self.live.rule, self.live.unit
        limit = min(round(SAMPLED_RUNS_READ / rule["sampling_rate"]), MOST_RUNS_READ)
        fields = ["id", "end_time", "feedback_stats", *([] if unit is RUN else ["extra"])]
        match: Json = self.live.match | {"since": since, "until": until}
        rows = run_rows(self.feedback.api, self.feedback.project, limit, fields, **match)
        traffic: dict[str, bool] = defaultdict(bool)
        for row in rows:
            if among is not None and row["id"] not in among:
                continue
            run = row if unit is RUN else normalise(row)
            if not row.get("end_time") or (unit is THREAD and not thread_of(run)):
                continue
            given = [stats for key, stats in (row.get("feedback_stats") or {}).items() if key in self.live.keys]
            has_score = any(stats.get("avg") is not None or stats.get("values") for stats in given)
            traffic[row["id"] if unit is RUN else conversation_of(run)] |= has_score
        return traffic
