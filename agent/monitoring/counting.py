"""Counts every result of a project's rules, by whichever way takes fewer requests.

Feedback comes a hundred rows to a request. Runs come a thousand to a request, with the statistics of all their keys,
but those do not say who gave a score. So busy rules are counted from runs, and only doubtful runs from their rows.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched

from ..common import progress
from ..common.records import Json
from ..common.together import side_by_side
from ..evaluators.units import RUN
from ..workspace.evaluators import our_mark
from ..workspace.feedback import GivenScore, ProjectFeedback, given_in_statistics
from ..workspace.runs import scored_runs
from ..workspace.score_notes import ScoreNotes, configured_notes, notes_on
from .live import LiveRule
from .tally import KeyTally

BUSY_ABOVE_ROWS = 2000
RUNS_AT_A_TIME = 1000


@dataclass
class RuleTallies:
    live: LiveRule
    is_from_statistics: bool = False
    tallies: dict[str, KeyTally] = field(default_factory=dict)
    """By feedback key."""


def count_results(
    feedback: ProjectFeedback, rules: Sequence[LiveRule], failures_kept: int, only: Sequence[LiveRule] | None = None
) -> list[RuleTallies]:
    """`rules` are all of the project's, even where `only` some are counted."""
    users = Counter(key for live in rules for key in live.keys)

    def add(counted: RuleTallies, given: GivenScore) -> None:
        if given.key not in counted.tallies:
            counted.tallies[given.key] = KeyTally(_meaning(feedback, counted.live, given.key), failures_kept)
        counted.tallies[given.key].add(given)

    def count_rows(counted: RuleTallies) -> None:
        progress.report(f"Counting the scores of {counted.live.name}")
        for given in feedback.dated(filter(counted.live.gave, feedback.rows(counted.live.keys))):
            add(counted, given)

    counts = [RuleTallies(live) for live in (rules if only is None else only)]
    # One pass over the runs serves them all, so it is their rows together that it must beat.
    suited = {key: each for each in counts if _suits_statistics(each.live, users) for key in each.live.keys}
    if suited and feedback.has_more_than(BUSY_ABOVE_ROWS, suited):
        for counted in suited.values():
            counted.is_from_statistics = True
        for given in _from_statistics(feedback, {key: counted.live for key, counted in suited.items()}):
            add(suited[given.key], given)
    side_by_side(count_rows, [counted for counted in counts if not counted.is_from_statistics])
    return counts


def _suits_statistics(live: LiveRule, users: Counter[str]) -> bool:
    """A thread's feedback may be on no run, and only its row tells which of two rules wrote a shared key."""
    return live.unit is RUN and all(users[key] == 1 for key in live.keys)


def _from_statistics(feedback: ProjectFeedback, writers: dict[str, LiveRule]) -> Iterator[GivenScore]:
    rated_by_others = feedback.runs_rated_by_others(writers)
    runs = scored_runs(feedback.api, feedback.project, writers, feedback.since, feedback.until)
    for some in batched(runs, RUNS_AT_A_TIME):
        progress.report(f"Counting scores, back to {some[-1]['start_time'][:10]}")
        doubtful: dict[str, Json] = {}
        for run in some:
            results = [given_in_statistics(run, key) for key in run.get("feedback_stats") or {} if key in writers]
            if run["id"] in rated_by_others or None in results:
                doubtful[run["id"]] = run
            else:
                yield from filter(None, results)
        rows = (row for row in feedback.rows_on(doubtful, writers) if writers[row["key"]].gave(row))
        yield from feedback.dated(row | {"start_time": doubtful[row["run_id"]]["start_time"]} for row in rows)


def _meaning(feedback: ProjectFeedback, live: LiveRule, key: str) -> ScoreNotes:
    if noted := notes_on(live.hosted):
        return noted
    configured = None if our_mark(live.hosted) else configured_notes(feedback.api, key)
    return configured or ScoreNotes()
