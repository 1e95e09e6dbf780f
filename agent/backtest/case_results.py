"""What an evaluator made of its cases, and which of them it got wrong."""

import math
from collections.abc import Callable, Sequence

from ..errors import BadInput
from ..evaluators.cases import NOT_APPLICABLE, VERDICTS, Case, repeated_cases
from ..evaluators.remark import Remark
from ..evaluators.scales import is_same_category
from ..evaluators.spec import Evaluator
from ..traces.masking import preview
from .results import CaseResult, Report, Result, graded


def check_expectations(evaluator: Evaluator, cases: Sequence[Case]) -> None:
    """Before a judge is paid for. What code can give shows only once it has run."""
    if evaluator.calls_model:
        _refuse_others(cases, [*VERDICTS, *(evaluator.categories or ())])


def case_results(
    report: Report, cases: Sequence[Case], results: list[Result], score_again: Callable[[Sequence[int]], list[Result]]
) -> list[CaseResult]:
    """`score_again` takes the numbers of cases. One is wrong only if the second opinion is wrong too."""
    if any(result.score is not None for result in (*report.results, *results)):
        _refuse_others(cases, [*VERDICTS, NOT_APPLICABLE])
    tried = [
        CaseResult(number=number, expect=case.expect, why=preview(case.why, 200), result=result)
        for number, (case, result) in enumerate(zip(cases, graded(report.grading, results), strict=True), start=1)
    ]
    contradicted = _contradicted(report, tried)
    # A score is out of order only beside the others, so they are asked again with it.
    doubtful = [case for case in tried if case.number in contradicted or case.is_unsettled]
    if contradicted:
        again = graded(report.grading, score_again([case.number for case in doubtful]))
        retried = [case.model_copy(update={"result": result}) for case, result in zip(doubtful, again, strict=True)]
        contradicted &= _contradicted(report, retried)
    repeats = repeated_cases(cases)
    for case in tried:
        case.is_wrong, case.is_repeat = case.number in contradicted, case.number in repeats
    if repeats:
        message = f"Cases with the same run count once, which leaves {len(tried) - len(repeats)} of {len(tried)}."
        report.warnings.append(Remark(kind="repeated_cases", message=message))
    return tried


def _refuse_others(cases: Sequence[Case], possible: Sequence[str]) -> None:
    for number, case in enumerate(cases, start=1):
        if not any(is_same_category(case.expect, each) for each in possible):
            raise BadInput(
                f"Case {number} expects {preview(case.expect, 40)!r}, which this evaluator cannot give: "
                f"expect must be {' or '.join(possible)}."
            )


def _contradicted(report: Report, cases: Sequence[CaseResult]) -> set[int]:
    good = [case.result for case in cases if case.is_unsettled and case.expect == "pass"]
    return {case.number for case in cases if _contradicts(report, case, good)}


def _contradicts(report: Report, case: CaseResult, good: Sequence[Result]) -> bool:
    """An unsettled failure does where no threshold, or choice of categories, could part it from the `good`."""
    result = case.result
    if result.outcome == "crashed":
        return report.kind == "code"  # a failed call says nothing of a judge
    if result.outcome == "not_applicable" and case.expect == "pass":
        return False
    if not case.is_unsettled:
        return not case.is_right
    if case.expect == "pass":
        return False
    if result.value is not None:
        return any(result.value == each.value for each in good)
    return result.merit(report.better) >= min((each.merit(report.better) for each in good), default=math.inf)
