"""The runs that an evaluator failed, and those on which it broke."""

from collections.abc import Iterable, Sequence

from ..common.records import Json
from ..common.together import together
from ..traces.masking import preview
from ..traces.reading.reader import Reader
from ..traces.records import Run
from ..traces.run import moment
from ..workspace.corrections import correction_in, result_in
from ..workspace.feedback import GivenScore, ProjectFeedback
from ..workspace.links import ProjectLinks
from ..workspace.rules import logged_error
from ..workspace.runs import runs_by_id
from ..workspace.score_notes import ScoreNotes
from ..workspace.scores import feedback_error, outcome_of
from .live import LiveRule
from .records import EvaluatorErrors, Failure
from .tally import ERRORS_KEPT, KeyTally

EXCERPT_LENGTH = 300
ERROR_EXAMPLES = 3


def rows_by_run(rows: Iterable[Json], live: LiveRule, key: str) -> dict[str, Json]:
    """The rule's latest row on each run."""
    own = [row for row in rows if row["key"] == key and live.gave(row)]
    return {row["run_id"]: row for row in sorted(own, key=lambda row: row.get("created_at") or "")}


def is_corrected_to_a_pass(row: Json, notes: ScoreNotes) -> bool:
    return outcome_of(notes, *result_in(correction_in(row), has_categories=bool(notes.failing))) == "pass"


def failures_in(
    feedback: ProjectFeedback, links: ProjectLinks, tallied: Sequence[tuple[LiveRule, KeyTally]]
) -> list[list[Failure]]:
    """For each tally. Their runs and rows are fetched together."""
    failed = [given for _, tally in tallied for given in tally.failures]
    ids = sorted({given.run_id for given in failed if given.run_id})
    rows, runs = together(
        lambda: list(feedback.rows_on(ids, {given.key for given in failed})),
        lambda: runs_by_id(feedback.api, feedback.project, ids),
    )
    return [_failures(feedback, links, live, tally, rows, runs) for live, tally in tallied]


def _failures(
    feedback: ProjectFeedback, links: ProjectLinks, live: LiveRule, tally: KeyTally, rows: list[Json], runs: list[Run]
) -> list[Failure]:
    if not (tally.has_verdicts and tally.failures):
        return []
    ids = {given.run_id for given in tally.failures}
    own_rows = rows_by_run(rows, live, tally.failures[0].key)
    readings = {reading.run["id"]: reading for reading in Reader([run for run in runs if run["id"] in ids]).readings}

    def failure(given: GivenScore) -> Failure:
        row, reading = own_rows.get(given.run_id, {}), readings.get(given.run_id)
        thread = _excerpt(feedback, given.thread_id) or None
        # A thread's id can be an email address, which its link would give away.
        link = links.run(given.run_id) if given.run_id else links.project
        if thread and thread == given.thread_id:
            link = links.thread(thread)
        return Failure(
            run_id=given.run_id,
            date=given.start.date(),
            link=link,
            request=_excerpt(feedback, reading.shown("request") if reading else None),
            answer=_excerpt(feedback, reading.shown("answer") if reading else None),
            comment=_excerpt(feedback, row.get("comment")),
            result=_excerpt(feedback, given.value) if given.score is None else f"{given.score:g}",
            thread_id=thread,
            is_corrected=is_corrected_to_a_pass(row, tally.notes),
        )

    return [failure(given) for given in tally.failures]


def error_messages(feedback: ProjectFeedback, live: LiveRule, errors: Sequence[GivenScore]) -> list[str]:
    """Statistics count an error and leave out its message, which is then read from its row."""
    unread = [given.run_id for given in errors if not given.error][:ERROR_EXAMPLES]
    rows = filter(live.gave, feedback.rows_on(unread, live.keys))
    return list(filter(None, [*(given.error for given in errors), *map(feedback_error, rows)]))


def errors_in(
    feedback: ProjectFeedback, live: LiveRule, tallies: Sequence[KeyTally], *, brief: bool
) -> EvaluatorErrors:
    """An error can be in the feedback, in the rule's log, or in both, and is counted once."""
    errors = [given for tally in tallies for given in tally.errors]
    count = sum(tally.count("crashed") for tally in tallies)
    known = {given.run_id or given.thread_id for given in errors}
    logged = {
        log.get("run_id") or log.get("thread_id"): message
        for log in live.logs
        if (message := logged_error(log)) and moment(log.get("end_time") or "9999-01-01") >= feedback.since
    }
    if count <= ERRORS_KEPT:  # above that, the log's may be among those that were not kept
        count += len(logged.keys() - known)
    messages = [] if brief else [*error_messages(feedback, live, errors), *logged.values()]
    examples = list(dict.fromkeys(_excerpt(feedback, message) for message in dict.fromkeys(messages)))
    return EvaluatorErrors(count=count, examples=examples[:ERROR_EXAMPLES])


def _excerpt(feedback: ProjectFeedback, text: str | None) -> str:
    return preview(feedback.api.settings.without_keys(text or ""), EXCERPT_LENGTH)
