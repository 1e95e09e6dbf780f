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
        self._before = {result.run_id: result for result in report.results}
        self._readings = readings

    def plant_defects(self, defects: Sequence[Alteration]) -> None:
        for defect, tried in self._try(defects, self._with_outcome("pass")).items():
            caught = sum(after.outcome == "fail" for _, after in tried)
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
