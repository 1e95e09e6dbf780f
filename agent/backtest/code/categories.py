"""Checks code that returns categories, which it does not declare."""

from ...evaluators.remark import Remark
from ...evaluators.scales import is_same_category
from ...evaluators.spec import CodeEvaluator
from ...traces.masking import mask
from ..results import Report
from .probes import Probed

MOST_CATEGORIES = 20
"""With more than this, and a new one for most runs, it returns free text."""


def check_categories(report: Report, evaluator: CodeEvaluator, probed: list[Probed]) -> None:
    results = report.results + [call.result for probe, call in probed if probe.must_survive]
    named = [result for result in results if result.value is not None]
    if not named:
        return
    values = {result.value or "" for result in named}
    if any(result.score is not None for result in results):
        message = f"It returns a score on some runs, and on others the text {mask(named[0].value or '')!r}."
        fix = "Always return a score, or always a category. None means that it does not apply."
        report.problems.append(Remark(kind="bad_result", message=message, fix=fix, run_id=named[0].run_id))
    elif len(values) > max(MOST_CATEGORIES, len(named) / 2):
        message = f"It returns {len(values):,} different texts, which are too many to be categories."
        fix = "Return one of a few fixed names, and put the detail in the comment."
        report.problems.append(Remark(kind="bad_result", message=message, fix=fix, run_id=named[0].run_id))
    for name in evaluator.failing or ():
        is_quoted = f'"{name}"' in evaluator.source or f"'{name}'" in evaluator.source
        if not is_quoted and not any(is_same_category(name, value) for value in values):
            message = f"The failing category {name!r} is not one that it gave, nor is it in its text."
            fix = f"It gave: {mask(', '.join(sorted(values)[:MOST_CATEGORIES]))}."
            report.warnings.append(Remark(kind="unknown_category", message=message, fix=fix))
