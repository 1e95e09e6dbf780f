"""Whether a rule's filter has stopped matching while the project's traffic goes on, as after a run is renamed.

A project can hold several applications, and one of them may only be resting. So a silence counts only if it is far
longer than any that the filter has had before.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ..common.records import Json
from ..traces.masking import preview
from ..workspace.feedback import ProjectFeedback
from ..workspace.runs import start_times
from .live import LiveRule
from .records import Outage

SHORTEST_SILENCE = timedelta(days=1)
LOOK_BACK, WEEK, WEEKEND = timedelta(days=30), timedelta(days=7), timedelta(days=3)
FEWEST_OTHER_TRACES = 20
"""Fewer may be somebody's trials, while the application itself is off."""
STARTS_READ = 1000


@dataclass
class FilterHistory:
    feedback: ProjectFeedback
    live: LiveRule

    def outage(self, unlucky: float) -> Outage | None:
        now = self.feedback.until
        matches = self._starts(self.live.match, STARTS_READ, now)
        if not matches or now - matches[0] < SHORTEST_SILENCE:
            return None
        first, last = matches[-1], matches[0]
        if ((last - first) / (now - first)) ** (len(matches) - 1) >= unlucky:  # rare runs may all fall early by luck
            return None
        others = sum(start > last for start in self._starts({"is_root": True}, STARTS_READ, now))
        if others < FEWEST_OTHER_TRACES or self._may_be_resting(last, now - last):
            return None
        filters = " with ".join(filter(None, map(self.live.rule.get, ("filter", "trace_filter"))))
        text = (
            f"its filter {preview(filters, 200)} has matched no run since {last.date()}, "
            f"though the project has had at least {others:,} traces since. A release may have renamed something."
        )
        return Outage(state="stopped", text=text)

    def _may_be_resting(self, last: datetime, silence: timedelta) -> bool:
        """It looks back in steps of a third of this silence, and so finds any earlier one that was two thirds as long.

        Listing the runs instead would cover only hours of a busy application.
        """
        step = silence / 3
        reached = last
        while earlier := self._starts(self.live.match, 1, reached - step):
            reached -= step
            if reached - earlier[0] > step:
                return True
        has_seen_a_weekend = last - reached + step >= WEEK
        return reached == last or (silence <= WEEKEND and not has_seen_a_weekend)

    def _starts(self, match: Json, limit: int, until: datetime) -> list[datetime]:
        """The newest first."""
        since = self.feedback.until - LOOK_BACK
        if until <= since:
            return []
        return start_times(self.feedback.api, self.feedback.project, limit, since, match | {"until": until})
