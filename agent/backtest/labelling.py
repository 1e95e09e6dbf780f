"""A labelling round: the runs to show the owner, with nothing of the verdict."""

from collections.abc import Container, Iterable

from ..common.records import Data
from ..evaluators.paths import resolve
from ..evaluators.spec import Evaluator, Judge
from ..traces.masking import preview
from ..traces.reading.roles import Reading
from ..traces.records import Run
from .agreement import ROUND_SIZE, draw_for_labelling
from .results import Report

SHOWN_CHARACTERS = 1500


class Unlabelled(Data):
    run_id: str
    parts: dict[str, str]


def round_of(evaluator: Evaluator, report: Report, runs: Iterable[Run], labelled: Container[str]) -> list[Unlabelled]:
    open_results = [result for result in report.results if result.run_id not in labelled]
    drawn = draw_for_labelling(open_results, ROUND_SIZE, seed=evaluator.name)
    parts = {run["id"]: _parts(evaluator, run) for run in runs if run["id"] in drawn}
    return [Unlabelled(run_id=run_id, parts=parts[run_id]) for run_id in drawn if run_id in parts]


def _parts(evaluator: Evaluator, run: Run) -> dict[str, str]:
    """For a judge, what it sees: the owner must not be asked to agree on less."""
    if isinstance(evaluator, Judge):
        parts = {name: resolve(path, run) for name, path in evaluator.variables.items()}
    else:
        reading = Reading(run)
        extras = {"tools": ", ".join(reading.tools), "error": run["error"]}
        parts = {"request": reading.request, **{k: v for k, v in extras.items() if v}, "answer": reading.answer}
    return {name: preview(value or "(none)", SHOWN_CHARACTERS) for name, value in parts.items()}
