"""Writes filters in the language that `filter.py` reads."""

import json
from collections.abc import Sequence


def all_of(*clauses: str | None) -> str:
    present = list(dict.fromkeys(filter(None, clauses)))
    return present[0] if len(present) == 1 else f"and({', '.join(present)})"


def any_of(clauses: Sequence[str]) -> str:
    return clauses[0] if len(clauses) == 1 else f"or({', '.join(clauses)})"


def quoted(value: object) -> str:
    """As a value in a filter."""
    return json.dumps(value, ensure_ascii=False)


def name_is(name: str) -> str:
    return f"eq(name, {quoted(name)})"
