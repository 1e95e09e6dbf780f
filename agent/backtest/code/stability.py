"""Checks that an evaluator gives a run the same result every time."""

import math
from collections.abc import Iterable
from itertools import cycle, islice

from ...evaluators.remark import Remark
from ...evaluators.spec import CodeEvaluator
from ...traces.masking import mask
from ...traces.records import Run
from ..results import Report, Result
from ..sandbox import Call, Invocation
from .purity import is_plainly_pure
from .sample import Sample

MAX_REPEATS = 400
REPEAT_SECONDS = 2
CLOCK_SHIFTS = [1.7**step + 0.37 * step for step in range(32, 0, -1)]
"""In seconds, from nine months down to two, so that every part of the date and time changes."""
FEW_CLOCK_SHIFTS = CLOCK_SHIFTS[::8]


def check_stability(report: Report, sample: Sample, repeated: Iterable[Call]) -> None:
    """`repeated` is what came of `repeats_of` the sample."""
    results = [call.result for call in repeated]
    pairs = [(sample.results[again.run_id], again) for again in results if again != sample.results[again.run_id]]
    for first, again in pairs:
        if not _is_same_result(first, again):
            message = f"It gives different results for the same run: {_shown(first)}, then {_shown(again)}."
            fix = "Use nothing but the run: no randomness, clock or order of a set, and nothing kept between calls."
            report.problems.append(Remark(kind="unstable", message=message, fix=fix, run_id=first.run_id))
            return
    for first, again in pairs:
        if first.reply is not None and first.comment != again.comment:
            message = "Its comment changes from one call to the next, though its score does not."
            report.warnings.append(Remark(kind="unstable_comment", message=message, run_id=first.run_id))
            return


def repeats_of(evaluator: CodeEvaluator, runs: list[Run], seconds_each: float) -> list[Invocation]:
    """In another order, then many times over, then on other days. A slow evaluator gets fewer repeats."""
    once = [Invocation(run) for run in runs]
    if is_plainly_pure(evaluator):  # it has none of what the other passes look for
        return once[::-1]
    repeats = MAX_REPEATS if seconds_each * MAX_REPEATS <= REPEAT_SECONDS else int(REPEAT_SECONDS / seconds_each)
    shifts = CLOCK_SHIFTS if repeats > len(CLOCK_SHIFTS) else FEW_CLOCK_SHIFTS
    invocations = [*reversed(once), *once, *islice(cycle(once), repeats)]
    invocations += [Invocation(run, clock_shift) for run, clock_shift in zip(cycle(runs), shifts)]
    return invocations


def _is_same_result(first: Result, again: Result) -> bool:
    is_close = math.isclose(first.score or 0, again.score or 0)  # a sum depends on its order in the last digit
    return is_close and (first.outcome, first.key, first.value) == (again.outcome, again.key, again.value)


def _shown(result: Result) -> str:
    return "a crash" if result.outcome == "crashed" else mask(str(result.reply))
