"""Plants changes in runs that passed, and counts the verdicts that flip."""

from collections.abc import Callable, Sequence

from ..evaluators.catalogue.defects import Alteration
from ..evaluators.remark import Remark
from ..traces.reading.reader import Reader
from ..traces.reading.roles import Reading
from ..traces.records import Run
from .results import Planted, Report, Result


def plant(
    report: Report,
    reader: Reader,
    runs: Sequence[Run],
    changes: Sequence[Alteration],
    score: Callable[[Sequence[Run]], list[Result]],
    per_change: int,
    *,
    expected: bool,
) -> None:
    """Adds to the report. `expected` says that the defects are along the evaluator's dimension, so a miss matters."""
    verdicts = {result.run_id: result for result in report.results if result.outcome in ("pass", "scored")}
    # With no threshold, the best-scoring runs stand in for those that pass.
    good = sorted((run for run in runs if run["id"] in verdicts), key=lambda run: -(verdicts[run["id"]].score or 0))
    readings = [reader.read(run) for run in good]
    cases = [(change, case) for change in changes for case in _cases(change, readings, per_change)]
    flips: dict[Alteration, list[bool]] = {}
    for (change, _), after in zip(cases, score([case for _, case in cases]), strict=True):
        before = verdicts[after.run_id]
        if after.outcome != "crashed":
            flipped = after.is_worse_than(before) if change.dimensions else after.differs_from(before)
            flips.setdefault(change, []).append(flipped)
    for change, flipped_each in flips.items():
        row = Planted(
            change=change.name, harmless=not change.dimensions, tried=len(flipped_each), flipped=sum(flipped_each)
        )
        report.planted.append(row)
        if row.harmless and row.flipped:
            message = f"A harmless change ({row.change}) flipped {row.flipped} of {row.tried} verdicts."
            report.warnings.append(Remark(kind="brittle", message=message))
        elif expected and not row.harmless and row.flipped < row.tried / 2:
            message = f"It caught {row.flipped} of {row.tried} planted cases of: {row.change}."
            report.warnings.append(Remark(kind="missed_defect", message=message))


def _cases(change: Alteration, runs: Sequence[Reading], limit: int) -> list[Run]:
    cases: list[Run] = []
    for index, run in enumerate(runs):
        if len(cases) < limit and (case := change.apply(run, runs[index - 1])):
            cases.append(case)
    return cases
