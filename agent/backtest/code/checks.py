"""Tells a broken code evaluator from a sound one."""

import math
import re
import time
from collections.abc import Iterable
from itertools import compress, cycle, islice

from ...common.display import counted
from ...evaluators.adapt.python.static import constant_score_line, scoring_line, static_problems, static_warnings
from ...evaluators.adapt.slicing import score_only, without_idle_catches
from ...evaluators.remark import Remark
from ...evaluators.spec import CodeEvaluator
from ...traces.masking import mask
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ..results import Report, Result, outcome_of
from ..sandbox import Call, Fault, Invocation, call_each
from .faults import by_cause, cause_of, remark_on
from .probes import Probe, Sample, is_ordinary, probes_for
from .reads import Reads, hidden_error

MAX_REPEATS = 400
REPEAT_SECONDS = 2
CLOCK_SHIFTS = [1.7**step + 0.37 * step for step in range(1, 33)]
"""In seconds, from two up to nine months, so that every part of the date and time changes."""


def check_code(
    evaluator: CodeEvaluator, runs: Iterable[Run], *, for_dataset: bool = False, reader: Reader | None = None
) -> Report:
    """With no runs, only the text is checked."""
    check = _Check(evaluator, for_dataset)
    check.score_all(runs)
    if check.sample and not check.is_over:
        check.probe(reader or Reader(check.sample))
    if check.sample and not check.is_over:
        check.keys()
        if check.repeat():
            check.data()
        check.spread()
    for problem in check.report.problems:
        if problem.line is None and problem.run_id:  # no one line is at fault
            problem.line = scoring_line(evaluator)
    return check.report


