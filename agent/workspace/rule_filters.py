"""Which runs a rule's filter lets through."""

import re

from ..evaluators.units import RUN, Unit
from ..traces.filter_writing import all_of
from .runs import ROOTS_ONLY, SUCCEEDED


def safe_filter(narrowing: str | None = None, *, skips_errors: bool) -> str:
    """With no filter, a rule scores every child run too. A judge would also pay to grade errored runs."""
    return all_of(ROOTS_ONLY, SUCCEEDED if skips_errors else None, narrowing)


def project_filter(narrowing: str | None, *, skips_errors: bool, unit: Unit = RUN) -> str:
    """The filter of a rule that is asked to keep to `narrowing`, which may be aimed at a child run."""
    if narrowing and keeps_to_roots(narrowing):
        return narrowing
    if unit != RUN:  # a turn that errored is still part of its conversation
        return safe_filter(narrowing, skips_errors=False)
    if not (narrowing and picks_runs(narrowing)):
        return safe_filter(narrowing, skips_errors=skips_errors)
    speaks_of_errors = re.search(r"\(\s*(status|error)\s*,", narrowing)
    return all_of(narrowing, SUCCEEDED) if skips_errors and not speaks_of_errors else narrowing


def keeps_to_roots(rule_filter: str | None) -> bool:
    return _requires(rule_filter, r"eq\(\s*is_root\s*,\s*true")


def picks_runs(rule_filter: str | None) -> bool:
    """Whether it says which runs of a trace it is aimed at, so that a child run among them is meant."""
    return keeps_to_roots(rule_filter) or bool(re.search(r"\b(eq|in)\(\s*(name|run_type|is_root)\b", rule_filter or ""))


def is_aimed_at_a_step(rule_filter: str | None) -> bool:
    return picks_runs(rule_filter) and not keeps_to_roots(rule_filter)


def _requires(rule_filter: str | None, clause: str) -> bool:
    """The clause is in the filter, and not under an `or` or a `not`."""
    enclosing: list[str] = []
    tokens = rf"""
        (?P<hit>\b{clause})
        | "(?:\\.|[^"\\])*" | '[^']*'  # quoted text, which is passed over
        | (?P<opens>\w+)\(
        | \)
    """
    for token in re.finditer(tokens, rule_filter or "", re.VERBOSE):
        if token["hit"] and set(enclosing) <= {"and"}:
            return True
        if token["hit"] or token["opens"]:
            enclosing.append(token["opens"] or "eq")
        elif token[0] == ")":
            enclosing = enclosing[:-1]
    return False
