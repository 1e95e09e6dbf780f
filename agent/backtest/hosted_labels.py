"""Turns corrections, human feedback and queue answers made in LangSmith into labels. None was drawn at random."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC
from typing import NamedTuple

from ..common.records import Json
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..traces.masking import preview
from ..traces.run import canonical_id, moment
from ..workspace.api import Api, Refused
from ..workspace.corrections import MOST_SCORES, SETTLED, feedback_to_search
from ..workspace.evaluators import is_ours_for, list_evaluators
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


def gather(api: Api, target: Target, evaluator: Evaluator, store: LabelStore, live_name: str | None = None) -> Gathered:
    if target.kind != "project":
        return Gathered()
    name = live_name or evaluator.name
    key = name if evaluator.feedback_key == evaluator.name else evaluator.feedback_key
    try:
        rows, is_complete = feedback_to_search(api, target, name, key)
        if any(row["key"] == key and _is_by_a_person(row) for row in rows):
            evaluator = _graded_as_live(api, target, evaluator, name)
    except Refused as refusal:
        message = f"Corrections and reviews in LangSmith could not be read ({refusal.status}), so none was added."
        return Gathered(remarks=[Remark(kind="hosted_labels_unread", message=message)])
    by_run = defaultdict(list)
    for row in rows:
        if row.get("run_id"):
            by_run[canonical_id(row["run_id"])].append(row)
    labels = {run_id: label for run_id, some in by_run.items() if (label := _label_of(some, evaluator, key))}
    new = store.take_hosted(labels, withdrawn=by_run.keys() - labels.keys() if is_complete else ())
    if is_complete:
        return Gathered(new)
    message = f"Only about the newest {MOST_SCORES:,} scores in LangSmith were searched for corrections."
    fix = "Answers in an annotation queue are read apart from these; see `evalsmith route`."
    return Gathered(new, [Remark(kind="hosted_labels_unread", message=message, fix=fix)])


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
    given = _correction(row) or row
    score, value = given.get("score"), given.get("value")
    if evaluator.failing and isinstance(value, str):
        score = None  # the UI sends a category's number too
    elif not isinstance(score, int | float):
        return None
    outcome = evaluator.outcome_for(score, value)
    return outcome if outcome in ANSWERS else None


def _correction(row: Json) -> Json:
    """The API also allows plain text there, which is no verdict."""
    correction = row.get("correction")
    return correction if isinstance(correction, dict) else {}


def _is_by_a_person(row: Json) -> bool:
    return bool(_correction(row)) or kind_of_source(row) == IN_THE_UI


def _label(row: Json, verdict: str, origin: str) -> Label:
    given_at = moment(row.get("modified_at") or row["created_at"]).astimezone(UTC)
    # The comment on a corrected score is the evaluator's.
    reason = None if _correction(row) else row.get("comment")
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
