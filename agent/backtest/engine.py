"""One backtest, for the command, the conversation and uploads alike."""

import heapq
import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ..common import progress
from ..common.display import counted
from ..evaluators.catalogue.defects import DEFECTS, HARMLESS, defects_for, judge_changes
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.remark import Remark
from ..evaluators.spec import CodeEvaluator, Evaluator, Judge
from ..settings import DEFAULT_MODEL, Settings
from ..sources.selection import Selection
from ..traces.masking import preview
from ..traces.reading.reader import Reader
from ..traces.reading.roles import Reading
from ..traces.records import Run
from . import agreement
from .code.checks import check_code
from .cost import ASK_ABOVE_USD, dollars
from .judge.checks import PROBES, REPEATED_RUNS, check_mapping, gradable, run_judge
from .judge.runner import JudgeRunner
from .labels import Labels
from .planted import plant
from .results import Excerpt, Report, Result
from .sandbox import score_runs

SAMPLED_RUNS = 200
WORST_SHOWN = 5
PLANTED_FOR_CODE, PLANTED_FOR_JUDGE = 10, 3


@dataclass(frozen=True)
class Quote:
    """What running a judge will cost, before it is run."""

    usd: float = 0
    text: str = ""

    @property
    def needs_consent(self) -> bool:
        return self.usd > ASK_ABOVE_USD


@dataclass
class Backtest:
    settings: Settings
    evaluator: Evaluator
    selection: Selection
    labels: Labels = field(default_factory=Labels)
    for_dataset: bool = False
    hosted_model: str | None = None
    file_warnings: Sequence[Remark] = ()

    def check(self) -> Report:
        """Everything that can refuse the evaluator. It calls no model, so it is free."""
        return self._check(self.selection.runs)

    def quote(self) -> Quote:
        if not (isinstance(self.evaluator, Judge) and self.settings.has_model):
            return Quote()
        extra = REPEATED_RUNS + len(PROBES) + PLANTED_FOR_JUDGE * len(judge_changes(self.evaluator))
        calls, total = self._runner(self.evaluator).estimate(gradable(list(self.selection.runs)), extra)
        if not calls:
            return Quote(0, "The judge's verdicts on these runs are cached.")
        text = f"Running the judge takes up to {counted(calls, 'call')} to {self.settings.model}: {dollars(total.usd)}"
        return Quote(total.usd, text + (", estimated." if total.known else f", if it is priced like {DEFAULT_MODEL}."))

    def run(self) -> Report:
        sample: list[Run] = []
        if isinstance(self.evaluator, CodeEvaluator):
            report = self._check(_sampling(self.selection.runs, sample))
            self._plant_in_code(self.evaluator, report, sample)
        else:
            sample = list(self.selection.runs)
            report = self._check(sample)
            self._judge(self.evaluator, report, sample)
        if report.results and (self.labels.by_run or self.labels.contradictory):
            self._compare_with_labels(report)
        report.warnings += self.file_warnings
        report.worst = _worst(report.results, sample, self.selection.runs)
        return report

    def _check(self, runs: Iterable[Run]) -> Report:
        progress.report(f"Checking {self.evaluator.name}")
        if isinstance(self.evaluator, CodeEvaluator):
            return check_code(self.evaluator, runs, for_dataset=self.for_dataset)
        return check_mapping(self.evaluator.name, JudgePrompt.of(self.evaluator), list(runs))

    def _plant_in_code(self, code: CodeEvaluator, report: Report, runs: Sequence[Run]) -> None:
        if report.problems:
            return
        progress.report("Planting defects")
        code, defects = code.model_copy(update={"pass_at": report.pass_at}), defects_for(code.name)
        changes = [*(defects or DEFECTS), *HARMLESS]
        plant(
            report,
            Reader(runs),
            runs,
            changes,
            lambda cases: score_runs(code, cases),
            PLANTED_FOR_CODE,
            expected=bool(defects),
        )

    def _judge(self, judge: Judge, report: Report, runs: Sequence[Run]) -> None:
        if report.problems or not runs:
            return
        if not self.settings.has_model:
            message = "No model is configured, so the judge's mapping was checked but the judge was not run."
            report.warnings.append(Remark(kind="no_model", message=message, fix="Set OPENAI_API_KEY to see verdicts."))
            return
        runner = self._runner(judge)
        run_judge(report, runner, runs)
        plant(report, Reader(runs), runs, judge_changes(judge), runner.score, PLANTED_FOR_JUDGE, expected=True)
        if report.usage:
            report.usage.calls = runner.usage().calls
        if (hosted := self.hosted_model or judge.model) != self.settings.model:
            other = f"will use {hosted}" if hosted else "may use another model"
            message = f"These verdicts are from {self.settings.model}; LangSmith {other}."
            report.warnings.append(Remark(kind="other_model", message=message))

    def _runner(self, judge: Judge) -> JudgeRunner:
        return JudgeRunner(self.settings, JudgePrompt.of(judge), judge.pass_at)

    def _compare_with_labels(self, report: Report) -> None:
        report.agreement = agreement.measure(report.results, self.labels.by_run, self.selection.population)
        untested = self.labels.by_run.keys() - {result.run_id for result in report.results}
        if self.labels.from_any_source:
            untested = set()
            report.agreement = report.agreement if report.agreement.labelled else None
        beyond = untested & set(self.selection.beyond_limit)
        notes = {
            "disagrees": report.agreement
            and report.agreement.is_poor
            and "It often disagrees with your labels. Read its mistakes, and revise it before you rely on it.",
            "contradictory_labels": self.labels.contradictory
            and f"Labelled both pass and fail, and so left out: {_some(self.labels.contradictory)}.",
            "unknown_runs": untested - beyond and f"Labelled, but not among these runs: {_some(untested - beyond)}.",
            "beyond_limit": beyond and f"{counted(len(beyond), 'labelled run')} lie beyond the limit; raise --limit.",
            "no_threshold": report.count("scored") and "A number has no pass or fail to compare: give --pass-at.",
            "chosen_by_label": self.selection.population == ()
            and "These runs were chosen for their labels, so they give no failure rate; raise --limit to get one.",
        }
        report.warnings += [Remark(kind=kind, message=text) for kind, text in notes.items() if isinstance(text, str)]


