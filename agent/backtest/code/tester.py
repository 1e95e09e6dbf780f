"""Tests code, in the sandbox."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...common import progress
from ...evaluators.catalogue.defects import DEFECTS, HARMLESS, defects_for
from ...evaluators.spec import CodeEvaluator
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ..planted import plant
from ..results import JudgeUsage, Report, Result
from ..sandbox import score_runs
from ..tester import Improvement, Quote
from .checks import check_code

RUNS_PER_ALTERATION = 10


@dataclass
class CodeTester:
    code: CodeEvaluator
    reader: Reader
    for_dataset: bool

    def score(self, runs: Sequence[Run]) -> list[Result]:
        return score_runs(self.code, runs)

    def check(self, runs: Iterable[Run]) -> Report:
        return check_code(self.code, runs, for_dataset=self.for_dataset, reader=self.reader)

    def quote(self, runs: Iterable[Run]) -> Quote:
        return Quote()

    def test(self, runs: Iterable[Run]) -> Report:
        return self.check(runs)

    def plant(self, report: Report, runs: Sequence[Run]) -> None:
        progress.report("Planting defects")
        code, defects = self.code.model_copy(update={"pass_at": report.pass_at}), defects_for(self.code.name)
        alterations = [*(defects or DEFECTS), *HARMLESS]

        def score(planted: Sequence[Run]) -> list[Result]:
            return score_runs(code, planted)

        plant(report, self.reader, runs, alterations, score, RUNS_PER_ALTERATION, expected=bool(defects))

    def improve(self, runs: Sequence[Run], labels: Mapping[str, str]) -> Improvement:
        return Improvement("Only a judge's rubric is revised from its mistakes.")

    def replay(
        self, runs: Sequence[Run], hosted: Mapping[str, float | None], usage: JudgeUsage | None
    ) -> tuple[int, list[Result]]:
        results = self.score(runs)
        return len(results), [result for result in results if not _is_same(result, hosted[result.run_id])]


def _is_same(local: Result, hosted: float | None) -> bool:
    if local.score is None or hosted is None:
        return local.score is None and hosted is None
    return math.isclose(local.score, hosted, abs_tol=1e-4)  # LangSmith keeps four decimals
