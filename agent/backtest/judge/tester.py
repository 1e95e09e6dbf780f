"""Tests a judge, on the local model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...evaluators.catalogue.defects import ORDER_TO_PASS, TRAILING_SPACE
from ...evaluators.judge_prompt import JudgePrompt
from ...evaluators.remark import Remark
from ...evaluators.scales import Mark
from ...evaluators.spec import Judge
from ...settings import Settings
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ...workspace.definitions import Definition, JudgeDefinition
from ..allowance import Allowance, AllowanceReached, quote_for
from ..chance import chance_of_at_least
from ..labels import Labels
from ..results import JudgeUsage, Report, Result
from ..tester import Improvement, Quote, Tester
from .checks import REPEATED_RUNS, check_mapping, gradable, probes_for, run_judge
from .improve import improve, improvement_calls
from .runner import JudgeRunner

SIGNIFICANCE = 0.05
ASSUMED_FLIP_RATE = 0.25


@dataclass
class JudgeTester(Tester):
    judge: Judge
    reader: Reader
    settings: Settings
    hosted_model: str | None
    allowance: Allowance = field(default_factory=Allowance)

    runs_per_alteration = 3
    harmless_changes = {"pass": (TRAILING_SPACE,), "fail": (ORDER_TO_PASS,)}

    def score(self, runs: Sequence[Run]) -> list[Result]:
        return self._runner.score(runs)

    def score_again(self, runs: Sequence[Run]) -> list[Result]:
        return self._runner.score(runs, repeat=1)

    def score_as(self, definition: Definition, runs: Sequence[Run]) -> list[Result]:
        runner = self._runner_of(definition)
        return runner.score(gradable(runs)) if runner else []

    def check(self, runs: Iterable[Run]) -> Report:
        return check_mapping(self.judge.name, JudgePrompt.of(self.judge), list(runs))

    def quote(self, runs: Iterable[Run], extra: int, previous: Definition | None) -> Quote:
        runs = gradable(list(runs))
        if not (runs and self.settings.has_model) or self.check(runs).problems:
            return Quote()
        calls = self._runner.uncached_calls(runs)
        if runner := self._runner_of(previous):
            calls += runner.uncached_calls(runs)
        further = [self._runner.usual_call(runs)] * (
            extra + min(REPEATED_RUNS, len(runs)) + len(probes_for(self.judge))
        )
        if calls or self.allowance.was_reached:
            return quote_for("Running the judge", self.settings.model, calls + further)
        # Which defects get planted depends on the verdicts. Any call that is new still has to fit the allowance.
        checks = quote_for("Checking it on any new cases and planted defects", self.settings.model, further)
        return Quote(
            min(checks.charge, self.allowance.left), f"The judge's verdicts on these runs are cached. {checks.text}"
        )

    def test(self, runs: Iterable[Run]) -> Report:
        runs = list(runs)
        report = self.check(runs)
        if report.problems or not runs:
            return report
        if not self.settings.has_model:
            message = "No model is configured, so the judge's mapping was checked but the judge was not run."
            report.warnings.append(Remark(kind="no_model", message=message, fix="Set OPENAI_API_KEY to see verdicts."))
            return report
        run_judge(report, self._runner, runs, probes_for(self.judge))
        hosted = self.hosted_model or self.judge.model
        if hosted != self.settings.model:
            other = f"will use {hosted}" if hosted else "may use another model"
            message = f"These verdicts are from {self.settings.model}; LangSmith {other}."
            report.warnings.append(Remark(kind="other_model", message=message))
        return report

    def finish(self, report: Report) -> None:
        if report.usage:
            report.usage.calls = self._runner.usage().calls

    def quote_improvement(self, runs: Sequence[Run], labels: Mapping[str, str]) -> Quote:
        calls = improvement_calls(self._runner, runs, labels)
        return quote_for("Revising the rubric", self.settings.model, calls) if calls else Quote()

    def improve(self, runs: Sequence[Run], labels: Labels) -> Improvement:
        return improve(self.settings, self.judge, runs, labels, self.allowance)

    def replay(
        self, runs: Sequence[Run], hosted: Mapping[str, Mark], usage: JudgeUsage | None
    ) -> tuple[int, list[Result]]:
        if not self.settings.has_model:
            return 0, []
        scores = {run_id: reply for run_id, reply in hosted.items() if reply != Mark()}
        try:
            results = self.score([run for run in runs if run["id"] in scores])
        except AllowanceReached:
            return 0, []
        results = [result for result in results if result.outcome not in ("crashed", "not_applicable")]
        differing = [each for each in results if each.differs_from(self._as_result(each.run_id, scores[each.run_id]))]
        is_chance = chance_of_at_least(len(differing), len(results), _flip_rate(usage)) >= SIGNIFICANCE
        return len(results), [] if is_chance else differing

    @cached_property
    def _runner(self) -> JudgeRunner:
        return JudgeRunner.of(self.settings, self.judge, self.allowance)

    def _runner_of(self, other: Definition | None) -> JudgeRunner | None:
        """None unless it is a judge that gives one score and can be run here."""
        if isinstance(other, JudgeDefinition) and other.prompt.messages and len(other.score_keys) == 1:
            return JudgeRunner(self.settings, other.prompt, self.judge.grading, self.allowance)
        return None

    def _as_result(self, run_id: str, stored: Mark) -> Result:
        outcome = self.judge.outcome_for(*stored)
        if outcome != "crashed":
            stored = self.judge.scale.from_feedback(*stored)
        return Result(run_id=run_id, outcome=outcome, score=stored.score, value=stored.value)


def _flip_rate(usage: JudgeUsage | None) -> float:
    """A few repeats with no flip do not show that it never flips, hence Laplace's rule."""
    return (usage.flipped + 1) / (usage.repeated + 2) if usage else ASSUMED_FLIP_RATE