class _Check:
    def __init__(self, evaluator: CodeEvaluator, for_dataset: bool) -> None:
        self.evaluator, self.for_dataset = evaluator, for_dataset
        self.report = Report(
            name=evaluator.name, kind="code", problems=static_problems(evaluator, for_dataset=for_dataset)
        )
        self.is_over = bool(self.report.problems)
        self.report.warnings += [] if self.is_over else static_warnings(evaluator)
        self.sample: list[Run] = []
        """Of the runs that it did not crash on."""
        self._first: dict[str, Result] = {}
        self._probed: list[tuple[Probe, Result]] = []
        self._causes: set[object] = set()
        self._varies = False

    def score_all(self, runs: Iterable[Run]) -> None:
        sample, faults = Sample(self.evaluator.source), list[tuple[Fault, str]]()
        for call in call_each(self.evaluator, map(Invocation, sample.passing(runs))):
            self.report.results.append(call.result)
            faults += [(call.fault, call.result.run_id)] if call.fault else []
        results = self.report.results
        self._settle_verdicts()
        self._varies = len({result.score for result in compress(results, sample.ordinary)} - {None}) > 1
        for index, run in sample.runs.items():
            if results[index].outcome != "crashed" and run["id"] not in self._first:
                self.sample.append(run)
                self._first[run["id"]] = results[index]
        # A fault in the text explains the crashes that follow from it.
        for fault, ids in by_cause([] if self.report.problems else faults):
            self._add(fault, f"{len(ids):,} of {counted(len(results), 'run')}", ids[0], fault.kind != "too_large")
        self.is_over |= any(fault.kind == "not_run" for fault, _ in faults)

    def _settle_verdicts(self) -> None:
        """Beside True and False, 0 and 1 are verdicts too."""
        results = self.report.results
        numbers = {result.score for result in results if result.outcome == "scored"}
        if numbers and numbers <= {0, 1} and self.report.count("pass", "fail"):
            self.evaluator = self.evaluator.model_copy(update={"pass_at": 1})
            for result in (result for result in results if result.outcome == "scored"):
                result.outcome = outcome_of(result.score, 1)
        self.report.pass_at = self.evaluator.pass_at

    def probe(self, reader: Reader) -> None:
        probes = sorted(
            probes_for(reader, self.sample, self.evaluator.source), key=lambda probe: not probe.must_survive
        )
        calls = self._call(Invocation(probe.run) for probe in probes)
        self._probed = [(probe, call.result) for probe, call in zip(probes, calls, strict=True)]
        faults = [(call.fault, probe) for probe, call in zip(probes, calls, strict=True) if call.fault]
        for fault, hit in by_cause(faults):
            is_problem = hit[0].must_survive and fault.kind != "too_large"
            cases = dict.fromkeys(probe.description for probe in hit if probe.must_survive == hit[0].must_survive)
            where = ", ".join(cases) + (" (made from a real run)" if is_problem else ", which no trace showed")
            if cause_of(fault) not in self._causes:
                self._add(fault, where, hit[0].run["id"], is_problem)

    def keys(self) -> None:
        name = self.evaluator.name
        results = [*self.report.results, *(result for probe, result in self._probed if probe.must_survive)]
        keys = {result.key or name: result.run_id for result in results if result.score is not None}
        if len(keys) > 1:
            message = f"It returns several metrics, under keys that vary: {mask(', '.join(list(keys)[:4]))}."
            self._problem("bad_result", message, "Always return the same key.", list(keys.values())[1])
        elif keys and name not in keys:
            message = f"Its feedback key is {next(iter(keys))}, which is not its name."
            self.report.warnings.append(Remark(kind="other_key", message=message, fix=f"Return the key {name}."))

    def spread(self) -> None:
        scores = [result.score for result in self.report.results if result.score is not None]
        if not scores:
            fix = "Return a score where the check applies. None means that it does not."
            self._problem("no_result", "It gives no score on any run.", fix, self.sample[0]["id"])
        elif len(set(scores)) == 1 and len(scores) > 1 and not self.report.problems:
            message = f"Every run that it scored got {scores[0]}, so the sample does not show that it tells runs apart."
            self.report.warnings.append(Remark(kind="never_varies", message=message))

    def repeat(self) -> bool:
        """Scores the sample again: in another order, many times over, and on other days. False if a result differs."""
        started = time.monotonic()
        calls = self._call(map(Invocation, [*self.sample[::-1], *self.sample]))
        affordable = min(MAX_REPEATS, int(len(calls) * REPEAT_SECONDS / (time.monotonic() - started)))
        shifted = map(Invocation, cycle(self.sample), CLOCK_SHIFTS[:: -1 if affordable > len(CLOCK_SHIFTS) else -8])
        calls += self._call([*map(Invocation, islice(cycle(self.sample), affordable)), *shifted])
        pairs = [(self._first[call.result.run_id], call.result) for call in calls]
        for first, again in pairs:
            is_close = math.isclose(first.score or 0, again.score or 0)  # a sum depends on its order in the last digit
            if (first.outcome, first.key) != (again.outcome, again.key) or not is_close:
                message = f"It gives different results for the same run: {_verdict(first)}, then {_verdict(again)}."
                fix = "Use nothing but the run: no randomness, clock or order of a set, and nothing kept between calls."
                self._problem("unstable", message, fix, first.run_id)
                return False
        if changed := next(
            (first for first, again in pairs if first.comment != again.comment and first.score is not None), None
        ):
            message = "Its comment changes from one call to the next, though its score does not."
            self.report.warnings.append(Remark(kind="unstable_comment", message=message, run_id=changed.run_id))
        return True

    def data(self) -> None:
        calls = self._watched(self.evaluator)
        reads, problem = self._reads(calls), None
        if not self._varies and len(calls) == len(self.sample):
            problem = self._hidden_error(calls, reads) if self._reacts_to("answer") else self._blindness(calls, reads)
        if problem:
            self.report.problems.append(problem)
        elif warning := reads.absent_fields(self.evaluator.source):
            self.report.warnings.append(warning)

    def _watched(self, evaluator: CodeEvaluator) -> list[Call]:
        """Watching is slower, and `type(run) is dict` can tell: a call that it changed shows nothing."""
        calls = call_each(evaluator, map(Invocation, self.sample), watch=True)
        return [call for call in calls if call.observed and call.result.score == self._first[call.result.run_id].score]

    def _reads(self, calls: list[Call]) -> Reads:
        return Reads([call.observed for call in calls], self.sample)

    def _blindness(self, calls: list[Call], reads: Reads) -> Remark | None:
        if problem := self._rests_on_nothing(reads) or self._hidden_error(calls, reads) or self._constant():
            return problem
        if all(call.result.score is None for call in calls):
            return None  # `spread` names that
        ran = {line for call in calls for line in call.observed.get("lines", ())}
        if (sliced := score_only(self.evaluator, ran)) == self.evaluator:
            return None
        calls = self._watched(sliced)
        return self._rests_on_nothing(self._reads(calls)) if len(calls) == len(self.sample) else None

    def _rests_on_nothing(self, reads: Reads) -> Remark | None:
        scores_errors = self._reacts_to("errored", unscored_counts=False)
        problem = reads.rests_on_nothing(scores_errors=scores_errors, outputs_are_real=not self.for_dataset)
        if problem and not self.for_dataset and len(re.findall(r"\bexample\b", self.evaluator.source)) > 1:
            problem.fix += " A project's rule passes no example; for that, attach it to a dataset."
        return problem

    def _hidden_error(self, calls: list[Call], reads: Reads) -> Remark | None:
        ordinary = list(map(is_ordinary, self.sample))
        if self.evaluator.language == "python":
            swallowed = [call.observed.get("swallowed", {}) for call in compress(calls, ordinary)]
            return reads.gives_up(self.evaluator.source, swallowed)
        if (uncaught := without_idle_catches(self.evaluator)) == self.evaluator:
            return None
        faults = [call.fault for call in call_each(uncaught, map(Invocation, compress(self.sample, ordinary)))]
        if faults and all(fault and fault.cause.startswith(("TypeError", "ReferenceError")) for fault in faults):
            return faults[0] and hidden_error("a catch", faults[0].cause, self.sample[0]["id"], faults[0].line)
        return None

    def _reacts_to(self, kind: str, *, unscored_counts: bool = True) -> bool:
        return any(
            result.score != self._first[result.run_id].score and (unscored_counts or result.score is not None)
            for probe, result in self._probed
            if probe.kind == kind and result.outcome != "crashed"
        )

    def _constant(self) -> Remark | None:
        line = constant_score_line(self.evaluator)
        if line is None or self._first[self.sample[0]["id"]].score is None:
            return None
        message, fix = "Its score is a constant, whatever the run holds.", "Compute the score from the run."
        return Remark(kind="no_data", message=message, fix=fix, run_id=self.sample[0]["id"], line=line)

    def _call(self, invocations: Iterable[Invocation]) -> list[Call]:
        return list(call_each(self.evaluator, invocations))

    def _add(self, fault: Fault, where: str, run_id: str, is_problem: bool) -> None:
        self._causes.add(cause_of(fault))
        self.is_over |= fault.kind == "hang" and is_problem
        remark = remark_on(fault, where, run_id, self.evaluator.source)
        (self.report.problems if is_problem else self.report.warnings).append(remark)

    def _problem(self, kind: str, message: str, fix: str, run_id: str) -> None:
        self.report.problems.append(Remark(kind=kind, message=message, fix=fix, run_id=run_id))


def _verdict(result: Result) -> str:
    return "a crash" if result.outcome == "crashed" else str(result.score)
