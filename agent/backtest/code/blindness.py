"""Checks that a score rests on the run.

A score that never varies may be right, where nothing in the traces is wrong, or blind. Watching what the evaluator
reads tells the two apart.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...evaluators.adapt import language_of
from ...evaluators.adapt.protocol import ErrorClues, RaisedError
from ...evaluators.adapt.remarks import USE_A_DATASET
from ...evaluators.remark import Remark
from ...evaluators.spec import CodeEvaluator
from ...traces.masking import mask
from ...traces.records import Run
from ..results import Report, Result
from ..sandbox import Call, Invocation, call_each, score_runs
from .not_passed import with_an_example
from .probes import Probed
from .reads import Reads
from .sample import Sample, is_ordinary


def check_data_use(
    report: Report,
    evaluator: CodeEvaluator,
    sample: Sample,
    probed: list[Probed],
    watched: Iterable[Call],
    cases: Sequence[Run],
    *,
    for_dataset: bool,
) -> None:
    search = _BlindnessSearch(evaluator, sample, probed, for_dataset)
    calls = _unchanged(watched, sample)
    reads = Reads(calls, sample)
    problem = search.problem(calls)
    if problem and _tells_cases_apart(evaluator, sample, cases):
        problem = None
    if problem := reads.misspelt_length() or problem:
        report.problems.append(problem)
    elif warning := reads.absent_fields(evaluator.source):
        report.warnings.append(warning)


def may_show_a_problem(evaluator: CodeEvaluator, sample: Sample) -> bool:
    """Whether watching could. A score that varies is not blind, and only JavaScript can misspell `length` unnoticed."""
    return not sample.score_varies or evaluator.language == "javascript"


def _unchanged(watched: Iterable[Call], sample: Sample) -> list[Call]:
    """Watching is slower, and `type(run) is dict` can tell: a call that it changed shows nothing."""
    return [call for call in watched if not call.fault and sample.scored_the_same(call.result)]


def _tells_cases_apart(evaluator: CodeEvaluator, sample: Sample, cases: Sequence[Run]) -> bool:
    """A case may hold a rare field. One without the fields of any real run shows nothing about these runs."""
    shapes = [run["outputs"].keys() for run in sample.runs if is_ordinary(run)]
    alike = [case for case in cases if is_ordinary(case) and any(shape <= case["outputs"].keys() for shape in shapes)]
    return len({result.reply for result in score_runs(evaluator, alike)} - {None}) > 1


@dataclass
class _BlindnessSearch:
    evaluator: CodeEvaluator
    sample: Sample
    probed: list[Probed]
    for_dataset: bool

    def __post_init__(self) -> None:
        self.language = language_of(self.evaluator)
        self.source = self.evaluator.source

    def watch(self, source: str) -> list[Call]:
        calls = call_each(self._with_source(source), map(Invocation, self.sample.runs), watch=True)
        return _unchanged(calls, self.sample)

    def problem(self, calls: list[Call]) -> Remark | None:
        if self.sample.score_varies or not self._covers_the_sample(calls):
            return None
        if self._changed_by("answer"):
            return self._hidden_error(calls)  # it looks at the answer, but perhaps only to see that there is one
        return (
            self._reads_no_data(calls)
            or self._needs_an_example(calls)
            or self._hidden_error(calls)
            or self._constant_score()
            or self._reads_data_only_for_its_comment(calls)
        )

    def _reads_no_data(self, calls: list[Call]) -> Remark | None:
        scores_errors = any(result.reply is not None for result in self._changed_by("errored"))
        reads = Reads(calls, self.sample)
        problem = reads.rests_on_nothing(scores_errors=scores_errors, outputs_are_real=not self.for_dataset)
        if problem and not self.for_dataset and self.language.uses_example(self.source):
            problem.fix += f" {USE_A_DATASET}"
        return problem

    def _needs_an_example(self, calls: list[Call]) -> Remark | None:
        """Without one it never passes or pays the run no heed, and with one every result is another."""
        if self.for_dataset or not self.language.uses_example(self.source):
            return None
        runs = list(filter(is_ordinary, self.sample.runs))
        passes = any(self._is_favourable(self.sample.results[run["id"]]) for run in runs)
        heeds_the_run = Reads(calls, self.sample).has_data or self._changed_by("errored") or self._changed_by("empty")
        if not runs or (passes and heeds_the_run):
            return None
        paired = with_an_example(self.evaluator, runs)
        if any(not call.fault and self.sample.scored_the_same(call.result) for call in paired):
            return None
        message = "Its result rests on a dataset's example, and is the same on every run without one."
        return Remark(kind="no_data", message=message, fix=USE_A_DATASET, run_id=self.sample.first_id)

    def _hidden_error(self, calls: list[Call]) -> Remark | None:
        caught = [call.observed.caught for call, run in zip(calls, self.sample.runs, strict=True) if is_ordinary(run)]
        clues = ErrorClues(caught, Reads(calls, self.sample).first_data_line, self._raised_by)
        hidden = self.language.hidden_error(self.source, clues)
        if hidden is None:
            return None
        message = f"Its score comes from {hidden.clause} clause on every run, which hides {mask(hidden.raised.error)}."
        fix = "Correct that line, and catch only the errors that say something about the run."
        return Remark(kind="no_data", message=message, fix=fix, run_id=self.sample.first_id, line=hidden.raised.line)

    def _constant_score(self) -> Remark | None:
        line = self.language.constant_score_line(self.source)
        if line is None or self.sample.results[self.sample.first_id].reply is None:
            return None
        message, fix = "Its score is a constant, whatever the run holds.", "Compute the score from the run."
        return Remark(kind="no_data", message=message, fix=fix, run_id=self.sample.first_id, line=line)

    def _reads_data_only_for_its_comment(self, calls: list[Call]) -> Remark | None:
        """Or for a branch that no run takes. A copy that computes only the score is watched in its place."""
        if all(call.result.reply is None for call in calls):
            return None  # whether it can give one is checked apart
        lines_run = {line for call in calls for line in call.observed.lines_run}
        score_only = self.language.score_only(self.source, lines_run)
        if score_only == self.source:
            return None
        calls = self.watch(score_only)
        return self._reads_no_data(calls) if self._covers_the_sample(calls) else None

    def _is_favourable(self, result: Result) -> bool:
        if result.score is None:
            return result.outcome in ("pass", "scored")
        return bool(result.score) == (self.evaluator.better == "higher")

    def _changed_by(self, probe_kind: str) -> list[Result]:
        """The results of such probes that differ from those of the runs that they were made from."""
        results = [call.result for probe, call in self.probed if probe.kind == probe_kind and not call.fault]
        return [result for result in results if not self.sample.scored_the_same(result)]

    def _covers_the_sample(self, calls: list[Call]) -> bool:
        return len(calls) == len(self.sample.runs)

    def _raised_by(self, source: str) -> list[RaisedError | None]:
        runs = filter(is_ordinary, self.sample.runs)
        faults = [call.fault for call in call_each(self._with_source(source), map(Invocation, runs))]
        return [RaisedError(fault.error, fault.line) if fault else None for fault in faults]

    def _with_source(self, source: str) -> CodeEvaluator:
        return self.evaluator.model_copy(update={"source": source})
