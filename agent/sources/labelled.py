"""Finds labelled runs, wherever in a source they lie."""

from collections.abc import Collection
from itertools import takewhile

from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN
from ..traces.records import Run
from .selection import Selection
from .source import Source
from .wholes import RESUMED


def runs_named(source: Source, evaluator: Evaluator, ids: Collection[str]) -> list[Run]:
    """Those that the source has."""
    return [run for run in source.select(evaluator, len(ids), ids).runs if run["id"] in ids] if ids else []


def with_every_label(source: Source, evaluator: Evaluator, labelled: Collection[str]) -> Selection:
    """The evaluator's usual number of runs, and every labelled run besides."""
    usual = evaluator.usual_runs
    selection = source.select(evaluator, usual + len(labelled), ())
    first = list(selection.runs)
    # Until one is passed over for want of a label, they are simply the first runs.
    head = first[:usual] + list(takewhile(lambda run: run["id"] in labelled, first[usual:]))
    further = [run for run in first[len(head) :] if run["id"] in labelled]
    missing = set(labelled) - {run["id"] for run in first}
    if evaluator.scope is RUN:
        further += runs_named(source, evaluator, missing)
    elif missing:
        of_labels = source.select(evaluator, len(labelled), labelled)
        further += [run for run in of_labels.runs if run["id"] in missing]
        selection.notes += [note for note in of_labels.notes if note.kind == RESUMED]
    selection.runs, selection.population = head + further, {run["id"] for run in head}
    return selection
