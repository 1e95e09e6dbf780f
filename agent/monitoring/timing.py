"""What "about then" means, beside the day of a rise."""

from datetime import UTC, date, timedelta

from ..traces.run import moment

NEAR = timedelta(days=2)
"""The day of a rise is an estimate, and can be this far out."""


def day_of(time: str) -> date:
    return moment(time).astimezone(UTC).date()


def is_near(day: date, rise_day: date) -> bool:
    return abs(day - rise_day) <= NEAR
