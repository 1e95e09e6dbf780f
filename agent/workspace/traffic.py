"""How many runs a rule would see. LangSmith may allow one request for statistics in ten seconds, so few are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ..common.records import Json
from ..evaluators.units import RUN, THREAD, Unit
from ..traces.filter_writing import all_of
from ..traces.pace import DAY, WEEK, Week, daily_pace, sittings
from ..traces.records import Run
from ..traces.run import moment, thread_of
from ..traces.thread import conversation_of
from .api import Api
from .idle_time import idle_seconds
from .rule_filters import keeps_to_roots
from .runs import EVERY_RUN, ROOTS_ONLY, start_times, thread_starts
from .snapshot import once_a_snapshot
from .targets import Target

LISTED_RUNS = 1000
"""Up to this many, one light query counts them."""


def scored_runs_filter(rule_filter: str | None, trace_filter: str | None) -> str | None:
    """A trace filter speaks of the root, so it can join the filter only where that keeps to roots."""
    return all_of(rule_filter, trace_filter) if keeps_to_roots(rule_filter) else rule_filter


@dataclass(frozen=True)
class Traffic:
    """The runs of a project that a rule's two filters let through."""

    api: Api
    project: Target
    filter: str | None
    trace_filter: str | None = None
    unit: Unit = RUN
    """For a thread or a trajectory, each count is of those, and one that is resumed counts again."""

    def runs_per_day(self, sample: Sequence[Run]) -> float | None:
        """`sample` shows whether there were runs before this week."""
        now, starts, in_week, in_day = self._this_week()
        known = [*starts, *(moment(run["start_time"]) for run in sample if run.get("start_time"))]
        if in_week > len(starts):  # the earliest were not listed
            known.append(moment(self.project.started) if self.project.started else now - WEEK)
        first = min(known, default=now)
        pace = daily_pace(Week(now, first, in_week, in_day, starts))
        return pace and pace * self._scores_per_run(now - WEEK)

    def runs_since(self, since: datetime) -> int:
        listed = len(self._starts(since))
        runs = listed if listed < LISTED_RUNS else self._counted_by_server(since)
        return runs and round(runs * self._scores_per_run(since))

    @once_a_snapshot
    def _this_week(self) -> tuple[datetime, list[datetime], int, int]:
        """The time, the starts of the newest runs, and how many there were in the last week and the last day."""
        now = datetime.now(UTC)
        starts = self._starts(now - WEEK)
        in_week, in_day = len(starts), sum(start >= now - DAY for start in starts)
        if in_week == LISTED_RUNS:
            in_week = self._counted_by_server(now - WEEK)
        if in_day == LISTED_RUNS:
            in_day = self._counted_by_server(now - DAY)
        return now, starts, in_week, in_day

    def _scores_per_run(self, since: datetime) -> float:
        if self.unit is RUN:
            return 1
        runs = thread_starts(self.api, self.project, LISTED_RUNS, since, self._match)
        scored = [run for run in runs if self.unit is not THREAD or thread_of(run)]
        turns = [(conversation_of(run), moment(run["start_time"])) for run in scored]
        idle_time = timedelta(seconds=idle_seconds(self.api, self.project))
        return len(sittings(turns, idle_time)) / max(len(runs), 1)

    @property
    def _match(self) -> Json:
        # With no filter, a rule scores every child run too.
        match: Json = {"is_root": True} if self.filter == ROOTS_ONLY else {"filter": self.filter or EVERY_RUN}
        return match | ({"trace_filter": self.trace_filter} if self.trace_filter else {})

    def _starts(self, since: datetime) -> list[datetime]:
        return start_times(self.api, self.project, LISTED_RUNS, since, self._match)

    def _counted_by_server(self, since: datetime) -> int:
        body = {"session": [self.project.id], "start_time": since.isoformat(), **self._match}
        return int(self.api.query("/api/v1/runs/stats", body).get("run_count") or 0)
