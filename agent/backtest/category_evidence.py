"""Whether cases show that a classifier with no failing categories names the right ones."""

from collections import Counter

from ..traces.masking import mask
from .chance import COIN_BY_LUCK, chance_of_at_least
from .results import CaseResult, Report

FEWEST_NAMED_CASES = 6
CATEGORIES_NAMED = 5


def named_cases(report: Report) -> list[CaseResult]:
    return [case for case in report.cases if case.names_a_category and not case.is_repeat]


def what_categories_lack(report: Report) -> str | None:
    """None if it has passed."""
    cases = named_cases(report)
    if not cases:
        return (
            "No case shows that its categories are right. "
            "Add cases that expect a category by name, or say which categories are failing."
        )
    right = [case for case in cases if case.is_right]
    shown = {mask(case.result.value or "") for case in right}
    if unshown := [name for name in report.value_counts if name not in shown]:
        return f"No case shows that it is right about these categories: {', '.join(unshown[:CATEGORIES_NAMED])}."
    if len(right) < FEWEST_NAMED_CASES or len(shown) < 2:
        return f"It must give the right category to {FEWEST_NAMED_CASES} cases, of two categories or more."
    commonest = max(Counter(case.expect.casefold() for case in cases).values())
    if chance_of_at_least(len(right), len(cases), commonest / len(cases)) >= COIN_BY_LUCK:
        return "Its record could be luck: add cases of the rarer categories."
    return None
