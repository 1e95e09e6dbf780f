"""Turns corrections, human feedback and queue answers made in LangSmith into labels. None was drawn at random."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC
from functools import cache
from typing import NamedTuple

from ..common.records import Json
from ..errors import BadInput
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..traces.masking import preview
from ..traces.run import canonical_id, moment
from ..workspace.api import Api, Refused
from ..workspace.corrections import SETTLED, FeedbackSearch, PartRead, correction_in, result_in
from ..workspace.evaluators import is_ours_for, list_evaluators
from ..workspace.failure_filter import failure_filter
from ..workspace.feedback import IN_THE_UI, kind_of_source
from ..workspace.queues import ANSWERS
from ..workspace.score_notes import notes_on
from ..workspace.targets import Target
from .label_store import LabelStore
from .labels import CORRECTION, REVIEW, Label

LONGEST_NOTE = 500
_PROGRAMS = ("model", "auto_eval")


class Gathered(NamedTuple):
    new: int = 0
    remarks: Sequence[Remark] = ()
    """Why some may be missing."""


def gather(
    api: Api,
    target: Target,
    evaluator: Evaluator,
    store: LabelStore,
    live_name: str | None = None,
    *,
    run_ids: Collection[str] | None = None,
    seeks_corrections: bool = True,
) -> Gathered:
    """Of the whole project, or only of `run_ids`. Corrections are slow to find, and bind only a revision."""
    if target.kind != "project":
        return Gathered()
    name = live_name or evaluator.name
    key = name if evaluator.feedback_key == evaluator.name else evaluator.feedback_key
    search = FeedbackSearch(api, target, name, key)
    as_live = cache(lambda: _graded_as_live(api, target, evaluator, name))
    try:
        if run_ids is not None:
            rows, part = search.on_runs(run_ids)
        elif seeks_corrections:
            rows, part = search.everywhere(lambda: _filter_of_failures(as_live(), name))
        else:
            rows, part = search.added_by_people()
        graded = as_live() if any(row["key"] == key and _is_by_a_person(row) for row in rows) else evaluator
    except Refused as refusal:
        message = f"Corrections and reviews in LangSmith could not be read ({refusal.status}), so none was added."
        return Gathered(remarks=[Remark(kind="hosted_labels_unread", message=message)])
    by_run = defaultdict(list)
    for row in rows:
        if row.get("run_id"):
            by_run[canonical_id(row["run_id"])].append(row)
    labels = {run_id: label for run_id, some in by_run.items() if (label := _label_of(some, graded, key))}
    new = store.take_hosted(labels, withdrawn=by_run.keys() - labels.keys())
    return Gathered(new, [_what_was_searched(part)] if part else [])


def _filter_of_failures(evaluator: Evaluator, name: str) -> str | None:
    try:
        return failure_filter(evaluator.model_copy(update={"name": name}), on_roots=False)
    except BadInput:  # its scores have no pass or fail
        return None


def _what_was_searched(part: PartRead) -> Remark:
    searched = f"{part.scores:,} of the scores given in the last 24 hours"
    if part.whole_days:
        searched = f"the newest {part.scores:,} scores, with all those of the last {24 * part.whole_days} hours"
    if part.has_every_failure:
        searched += ", and on every run that LangSmith lists as failing"
    elif part.failures:
        searched += f", and on the newest {part.failures:,} runs that LangSmith lists as failing"
    message = f"It has too many scores to read them all. Corrections were sought among {searched}."
    fix = "All feedback that people added, and every answer in its queue, was read. See `evalsmith route`."
    return Remark(kind="hosted_labels_unread", message=message, fix=fix)


def _label_of(rows: Sequence[Json], evaluator: Evaluator, key: str) -> Label | None:
    """The latest word on one run. Reviewers who disagree say nothing until they have settled it."""
    answers = [row for row in rows if row["key"] != key and kind_of_source(row) not in _PROGRAMS]
    settled = [row for row in answers if row["key"].endswith(SETTLED)]
    said = [_label(row, verdict, REVIEW) for row in settled or answers if (verdict := _answer(row))]
    if len({label.verdict for label in said}) > 1:
        said = []
    for row in rows:
        if row["key"] == key and (verdict := _second_opinion(row, evaluator)):
            said.append(_label(row, verdict, CORRECTION))
    return max(said, key=lambda label: label.at, default=None)


def _answer(row: Json) -> str | None:
    value = str(row.get("value")).lower()
    if value in ANSWERS:
        return value
    return next((verdict for verdict, score in ANSWERS.items() if row.get("score") == score), None)


def _second_opinion(row: Json, evaluator: Evaluator) -> str | None:
    """A person's score under the evaluator's own key, which is on the evaluator's scale."""
    if not _is_by_a_person(row):
        return None
    score, value = result_in(correction_in(row) or row, has_categories=bool(evaluator.failing))
    outcome = evaluator.outcome_for(score, value)
    return outcome if outcome in ANSWERS else None


def _is_by_a_person(row: Json) -> bool:
    return bool(correction_in(row)) or kind_of_source(row) == IN_THE_UI


def _label(row: Json, verdict: str, origin: str) -> Label:
    given_at = moment(row.get("modified_at") or row["created_at"]).astimezone(UTC)
    # The comment on a corrected score is the evaluator's.
    reason = None if correction_in(row) else row.get("comment")
    note = preview(reason, LONGEST_NOTE) if reason else None
    return Label(verdict, at=given_at.isoformat(timespec="microseconds"), note=note, origin=origin)


def _graded_as_live(api: Api, target: Target, evaluator: Evaluator, name: str) -> Evaluator:
    """People corrected the live version, so a local edit that turns its scale round must not turn them round."""
    for hosted in list_evaluators(api, name):
        notes = notes_on(hosted)
        if notes and is_ours_for(hosted, target):
            live: Json = {"better": notes.better}
            live |= notes.model_dump(include={"pass_at", "failing", "range"}, exclude_none=True)
            return evaluator.model_copy(update={key: live[key] for key in live if hasattr(evaluator, key)})
    return evaluator
