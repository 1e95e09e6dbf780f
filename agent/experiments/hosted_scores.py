"""Waits for the scores that attached evaluators give to an experiment's runs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..common import progress
from ..common.display import counted
from ..common.records import Json
from ..workspace.api import Api
from ..workspace.experiments import experiment_feedback
from ..workspace.feedback import rule_named_in
from ..workspace.rules import logged_error, logged_outcome, rule_logs
from ..workspace.score_notes import ScoreNotes
from .attached import AttachedEvaluator
from .marks import ExampleMark, Marks, mark_in, newest_rows

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 15.0


class ExampleRun(NamedTuple):
    id: str
    example_id: str
    error: str | None


@dataclass
class HostedScores:
    """Under one key."""

    notes: ScoreNotes
    marks: Marks
    missing: int = 0
    """Runs that LangSmith has not scored."""
    awaited: int = 0
    """Those of them whose score may yet come."""


def await_scores(
    api: Api, attached: Sequence[AttachedEvaluator], experiment_id: str, runs: Sequence[ExampleRun], seconds: float
) -> dict[str, HostedScores]:
    """By key, when all have come or the time is up."""
    deadline, pause = time.monotonic() + seconds, FIRST_PAUSE_SECONDS
    # Both are kept between looks: pages shift while rows arrive, and only a rule's latest logs are listed.
    rows: dict[tuple[str, str], Json] = {}
    logs: dict[str, dict[str, Json]] = {evaluator.rule_id: {} for evaluator in attached}
    while True:
        rows |= newest_rows(experiment_feedback(api, experiment_id))
        scores: dict[str, HostedScores] = {}
        for evaluator in attached:
            logs[evaluator.rule_id] |= {log.get("run_id", ""): log for log in rule_logs(api, evaluator.rule_id)}
            scores |= _scores_of(evaluator, runs, rows, logs[evaluator.rule_id])
        awaited, left = sum(each.awaited for each in scores.values()), deadline - time.monotonic()
        if not awaited or left <= 0:
            return scores
        progress.report(f"Waiting for {counted(awaited, 'score')} from LangSmith, for up to {left:.0f} s more")
        time.sleep(min(pause, left))
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def _scores_of(
    evaluator: AttachedEvaluator, runs: Sequence[ExampleRun], rows: dict[tuple[str, str], Json], logs: dict[str, Json]
) -> dict[str, HostedScores]:
    # A failure is filed under the rule's name, and code may choose its key by the run.
    unforeseen = {
        place: row
        for place, row in rows.items()
        if row["key"] not in evaluator.keys and rule_named_in(row) == evaluator.rule_id
    }
    otherwise = {run_id: mark_in(row, ScoreNotes()) for (_, run_id), row in unforeseen.items()}
    other_keys = {key for (key, _), row in unforeseen.items() if mark_in(row, ScoreNotes()).is_scored}
    scores = {}
    for key, notes in (evaluator.keys | dict.fromkeys(sorted(other_keys), ScoreNotes())).items():
        found = scores[key] = HostedScores(notes, {})
        for run in runs:
            log, mark = logs.get(run.id, {}), None
            if (key, run.id) in rows:
                mark = mark_in(rows[key, run.id], notes)
            elif error := logged_error(log):
                mark = ExampleMark(comment=error, fault="evaluator")
            elif other := otherwise.get(run.id):
                mark = other if other.fault else ExampleMark()
            if run.error:  # it counts against a gate whatever its score, and a judge's rule may pass over it
                mark = (mark or ExampleMark()).after_crash(run.error)
            if mark is not None:
                found.marks[run.example_id] = mark
            elif evaluator.scores_all:
                found.missing += 1
                if logged_outcome(log) != "skipped":
                    found.awaited += 1
    return scores
