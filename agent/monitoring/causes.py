"""Beside a rise: is it the application, or the evaluator?"""

from datetime import date

from ..settings import Settings
from ..workspace.feedback import ProjectFeedback
from .edits import Edits
from .failures import is_corrected_to_a_pass, rows_by_run
from .history import History
from .live import LiveRule
from .recheck import Recheck, not_checked
from .records import Cause, Watched
from .shape import shape_cause
from .tally import KeyTally


def causes_of(
    settings: Settings, feedback: ProjectFeedback, history: History, live: LiveRule, watched: Watched, tally: KeyTally
) -> list[Cause]:
    if watched.change is None:
        return []
    since = watched.change.since
    if watched.name == live.name:
        rechecked = Recheck(settings, feedback, live, tally.notes.grading).causes()
    else:
        rechecked = not_checked("it writes several keys, and they do not say which they are of")
    return [
        *Edits(feedback.api, live, since, history.sightings[live.id]).causes(),
        shape_cause(feedback, live, tally, since),
        *rechecked,
        *_corrections(feedback, live, watched.key, tally, since),
    ]


def _corrections(feedback: ProjectFeedback, live: LiveRule, key: str, tally: KeyTally, since: date) -> list[Cause]:
    rows = rows_by_run(feedback.rows_on(tally.sample(["fail"], since=since), [key]), live, key).values()
    corrected = sum(is_corrected_to_a_pass(row, tally.notes) for row in rows)
    text = f"Of {len(rows)} failures read since the rise, people have corrected {corrected} to a pass in LangSmith."
    return [Cause(subject="corrections", finding="suspect", text=text)] if corrected else []
