"""Tests code, in the sandbox."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...evaluators.catalogue.defects import TRAILING_SPACE, UNRELATED_INPUT
from ...evaluators.scales import Mark
from ...evaluators.spec import CodeEvaluator
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ...workspace.definitions import Definition
from ..allowance import Allowance
from ..labels import Labels
from ..results import JudgeUsage, Report, Result
from ..sandbox import score_runs
from ..tester import Improvement, Quote, Tester
from .checks import check_code


@dataclass
class CodeTester(Tester):
    code: CodeEvaluator
    reader: Reader
    for_dataset: bool
    cases: Sequence[Run] = ()
    are_runs_parsed: bool = False
    allowance: Allowance = field(default_factory=Allowance)

    runs_per_alteration = 10
    harmless_changes = {"pass": (TRAILING_SPACE, UNRELATED_INPUT)}

    def score(self, runs: Sequence[Run]) -> list[Result]:
        return score_runs(self.code, runs)

    def score_again(self, runs: Sequence[Run]) -> list[Result]:
        return self.score(runs)

    def score_as(self, definition: Definition, runs: Sequence[Run]) -> list[Result]:
        return score_runs(
            self.code.model_copy(update={"source": definition.text, "language": definition.language}), runs
        )

    def check(self, runs: Iterable[Run]) -> Report:
        return check_code(
            self.code,
            runs,
            for_dataset=self.for_dataset,
            reader=self.reader,
            cases=self.cases,
            are_parsed=self.are_runs_parsed,
        )

    def quote(self, runs: Iterable[Run], extra: int, previous: Definition | None) -> Quote:
        return Quote()

    def test(self, runs: Iterable[Run]) -> Report:
        return self.check(runs)

    def finish(self, report: Report) -> None:
        """Code has nothing to add."""

    def quote_improvement(self, runs: Sequence[Run], labels: Mapping[str, str]) -> Quote:
        return Quote()

    def improve(self, runs: Sequence[Run], labels: Labels) -> Improvement:
        return Improvement("Only a judge's rubric is revised from its mistakes.")

    def replay(
        self, runs: Sequence[Run], hosted: Mapping[str, Mark], usage: JudgeUsage | None
    ) -> tuple[int, list[Result]]:
        results = self.score(runs)
        return len(results), [result for result in results if not _is_same(result, hosted[result.run_id])]


def _is_same(local: Result, hosted: Mark) -> bool:
    if local.score is None or hosted.score is None:
        return (local.score, local.value) == hosted
    return math.isclose(local.score, hosted.score, abs_tol=1e-4)  # LangSmith keeps four decimals
