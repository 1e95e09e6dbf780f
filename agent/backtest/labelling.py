"""A labelling round: the runs to show the owner, with nothing of the verdict."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from ..common.records import Data, fingerprint
from ..traces.abridging import abridged
from ..traces.records import Run
from ..traces.run import RunId
from ..traces.transcript import transcript_of
from .agreement import ROUND_SIZE, draw_for_labelling
from .draws import Stratum
from .engine import Backtest
from .labels import Label
from .results import Report, Result

SHOWN_CHARACTERS = 8000
"""Of each run."""


class Unlabelled(Data):
    run_id: RunId
    parts: dict[str, str] = {}
    draws: dict[RunId, str] = {}
    """How it was drawn, and the runs drawn just before it that had a label already and so are not shown."""

    def labelled(self, verdict: str, earlier: Mapping[str, Label], note: str | None = None) -> dict[str, Label]:
        """What there is to store, once the owner has given this verdict."""
        labels = {run_id: earlier[run_id] for run_id in self.draws if run_id in earlier}
        labels[self.run_id] = Label(verdict, note=note)
        for run_id in labels.keys() & self.draws.keys():
            labels[run_id] = replace(labels[run_id], draws=frozenset({self.draws[run_id]}))
        return labels


def round_of(test: Backtest, report: Report) -> list[Unlabelled]:
    drawn = draw_round(report.results, test.labels.given, test.selection.population, seed=test.evaluator.name)
    return _with_parts(test, drawn)


def disputed(test: Backtest, report: Report) -> list[Unlabelled]:
    """The runs on which the evaluator and the labels differ, to be labelled again."""
    labels = test.labels.by_run
    disputes = {("pass", "fail"), ("fail", "pass")}
    if not test.evaluator.calls_model:
        disputes.add(("not_applicable", "fail"))
    differing = [result for result in report.results if (result.outcome, labels.get(result.run_id)) in disputes]
    return _with_parts(test, [Unlabelled(run_id=result.run_id) for result in differing])


def with_only_next_shown(test: Backtest, waiting: Sequence[Unlabelled]) -> list[Unlabelled]:
    """For a conversation, which stores the round again at every step. A run that has since gone is dropped."""
    bare = [each.model_copy(update={"parts": {}}) for each in waiting]
    for position, each in enumerate(bare):
        if shown := _with_parts(test, [each]):
            return [*shown, *bare[position + 1 :]]
    return []


def draw_round(
    results: Sequence[Result], labels: Mapping[str, Label], population: Container[str] | None, seed: str
) -> list[Unlabelled]:
    """A run that has a label can be drawn like any other: to leave out known failures would lower the rate."""
    judged = [result for result in results if result.outcome in ("pass", "fail")]
    frame = [result for result in judged if population is None or result.run_id in population]
    if not frame:  # these runs do not represent the project, so no draw from them does
        unlabelled = [result for result in judged if result.run_id not in labels]
        return [Unlabelled(run_id=run_id) for run_id in draw_for_labelling(unlabelled, ROUND_SIZE, seed)]
    represented = sum(population is None or result.run_id in population for result in results)
    strata = _strata(frame, unscored=represented - len(frame))
    undrawn = [r for r in frame if r.run_id not in labels or strata[r.run_id] not in labels[r.run_id].draws]
    unseen = sum(result.run_id not in labels for result in undrawn)
    if not unseen:
        return []
    shown: list[Unlabelled] = []
    draws = {}
    for run_id in draw_for_labelling(undrawn, math.ceil(ROUND_SIZE * len(undrawn) / unseen), seed):
        draws[run_id] = strata[run_id]
        if run_id not in labels:
            shown.append(Unlabelled(run_id=run_id, draws=draws))
            draws = {}
    if shown:
        shown[-1].draws |= draws
    return shown[:ROUND_SIZE]


def _strata(frame: Sequence[Result], unscored: int) -> dict[str, str]:
    """By run."""
    version = fingerprint(sorted((result.run_id, result.outcome) for result in frame))[:8]
    flagged = sum(result.outcome == "fail" for result in frame)
    by_outcome = {
        "fail": str(Stratum("flagged", flagged, len(frame), version, unscored)),
        "pass": str(Stratum("passed", len(frame) - flagged, len(frame), version, unscored)),
    }
    return {result.run_id: by_outcome[result.outcome] for result in frame}


def _with_parts(test: Backtest, drawn: Sequence[Unlabelled]) -> list[Unlabelled]:
    wanted = {each.run_id for each in drawn}
    parts = {run["id"]: _parts(test, run) for run in test.selection.having(wanted)}
    return [each.model_copy(update={"parts": parts[each.run_id]}) for each in drawn if each.run_id in parts]


def _parts(test: Backtest, run: Run) -> dict[str, str]:
    return abridged(transcript_of(test.selection.reader.read(run)), SHOWN_CHARACTERS)
