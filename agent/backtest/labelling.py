"""A labelling round: the runs to show the owner, with nothing of the verdict."""

from ..common.records import Data
from ..traces.masking import preview
from ..traces.records import Run
from .agreement import ROUND_SIZE, draw_for_labelling
from .engine import Backtest
from .results import Report

SHOWN_CHARACTERS = 1500


class Unlabelled(Data):
    run_id: str
    parts: dict[str, str]


def round_of(test: Backtest, report: Report) -> list[Unlabelled]:
    open_results = [result for result in report.results if result.run_id not in test.labels.by_run]
    drawn = draw_for_labelling(open_results, ROUND_SIZE, seed=test.evaluator.name)
    parts = {run["id"]: _parts(test, run) for run in test.selection.runs if run["id"] in drawn}
    return [Unlabelled(run_id=run_id, parts=parts[run_id]) for run_id in drawn if run_id in parts]


def _parts(test: Backtest, run: Run) -> dict[str, str]:
    parts = test.evaluator.parts_to_label(test.selection.reader.read(run))
    return {name: preview(value or "(none)", SHOWN_CHARACTERS) for name, value in parts.items()}
