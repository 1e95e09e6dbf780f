"""One backtest, for the command, the conversation and uploads alike."""

import heapq
import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from ..common import progress
from ..common.display import counted
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator, Judge
from ..settings import Settings
from ..sources.selection import Selection
from ..traces.masking import preview
from ..traces.records import Run
from . import agreement
from .code.tester import CodeTester
from .judge.tester import JudgeTester
from .labels import Labels
from .results import Excerpt, Report, Result
from .tester import Improvement, Quote, Tester

SAMPLED_RUNS = 200
WORST_SHOWN = 5


@dataclass
class Backtest:
    settings: Settings
    evaluator: Evaluator
    selection: Selection
    labels: Labels = field(default_factory=Labels)
    for_dataset: bool = False
    hosted_model: str | None = None
    file_warnings: Sequence[Remark] = ()

    @cached_property
    def tester(self) -> Tester:
        if isinstance(self.evaluator, Judge):
            return JudgeTester(self.evaluator, self.selection.reader, self.settings, self.hosted_model)
        return CodeTester(self.evaluator, self.selection.reader, self.for_dataset)

    def check(self) -> Report:
        """Everything that can refuse the evaluator without a call to a model, so it is free."""
        progress.report(f"Checking {self.evaluator.name}")
        return self.tester.check(self.selection.runs)

    def quote(self) -> Quote:
        return self.tester.quote(self.selection.runs)

    def run(self) -> Report:
        progress.report(f"Checking {self.evaluator.name}")
        sample: list[Run] = []
        report = self.tester.test(_sampling(self.selection.runs, sample))
        report.has_real_outputs = self.selection.has_real_outputs
        if report.results and not report.problems:
            self.tester.plant(report, sample)
        if report.results and (self.labels.by_run or self.labels.contradictory):
            self.measure_agreement(report)
            report.warnings += self._label_warnings(report)
        report.warnings += [*self.file_warnings, *self.selection.notes]
        if unfinished := self.selection.unfinished:
            message = f"Left out {counted(len(unfinished), 'unfinished run')}, which LangSmith would not score yet."
            report.warnings.append(Remark(kind="unfinished", message=message))
        report.worst = _worst(report.results, sample, self.selection)
        return report

    def measure_agreement(self, report: Report) -> None:
        measured = agreement.measure(report.results, self.labels.by_run, self.selection.population)
        report.agreement = measured if measured.labelled or not self.labels.from_any_source else None

    def improve(self) -> Improvement:
        return self.tester.improve(list(self.selection.runs), self.labels.by_run)

    def _label_warnings(self, report: Report) -> Iterator[Remark]:
        if report.agreement and report.agreement.is_poor:
            message = "It often disagrees with your labels. Read its mistakes, and revise it before you rely on it."
            yield Remark(kind="disagrees", message=message)
        if self.labels.contradictory:
            message = f"Labelled both pass and fail, and so left out: {_some(self.labels.contradictory)}."
            yield Remark(kind="contradictory_labels", message=message)
        untested = self.labels.by_run.keys() - {result.run_id for result in report.results}
        beyond = untested & set(self.selection.beyond_limit)
        if untested - beyond and not self.labels.from_any_source:
            yield Remark(
                kind="unknown_runs", message=f"Labelled, but not among these runs: {_some(untested - beyond)}."
            )
        if beyond:
            message = f"{counted(len(beyond), 'labelled run')} lie beyond the limit; raise --limit."
            yield Remark(kind="beyond_limit", message=message)
        if report.count("scored"):
            yield Remark(kind="no_threshold", message="A number has no pass or fail to compare: give --pass-at.")
        if self.selection.population == ():
            message = "These runs were chosen for their labels, so they give no failure rate; raise --limit to get one."
            yield Remark(kind="chosen_by_label", message=message)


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


def _worst(results: Sequence[Result], sample: Sequence[Run], selection: Selection) -> list[Excerpt]:
    at_hand = {run["id"] for run in sample}
    poor = (result for result in results if result.outcome in ("fail", "scored"))
    # Among equals, runs already at hand save reading the source again.
    worst = heapq.nsmallest(WORST_SHOWN, poor, key=lambda result: (result.score or 0, result.run_id not in at_hand))
    wanted = {result.run_id for result in worst}
    source = sample if wanted <= at_hand else selection.runs
    readings = {
        run["id"]: selection.reader.read(run)
        for run in islice((run for run in source if run["id"] in wanted), len(worst))
    }
    return [
        Excerpt(
            result=result.model_copy(update={"comment": preview(result.comment, 300)}),
            request=preview(readings[result.run_id].shown("request") or "", 300),
            answer=preview(readings[result.run_id].shown("answer") or "", 300),
        )
        for result in worst
        if result.run_id in readings
    ]
