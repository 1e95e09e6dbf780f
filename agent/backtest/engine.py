"""One backtest, for the command, the conversation and uploads alike."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..common import progress
from ..common.display import counted
from ..evaluators.cases import Case, repeated_cases
from ..evaluators.catalogue.defects import defects_of
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator, Judge
from ..settings import Settings
from ..sources.selection import Selection
from ..traces.masking import preview
from ..traces.records import Run
from ..workspace.definitions import Definition
from . import agreement
from .code.tester import CodeTester
from .excerpts import comparison_of, worst_of
from .judge.tester import JudgeTester
from .label_store import LabelStore
from .label_warnings import LABEL_WARNINGS, label_warnings
from .labels import Labels
from .planted import Planting
from .results import CaseResult, Report, Result, outcome_of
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

    @property
    def label_store(self) -> LabelStore:
        return LabelStore(self.settings.folder, self.evaluator, self.label_sheets)

    @cached_property
    def tester(self) -> Tester:
        if isinstance(self.evaluator, Judge):
            return JudgeTester(self.evaluator, self.selection.reader, self.settings, self.hosted_model)
        return CodeTester(self.evaluator, self.selection.reader, self.for_dataset, self._case_runs)

    def run_for_free(self) -> Report:
        """As much as can be done without a call to a model: all of it, for code."""
        if not self.evaluator.calls_model:
            return self.run()
        report = self.tester.check(self.selection.runs)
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
        report = self.tester.test(_sampling(self.selection.runs, sample) if has_runs else self._case_runs)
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
        report.worst = worst_of(report.results, sample, self.selection, free_scoring)
        self.weigh_labels(report)
        return report

    def weigh_labels(self, report: Report) -> None:
        """Compares the results with the labels as they are now, and decides the verdict."""
        report.agreement = None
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
        runs = [run for run in self.selection.runs if run["id"] in self.labels.given]
        expected = [case.expect for case in self.cases] + [self.labels.given[run["id"]].verdict for run in runs]
        pass_at = 1 if self.evaluator.pass_at is None else self.evaluator.pass_at
        results = self.tester.score([*self._case_runs, *runs])
        return [outcome_of(result.score, pass_at) for result in results] == expected

    def improve(self) -> Improvement:
        return self.tester.improve(list(self.selection.runs), self.labels)

    def _note_labelled_scores(self, report: Report) -> None:
        report.labelled_scores = {}
        for result in report.results:
            if result.outcome == "scored" and (label := self.labels.given.get(result.run_id)):
                report.labelled_scores.setdefault(label.verdict, []).append(result.score or 0)

    @cached_property
    def _case_runs(self) -> list[Run]:
        runs = [case.as_run(f"case-{number}") for number, case in enumerate(self.cases, start=1)]
        return [{"reference_outputs": {}} | run for run in runs] if self.for_dataset else runs

    def _gather_evidence(self, report: Report, sample: Sequence[Run]) -> None:
        on_cases = self.tester.score(self._case_runs)
        report.pass_at = self._threshold(report, on_cases)
        _apply_threshold(report, report.results)
        report.cases = self._case_results(report, _apply_threshold(report, on_cases))
        progress.report("Planting defects")
        readings = [self.selection.reader.read(run) for run in sample]

        def score(runs: Sequence[Run]) -> list[Result]:
            return _apply_threshold(report, self.tester.score(runs))

        planting = Planting(report, readings, score, self.tester.runs_per_alteration)
        planting.plant_defects(defects_of(self.evaluator.dimension))
        for outcome, changes in self.tester.harmless_changes.items():
            planting.plant_harmless(changes, outcome)
        if self.live and sample:
            progress.report("Comparing with the live version")
            if before := _apply_threshold(report, self.tester.score_as(self.live, sample)):
                report.comparison = comparison_of(before, report.results, readings)
        self.tester.finish(report)

    def _threshold(self, report: Report, on_cases: Sequence[Result]) -> float | None:
        """Scores of only 0 and 1 are fail and pass."""
        numbers = {result.score for result in (*report.results, *on_cases) if result.outcome == "scored"}
        if numbers and numbers <= {0, 1} and (0 in numbers or self.evaluator.one_is_the_best):
            return 1
        return self.evaluator.pass_at if report.pass_at is None else report.pass_at

    def _case_results(self, report: Report, results: Sequence[Result]) -> list[CaseResult]:
        cases = [
            CaseResult(number=number, expect=case.expect, why=preview(case.why, 200), result=result)
            for number, (case, result) in enumerate(zip(self.cases, results, strict=True), start=1)
        ]
        contradicted = self._contradicted(cases)
        # A score is out of order only beside the others, so they are asked again with it.
        doubtful = [case for case in cases if case.number in contradicted or case.result.outcome == "scored"]
        if contradicted:
            again = self.tester.score_again([self._case_runs[case.number - 1] for case in doubtful])
            pairs = zip(doubtful, _apply_threshold(report, again), strict=True)
            contradicted &= self._contradicted([case.model_copy(update={"result": result}) for case, result in pairs])
        repeats = repeated_cases(self.cases)
        for case in cases:
            case.is_wrong, case.is_repeat = case.number in contradicted, case.number in repeats
        if repeats:
            message = f"Cases with the same run count once, which leaves {len(cases) - len(repeats)} of {len(cases)}."
            report.warnings.append(Remark(kind="repeated_cases", message=message))
        return cases

    def _contradicted(self, cases: Sequence[CaseResult]) -> set[int]:
        good = [case.result.score or 0 for case in cases if case.expect == "pass" and case.result.outcome == "scored"]
        lowest_good = min(good, default=math.inf)
        return {case.number for case in cases if self._contradicts(case, lowest_good)}

    def _contradicts(self, case: CaseResult, lowest_good: float) -> bool:
        match case.result.outcome:
            case "crashed":
                return not self.evaluator.calls_model  # a failed call says nothing of the judge
            case "not_applicable":
                return case.expect == "fail"
            case "scored":
                return case.expect == "fail" and (case.result.score or 0) >= lowest_good
        return not case.is_right


def _apply_threshold(report: Report, results: list[Result]) -> list[Result]:
    for result in results:
        if result.outcome == "scored":
            result.outcome = outcome_of(result.score, report.pass_at)
    return results


def _sampling(runs: Iterable[Run], sample: list[Run]) -> Iterator[Run]:
    """Passes the runs on, leaving in `sample` a seeded uniform sample of them."""
    chance = random.Random(0)
    for seen, run in enumerate(runs):
        if seen < SAMPLED_RUNS:
            sample.append(run)
        elif (place := chance.randrange(seen + 1)) < SAMPLED_RUNS:
            sample[place] = run
        yield run
