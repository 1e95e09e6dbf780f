"""Whether an evaluator's failure rate has risen, and since which day. `common/levels.py` explains the test."""

import datetime
from collections.abc import Sequence
from math import inf

from ..common.levels import step_up
from ..common.records import Data
from ..common.trials import Trials


class Day(Data):
    date: datetime.date
    scored: int
    failed: int


class Rise(Data):
    since: datetime.date
    before: float
    """The failure rate until then, from 0 to 1."""
    after: float
    """The rate at which it stands now."""


def find_rise(days: Sequence[Day], age: float = inf) -> Rise | None:
    """None if the rate is steady, has fallen, or rose and has come back. `age` is the rule's, in days."""
    days = sorted(days, key=lambda day: day.date)
    step = step_up([Trials(day.scored, day.failed) for day in days], age)
    if step is None:
        return None
    return Rise(since=days[step.start].date, before=step.before, after=step.after)
