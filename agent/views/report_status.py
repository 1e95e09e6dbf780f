"""What to say first of a live evaluator. One that has stopped scoring is never called steady."""

import datetime
from itertools import pairwise
from typing import Literal, NamedTuple

from ..common.display import Tone, counted
from ..common.trials import share
from ..monitoring.records import Watched

SHORT_BASELINE_DAYS = 7
QUIET_DAYS = 2
"""Today may only just have begun, so a day with no score is not yet a stop."""

type State = Literal["worse", "paused", "erroring", "no scores", "stopped", "not graded", "too early", "no rise"]


class Health(NamedTuple):
    state: State
    tone: Tone
    text: str
    """Follows the evaluator's name."""


def health_of(watched: Watched, today: datetime.date) -> Health:
    silence = _silence(watched, today)
    if rise := watched.change:
        text = f"failures rose from {share(rise.before)} to {share(rise.after)}, since {rise.since}."
        if silence:
            text += f" Also, {silence.text}"
        return Health("worse", "problem", text)
    if silence:
        return silence
    if watched.failed is None:
        text = f"{counted(watched.scored, 'score')} with no pass or fail, so a rise cannot be looked for."
        return Health("not graded", "plain", text)
    failed = f"{watched.failed:,} of {watched.scored:,} failed ({share(watched.failed / watched.scored)})"
    if len(_scored_dates(watched)) == 1:
        return Health("too early", "plain", f"{failed}, all on one day, so there is nothing to compare with yet.")
    if watched.failed > watched.scored / 2:
        return Health("no rise", "warning", f"{failed}, which is most of them. No rise was found.")
    if (days := len(_scored_dates(watched))) < SHORT_BASELINE_DAYS:
        return Health("no rise", "good", f"{failed}. No rise was found, but {days} days are little to compare with.")
    return Health("no rise", "good", f"{failed}. No rise was found.")


def utc_today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


def _silence(watched: Watched, today: datetime.date) -> Health | None:
    """Why its figures do not describe today's runs, if they do not."""
    if outage := watched.outage:
        return Health(outage.state, "problem", outage.text)
    if not watched.enabled:
        return Health("paused", "warning", "its rule is paused, so new runs are not scored.")
    if watched.daily and (last := watched.daily[-1]).errors > last.scored:
        text = f"on {last.date} it gave {counted(last.errors, 'error')} and {counted(last.scored, 'score')}."
        return Health("erroring", "warning", text)
    dates = _scored_dates(watched)
    if not dates and watched.errors.count:
        return Health("erroring", "warning", f"it gave {counted(watched.errors.count, 'error')} and no score.")
    passed_over = counted(watched.passed_over, watched.unit)
    if not dates and watched.passed_over:
        return Health("no scores", "warning", f"it has no scores in these days: it did not apply to {passed_over}.")
    if not dates:
        return Health("no scores", "warning", "it has no scores in these days.")
    longest_gap = max(((later - earlier).days for earlier, later in pairwise(dates)), default=0)
    if (today - dates[-1]).days >= max(QUIET_DAYS, longest_gap + 1):
        reason = ", which sampling or a lack of matching runs may explain"
        if watched.passed_over:
            reason = f": it did not apply to the {passed_over} that it was given"
        return Health("stopped", "warning", f"it has scored no run since {dates[-1]}{reason}.")
    return None


def _scored_dates(watched: Watched) -> list[datetime.date]:
    return [day.date for day in watched.daily if day.scored]
