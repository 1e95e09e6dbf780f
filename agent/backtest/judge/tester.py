"""Tests a judge, on the local model."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...common.display import counted
from ...evaluators.catalogue.defects import judge_changes
from ...evaluators.judge_prompt import JudgePrompt
from ...evaluators.remark import Remark
from ...evaluators.spec import Judge
from ...settings import DEFAULT_MODEL, Settings
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ..cost import dollars
from ..planted import plant
from ..results import JudgeUsage, Report, Result, outcome_of
from ..tester import Improvement, Quote
from .checks import PROBES, REPEATED_RUNS, check_mapping, gradable, run_judge
from .improve import improve
from .runner import JudgeRunner

RUNS_PER_ALTERATION = 3
SIGNIFICANCE = 0.05
ASSUMED_FLIP_RATE = 0.25


@dataclass
class JudgeTester:
    judge: Judge
    reader: Reader
    settings: Settings
    hosted_model: str | None

    def score(self, runs: Sequence[Run]) -> list[Result]:
        return self._runner.score(runs)

    def check(self, runs: Iterable[Run]) -> Report:
        return check_mapping(self.judge.name, JudgePrompt.of(self.judge), list(runs))

    def quote(self, runs: Iterable[Run]) -> Quote:
        if not self.settings.has_model:
            return Quote()
        extra = REPEATED_RUNS + len(PROBES) + RUNS_PER_ALTERATION * len(judge_changes(self.judge))
        calls, total = self._runner.estimate(gradable(list(runs)), extra)
        if not calls:
            return Quote(0, "The judge's verdicts on these runs are cached.")
        basis = "estimated" if total.known else f"if it is priced like {DEFAULT_MODEL}"
        cost = f"{counted(calls, 'call')} to {self.settings.model}: {dollars(total.usd)}, {basis}"
        return Quote(total.usd, f"Running the judge takes up to {cost}.")

    def test(self, runs: Iterable[Run]) -> Report:
        runs = list(runs)
        report = self.check(runs)
        if report.problems or not runs:
            return report
        if not self.settings.has_model:
            message = "No model is configured, so the judge's mapping was checked but the judge was not run."
            report.warnings.append(Remark(kind="no_model", message=message, fix="Set OPENAI_API_KEY to see verdicts."))
            return report
        run_judge(report, self._runner, runs)
        hosted = self.hosted_model or self.judge.model
        if hosted != self.settings.model:
            other = f"will use {hosted}" if hosted else "may use another model"
            message = f"These verdicts are from {self.settings.model}; LangSmith {other}."
            report.warnings.append(Remark(kind="other_model", message=message))
        return report

    def plant(self, report: Report, runs: Sequence[Run]) -> None:
        alterations = judge_changes(self.judge)
        plant(report, self.reader, runs, alterations, self.score, RUNS_PER_ALTERATION, expected=True)
        if report.usage:
            report.usage.calls = self._runner.usage().calls

    def improve(self, runs: Sequence[Run], labels: Mapping[str, str]) -> Improvement:
        return improve(self.settings, self.judge, runs, labels)

    def replay(
        self, runs: Sequence[Run], hosted: Mapping[str, float | None], usage: JudgeUsage | None
    ) -> tuple[int, list[Result]]:
        if not self.settings.has_model:
            return 0, []
        scores = {run_id: score for run_id, score in hosted.items() if score is not None}
        results = self.score([run for run in runs if run["id"] in scores])
        results = [result for result in results if result.outcome != "crashed"]
        differing = [each for each in results if each.differs_from(self._as_result(each.run_id, scores[each.run_id]))]
        is_chance = _chance_of(len(differing), len(results), usage) >= SIGNIFICANCE
        return len(results), [] if is_chance else differing

    @cached_property
    def _runner(self) -> JudgeRunner:
        return JudgeRunner(self.settings, JudgePrompt.of(self.judge), self.judge.pass_at)

    def _as_result(self, run_id: str, stored: float) -> Result:
        score = self.judge.scale.from_feedback(stored)
        return Result(run_id=run_id, outcome=outcome_of(score, self.judge.pass_at), score=score)


def _chance_of(differing: int, compared: int, usage: JudgeUsage | None) -> float:
    """Of this many disagreements or more, from the judge's own flips alone."""
    # A few repeats with no flip do not show that it never flips, hence Laplace's rule.
    rate = (usage.flipped + 1) / (usage.repeated + 2) if usage else ASSUMED_FLIP_RATE
    terms = (math.comb(compared, k) * rate**k * (1 - rate) ** (compared - k) for k in range(differing, compared + 1))
    return sum(terms)
