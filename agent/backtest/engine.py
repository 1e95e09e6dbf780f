"""One backtest, for the command, the conversation and uploads alike."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..common import progress
from ..common.display import counted
from ..evaluators.cases import Case
from ..evaluators.catalogue.defects import defects_of
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator, Judge
from ..settings import Settings
from ..sources.selection import Selection
from ..traces.records import Run
from ..workspace.definitions import Definition
from . import agreement
from .case_results import case_results, check_expectations
from .code.tester import CodeTester
from .excerpts import add_excerpts, comparison_of
from .label_store import LabelStore
from .label_warnings import LABEL_WARNINGS, label_warnings
from .labels import Labels
from .planted import Planting
from .results import Report, Result, graded
from .sandbox import as_it_would_arrive
from .tester import Improvement, Quote, Tester
from .verdict import decide

SAMPLED_RUNS = 200


@dataclass
class Backtest:
    settings: Settings
    evaluator: Evaluator
    selection: Selection
    labels: Labels = field(default_factory=Labels)
    for_dataset: bool = False
    hosted_model: str | None = None
    file_warnings: Sequence[Remark] = ()
    cases: Sequence[Case] = ()
    live: Definition | None = None
    """The version that this one would replace, to count the verdicts that change."""
    label_sheets: Sequence[Path] = ()

    def __post_init__(self) -> None:
        check_expectations(self.evaluator, self.cases)

    @property
    def label_store(self) -> LabelStore:
        return LabelStore(self.settings.folder, self.evaluator, self.label_sheets)

    @cached_property
    def tester(self) -> Tester:
        if isinstance(self.evaluator, Judge):
            from .judge.tester import JudgeTester

            return JudgeTester(self.evaluator, self.selection.reader, self.settings, self.hosted_model)
        selection = self.selection
        return CodeTester(self.evaluator, selection.reader, self.for_dataset, self._case_runs, selection.is_parsed)

    def run_for_free(self) -> Report:
        """As much as can be done without a call to a model: all of it, for code."""
        if not self.evaluator.calls_model:
            return self.run()
        report = self.tester.check(self.selection.runs)
        report.describe(self.evaluator)
        report.warnings += self.file_warnings
        decide(report)
        return report

    def quote(self) -> Quote:
        alterations = len(defects_of(self.evaluator.dimension)) + len(self.tester.harmless_changes)
        # A case that it gets wrong is asked twice.
        extra = 2 * len(self.cases) + alterations * self.tester.runs_per_alteration
        return self.tester.quote(self._case_runs if self.selection.is_empty else self.selection.runs, extra, self.live)

    def run(self) -> Report:
        progress.report(f"Checking {self.evaluator.name}")
        sample: list[Run] = []
        # Once its traces have expired, the cases are all that there is to check it on.
        has_runs = not self.selection.is_empty
        runs = self.selection.runs if self.evaluator.calls_model else self.selection.runs_for_code()
        report = self.tester.test(_sampling(runs, sample) if has_runs else self._case_runs)
        sample = self.selection.with_children(sample)
        report.describe(self.evaluator)
        could_run = bool(report.results) and not report.problems
        if not has_runs:
            report.results = []
        if could_run:
            self._gather_evidence(report, sample)
        report.warnings += [*self.file_warnings, *self.selection.notes]
        if unfinished := self.selection.unfinished:
            message = f"Left out {counted(len(unfinished), 'unfinished run')}, which LangSmith would not score yet."
            report.warnings.append(Remark(kind="unfinished", message=message))
        report.has_real_outputs = self.selection.has_real_outputs
        free_scoring = None if self.evaluator.calls_model else self.tester.score
        add_excerpts(report, sample, self.selection, free_scoring)
        self.weigh_labels(report)
        return report

    def weigh_labels(self, report: Report) -> None:
        """Compares the results with the labels as they are now, and decides the verdict."""
        report.agreement, report.is_revision = None, self.live is not None
        report.warnings = [warning for warning in report.warnings if warning.kind not in LABEL_WARNINGS]
        if report.results and (self.labels.given or self.labels.contradictory):
            # A judge never says "does not apply" itself: those are the errored runs, which its rule leaves out.
            measured = agreement.measure(
                report.results,
                self.labels.given,
                self.selection.population,
                chooses_its_runs=not self.evaluator.calls_model,
            )
            report.agreement = measured if measured.labelled or not self.labels.from_any_source else None
            report.warnings += label_warnings(report, self.labels, self.selection)
        self._note_labelled_scores(report)
        decide(report)

    def agrees_at_a_glance(self) -> bool:
        """Whether it gives every case and labelled run its verdict. One pass, with none of the checks."""
        runs = list(self.selection.having(self.labels.given.keys()))
        expected = [case.expect for case in self.cases] + [self.labels.given[run["id"]].verdict for run in runs]
        grading = self.evaluator.grading
        if grading.pass_at is None:
            grading = grading.as_verdicts()
        results = graded(grading, self.tester.score([*self._case_runs, *runs]))
        return all(result.meets(expect) for result, expect in zip(results, expected, strict=True))

    def quote_improvement(self) -> Quote:
        return self.tester.quote_improvement(list(self.selection.runs), self.labels.by_run)

    def improve(self) -> Improvement:
        return self.tester.improve(list(self.selection.runs), self.labels)

    def _note_labelled_scores(self, report: Report) -> None:
        report.labelled_scores = {}
        for result in report.results:
            if result.awaits_threshold and (label := self.labels.given.get(result.run_id)):
                report.labelled_scores.setdefault(label.verdict, []).append(result.score or 0)

    @cached_property
    def _case_runs(self) -> list[Run]:
        runs = [as_it_would_arrive(case.as_run(f"case-{number}")) for number, case in enumerate(self.cases, start=1)]
        return [{"reference_outputs": {}} | run for run in runs] if self.for_dataset else runs

    def _gather_evidence(self, report: Report, sample: Sequence[Run]) -> None:
        on_cases = self.tester.score(self._case_runs)
        report.pass_at = self._threshold(report, on_cases)
        graded(report.grading, report.results)
        report.cases = case_results(report, self.cases, on_cases, self._score_cases_again)
        progress.report("Planting defects")
        readings = [self.selection.reader.read(run) for run in sample]

        def score(runs: Sequence[Run]) -> list[Result]:
            return graded(report.grading, self.tester.score(runs))

        planting = Planting(report, readings, score, self.tester.runs_per_alteration)
        planting.plant_defects(defects_of(self.evaluator.dimension))
        for outcome, changes in self.tester.harmless_changes.items():
            planting.plant_harmless(changes, outcome)
        if self.live and sample:
            progress.report("Comparing with the live version")
            if before := graded(report.grading, self.tester.score_as(self.live, sample)):
                report.comparison = comparison_of(before, report.results, readings)
        self.tester.finish(report)

    def _threshold(self, report: Report, on_cases: Sequence[Result]) -> float | None:
        """Scores of only 0 and 1 are fail and pass."""
        numbers = {result.score or 0 for result in (*report.results, *on_cases) if result.awaits_threshold}
        if numbers and numbers <= {0, 1} and self.evaluator.are_verdicts(numbers):
            return self.evaluator.grading.as_verdicts().pass_at
        return self.evaluator.pass_at if report.pass_at is None else report.pass_at

    def _score_cases_again(self, numbers: Sequence[int]) -> list[Result]:
        return self.tester.score_again([self._case_runs[number - 1] for number in numbers])


def _sampling(runs: Iterable[Run], sample: list[Run]) -> Iterator[Run]:
    """Passes the runs on, leaving in `sample` a seeded uniform sample of them."""
    chance = random.Random(0)
    for seen, run in enumerate(runs):
        if seen < SAMPLED_RUNS:
            sample.append(run)
        elif (place := chance.randrange(seen + 1)) < SAMPLED_RUNS:
            sample[place] = run
        yield run
