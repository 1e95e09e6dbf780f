"""The runs of a backtest that are worth showing."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..sources.selection import Selection
from ..traces.abridging import selected
from ..traces.masking import preview
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.thread import is_whole
from ..traces.transcript import masked_role, transcript_of
from .offence import Rescoring, offending_turn
from .results import ChangedVerdict, Comparison, Excerpt, Report, Result

WORST_SHOWN = 5
CATEGORIES_SHOWN = 6
CHANGES_SHOWN = 3
REQUESTS_SHOWN = 6
SHOWN_CHARACTERS = 300
TURN_CHARACTERS = 1200


def add_excerpts(report: Report, sample: Sequence[Run], selection: Selection, score: Rescoring | None = None) -> None:
    """`score`, where scoring again is free, finds the turn at fault."""
    report.worst = _excerpts(_worst(report, sample), sample, selection, score)
    report.of_each_category = _excerpts(_one_of_each_category(report.results), sample, selection)


def _worst(report: Report, sample: Sequence[Run]) -> list[Result]:
    at_hand, better = {run["id"] for run in sample}, report.better
    poor = filter(_can_be_poor, report.poor_results())
    # Among equals, runs already at hand save reading the source again.
    return heapq.nsmallest(WORST_SHOWN, poor, key=lambda result: (result.merit(better), result.run_id not in at_hand))


def _one_of_each_category(results: Sequence[Result]) -> list[Result]:
    """Of the commonest that do not fail, since the others are among the worst."""
    categorised = [result for result in results if result.value is not None and result.outcome != "fail"]
    commonest = Counter(result.value for result in categorised).most_common(CATEGORIES_SHOWN)
    first = {result.value: result for result in reversed(categorised)}
    return [first[category] for category, _ in commonest]


def _excerpts(
    results: Sequence[Result], sample: Sequence[Run], selection: Selection, score: Rescoring | None = None
) -> list[Excerpt]:
    wanted, runs = {result.run_id for result in results}, {run["id"]: run for run in sample}
    if not wanted <= runs.keys():
        runs = {run["id"]: run for run in selection.having(wanted)}
    return [_excerpt(each, selection.reader.read(runs[each.run_id]), score) for each in results if each.run_id in runs]


def comparison_of(before: Sequence[Result], after: Sequence[Result], readings: Sequence[Reading]) -> Comparison:
    by_id = {reading.run["id"]: reading for reading in readings}
    now = {result.run_id: result for result in after if result.run_id in by_id}
    changed = [old for old in before if old.differs_from(now[old.run_id])]
    examples = [
        ChangedVerdict(before=replace(old, comment=""), after=_excerpt(now[old.run_id], by_id[old.run_id]))
        for old in changed[:CHANGES_SHOWN]
    ]
    return Comparison(compared=len(before), changed=len(changed), examples=examples)


def _can_be_poor(result: Result) -> bool:
    """Categories have no order, so only a failing one is."""
    return result.outcome == "fail" or (result.outcome == "scored" and result.value is None)


def _excerpt(result: Result, reading: Reading, score: Rescoring | None = None) -> Excerpt:
    passages = transcript_of(reading)
    shown = offending_turn(reading, passages, result, score)
    if shown and is_whole(reading.run):  # a whole thread is judged against what the user said before
        requests = [index for index, passage in enumerate(passages[: shown[0]]) if passage.part == "user"]
        shown += requests[:1] + requests[1 - REQUESTS_SHOWN :]
    return Excerpt(
        result=replace(result, comment=preview(result.comment, SHOWN_CHARACTERS)),
        request=preview(masked_role(reading, "request"), SHOWN_CHARACTERS),
        answer=preview(masked_role(reading, "answer"), SHOWN_CHARACTERS),
        turn=selected(passages, shown, TURN_CHARACTERS),
    )
