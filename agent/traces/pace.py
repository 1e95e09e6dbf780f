"""How many runs a day to expect, from when the latest ones started."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

DAY = timedelta(days=1)
WEEK = timedelta(days=7)
SHORTEST_SPAN = timedelta(minutes=10)
"""Anything shorter is a burst, and says nothing of a day."""
FEWEST_IN_A_LAUNCH = 20
SHARE_IN_A_LAUNCH = 0.8
TRIAL_SHARE = 0.05
"""The earliest runs of a launch may be trials from hours before it."""
USUAL_IDLE_TIME = timedelta(minutes=10)
"""How long a thread must be quiet before LangSmith scores it, unless its project says otherwise."""


@dataclass(frozen=True)
class Week:
    end: datetime
    first_run: datetime
    """The earliest that is known of, which may be from before this week."""
    runs: int
    runs_in_last_day: int
    latest_starts: Sequence[datetime]


def daily_pace(week: Week) -> float | None:
    """The busier of the last day and the last week. None if there is too little to tell from."""
    if not week.runs:
        return None
    age = week.end - week.first_run
    in_day = week.runs_in_last_day
    has_just_launched = in_day >= max(FEWEST_IN_A_LAUNCH, SHARE_IN_A_LAUNCH * week.runs)
    if age < DAY or has_just_launched:
        return _pace_since_launch(week)
    return max(in_day, week.runs / (min(age, WEEK) / DAY))


def sittings(turns: Iterable[tuple[str, datetime]], idle_time: timedelta = USUAL_IDLE_TIME) -> list[datetime]:
    """When each thread began or was resumed, from each turn's thread and start.

    Whether LangSmith scores a resumed thread again is unknown, so a price assumes that it does.
    """
    previous: dict[str, datetime] = {}
    starts = []
    for thread, start in sorted(turns):
        if thread not in previous or start - previous[thread] >= idle_time:
            starts.append(start)
        previous[thread] = start
    return starts


def _pace_since_launch(week: Week) -> float | None:
    starts = sorted(start for start in week.latest_starts if start >= week.end - DAY)
    starts = starts[int(TRIAL_SHARE * len(starts)) :]
    if not starts or (span := week.end - starts[0]) < SHORTEST_SPAN:
        return None
    return max(week.runs_in_last_day, len(starts) / (span / DAY))