def _some(run_ids: Collection[str], shown: int = 20) -> str:
    return ", ".join(sorted(run_ids)[:shown]) + (f" and {len(run_ids) - shown} more" if len(run_ids) > shown else "")


def _sampling(runs: Iterable[Run], sample: list[Run]) -> Iterator[Run]:
    """Passes the runs on, leaving in `sample` a seeded uniform sample of them."""
    chance = random.Random(0)
    for seen, run in enumerate(runs):
        if seen < SAMPLED_RUNS:
            sample.append(run)
        elif (place := chance.randrange(seen + 1)) < SAMPLED_RUNS:
            sample[place] = run
        yield run


def _worst(results: Sequence[Result], sample: Sequence[Run], runs: Iterable[Run]) -> list[Excerpt]:
    at_hand = {run["id"] for run in sample}
    poor = (result for result in results if result.outcome in ("fail", "scored"))
    # Among equals, runs already at hand save reading the source again.
    worst = heapq.nsmallest(WORST_SHOWN, poor, key=lambda result: (result.score or 0, result.run_id not in at_hand))
    wanted = {result.run_id for result in worst}
    source = sample if wanted <= at_hand else runs
    readings = {run["id"]: Reading(run) for run in islice((run for run in source if run["id"] in wanted), len(worst))}
    return [
        Excerpt(
            result=result.model_copy(update={"comment": preview(result.comment, 300)}),
            request=preview(readings[result.run_id].request or "", 300),
            answer=preview(readings[result.run_id].answer or "", 300),
        )
        for result in worst
        if result.run_id in readings
    ]
