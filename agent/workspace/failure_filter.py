"""The filter that matches the runs which an evaluator has failed."""

import math

from ..errors import BadInput
from ..evaluators.scales import FloatScale, IntScale
from ..evaluators.spec import Evaluator, Judge
from ..traces.filter_writing import all_of, any_of, quoted
from .runs import ROOTS_ONLY

CATEGORY_FIELD = "feedback_value"


def failure_filter(evaluator: Evaluator, *, on_roots: bool) -> str:
    """A thread's or a trajectory's score lies on its latest root, and so is matched like a root's."""
    place = ROOTS_ONLY if on_roots else None
    key = f"eq(feedback_key, {quoted(evaluator.feedback_key)})"
    if not evaluator.failing:
        return all_of(place, key, *_failing_scores(evaluator))
    # As the judge spells them, since the server compares exactly.
    categories = filter(evaluator.grading.is_failing, evaluator.categories or evaluator.failing)
    # A value is tied to a key only within one `and`.
    return all_of(place, any_of([all_of(key, f"eq({CATEGORY_FIELD}, {quoted(name)})") for name in sorted(categories)]))


def _failing_scores(evaluator: Evaluator) -> list[str]:
    is_higher_better = evaluator.better == "higher"
    scale = evaluator.scale if isinstance(evaluator, Judge) else None
    if evaluator.categories:
        raise BadInput(f"No category of {evaluator.name} is a failure. List the bad ones under `failing`.")
    if _gives_verdicts(evaluator):
        return [_score("eq", 0 if is_higher_better else 1)]
    if evaluator.pass_at is None:
        raise BadInput(f"{evaluator.name} gives a number, and no score of it is a failure. Give it a `pass_at`.")
    # A judge's reply that is off its scale is an error, and no failure.
    low, high = scale.bounds if isinstance(scale, FloatScale) else (-math.inf, math.inf)
    below, above = {"lt": evaluator.pass_at, "gte": low}, {"gt": evaluator.pass_at, "lte": high}
    limits = below if is_higher_better else above
    return [_score(comparison, limit) for comparison, limit in limits.items() if math.isfinite(limit)]


def _gives_verdicts(evaluator: Evaluator) -> bool:
    if not isinstance(evaluator, Judge):
        return evaluator.pass_at is None
    is_zero_or_one = isinstance(evaluator.scale, IntScale) and evaluator.range == (0, 1)
    return evaluator.score == "bool" or (is_zero_or_one and evaluator.pass_at is None)


def _score(comparison: str, number: float) -> str:
    return f"{comparison}(feedback_score, {number:.15g})"
