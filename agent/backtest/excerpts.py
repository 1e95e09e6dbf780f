"""The runs of a backtest that are worth showing."""

import heapq
from collections.abc import Sequence
from itertools import islice

from ..sources.selection import Selection
from ..traces.masking import preview
from ..traces.reading.roles import Reading
from ..traces.records import Run
from .results import ChangedVerdict, Comparison, Excerpt, Result

WORST_SHOWN = 5
CHANGES_SHOWN = 3
SHOWN_CHARACTERS = 300


def worst_of(results: Sequence[Result], sample: Sequence[Run], selection: Selection) -> list[Excerpt]:
    at_hand = {run["id"] for run in sample}
    poor = (result for result in results if result.outcome in ("fail", "scored"))
    # Among equals, runs already at hand save reading the source again.
    worst = heapq.nsmallest(WORST_SHOWN, poor, key=lambda result: (result.score or 0, result.run_id not in at_hand))
    wanted = {result.run_id for result in worst}
    source = sample if wanted <= at_hand else selection.runs
    runs = {run["id"]: run for run in islice((run for run in source if run["id"] in wanted), len(worst))}
    return [_excerpt(result, selection.reader.read(runs[result.run_id])) for result in worst if result.run_id in runs]


def comparison_of(before: Sequence[Result], after: Sequence[Result], readings: Sequence[Reading]) -> Comparison:
    now = {result.run_id: result for result in after}
    by_id = {reading.run["id"]: reading for reading in readings}
    changed = [old for old in before if old.differs_from(now[old.run_id])]
    examples = [
        ChangedVerdict(
            before=old.model_copy(update={"comment": ""}), after=_excerpt(now[old.run_id], by_id[old.run_id])
        )
        for old in changed[:CHANGES_SHOWN]
    ]
    return Comparison(compared=len(before), changed=len(changed), examples=examples)


def _excerpt(result: Result, reading: Reading) -> Excerpt:
    return Excerpt(
        result=result.model_copy(update={"comment": preview(result.comment, SHOWN_CHARACTERS)}),
        request=preview(reading.shown("request") or "", SHOWN_CHARACTERS),
        answer=preview(reading.shown("answer") or "", SHOWN_CHARACTERS),
    )
