"""Plants changes in real runs, and counts the verdicts that flip."""

from collections.abc import Sequence
from itertools import islice

from ..evaluators.catalogue.alteration import Alteration
from ..evaluators.remark import Remark
from ..traces.reading.roles import Reading
from .results import Planted, Report, Result
from .tester import Scoring

type _Tried = list[tuple[Result, Result]]
"""The result before and after the change, for each run that it fitted."""


class Planting:
    def __init__(self, report: Report, readings: Sequence[Reading], score: Scoring, runs_each: int) -> None:
        self._report, self._score, self._runs_each = report, score, runs_each
        sampled = {reading.run["id"] for reading in readings}
        self._before = {result.run_id: result for result in report.results if result.run_id in sampled}
        self._readings = readings

    def plant_defects(self, defects: Sequence[Alteration]) -> None:
        """In runs that it passed, and where those are too few, in the others."""
        readings = [*self._with_outcome("pass"), *self._with_outcome("fail"), *self._with_outcome("not_applicable")]
        for defect, every_try in self._try(defects, readings).items():
            if not (tried := _telling(every_try)):
                continue
            caught = sum(after.outcome == "fail" for after in tried)
            self._report.planted.append(Planted(change=defect.name, tried=len(tried), flipped=caught))
            if caught < len(tried) / 2:
                message = f"It caught {caught} of {len(tried)} planted defects of this kind: {defect.name}."
                self._report.warnings.append(Remark(kind="missed_defect", message=message))

    def plant_harmless(self, changes: Sequence[Alteration], outcome: str) -> None:
        """In runs with this outcome. They are no evidence, and are mentioned only if they matter."""
        for change, tried in self._try(changes, self._with_outcome(outcome)).items():
            if flipped := sum(after.differs_from(before) for before, after in tried):
                message = f"A change that should not matter ({change.name}) flipped {flipped} of {len(tried)} verdicts."
                self._report.warnings.append(Remark(kind="brittle", message=message))

    def _with_outcome(self, outcome: str) -> list[Reading]:
        return [reading for reading in self._readings if self._before[reading.run["id"]].outcome == outcome]

    def _try(self, changes: Sequence[Alteration], readings: Sequence[Reading]) -> dict[Alteration, _Tried]:
        planted = []
        for change in changes:
            altered = (change.apply(reading, readings[index - 1]) for index, reading in enumerate(readings))
            planted += [(change, run) for run in islice(filter(None, altered), self._runs_each)]
        tried: dict[Alteration, _Tried] = {}
        for (change, _), after in zip(planted, self._score([run for _, run in planted]), strict=True):
            if after.outcome != "crashed":
                tried.setdefault(change, []).append((self._before[after.run_id], after))
        return tried


def _telling(tried: _Tried) -> list[Result]:
    """The results that are evidence. To flag a run that it never passed is none, but to pass it with a defect is."""
    telling = [after for before, after in tried if before.outcome == "pass"]
    others = [after for before, after in tried if before.outcome != "pass"]
    let_through = [after for after in others if after.outcome == "pass"]
    # Only the misses among these can count, so a stray one must not make up its whole record.
    return telling + let_through if len(let_through) > len(others) / 2 else telling
