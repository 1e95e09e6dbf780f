"""The function-style filter language: `and(eq(is_root, true), has(tags, "beta"))`."""

import json
import operator
import re
from collections import deque
from collections.abc import Callable
from typing import Any

from ..common.records import Json
from ..errors import BadInput
from .run import moment

type Test = Callable[[Json], bool]
type FeedbackOf = Callable[[Json], list[Json]]
type Call = tuple[str, list[Any]]

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.+-]+|\S""", re.DOTALL)
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "neq": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "has": operator.contains,
    "in": lambda value, wanted: value in wanted,
}
_RUN_FIELDS = "id trace_id parent_run_id is_root name run_type status error tags start_time end_time total_tokens"
_ENTRY_FIELDS = "metadata_key metadata_value feedback_key feedback_score"


class _Field(str):
    """A bare word, as opposed to a quoted string."""


def _averages(run: Json) -> list[Json]:
    return [{"key": key, "score": stats.get("avg")} for key, stats in (run.get("feedback_stats") or {}).items()]


def parse_filter(text: str | None, feedback: FeedbackOf = _averages) -> Test:
    """An empty filter matches every run."""
    tokens = deque(_TOKEN.findall(text or ""))
    if not tokens:
        return lambda _: True
    try:
        tree = _parse(tokens)
        if tokens:
            raise ValueError(f"unexpected {tokens[0]}")
        return _compile(tree, feedback)
    except (ValueError, IndexError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "incomplete"
        raise BadInput(f'Invalid filter: {cause}. A filter reads like and(eq(name, "x"), has(tags, "y")).') from None


def metadata_of(run: Json) -> Json:
    return (run.get("extra") or {}).get("metadata") or {}


def _parse(tokens: deque[str]) -> Any:
    token = tokens.popleft()
    if token == "[":
        return _parse_items(tokens, "]")
    if token.isidentifier() and tokens and tokens[0] == "(":
        tokens.popleft()
        return token, _parse_items(tokens, ")")
    if token[0] == "'" and len(token) > 1:
        return re.sub(r"\\(.)", r"\1", token[1:-1])
    return _Field(token) if token.isidentifier() and token not in ("true", "false", "null") else json.loads(token)


def _parse_items(tokens: deque[str], closer: str) -> list[Any]:
    items = [_parse(tokens)]
    while (token := tokens.popleft()) == ",":
        items.append(_parse(tokens))
    if token != closer:
        raise ValueError(f"unexpected {token}")
    return items


def _compile(tree: Any, feedback: FeedbackOf) -> Test:
    match tree:
        case tuple(("not", [clause])):
            negated = _compile(clause, feedback)
            return lambda run: not negated(run)
        case tuple(("or", clauses)):
            options = [_compile(clause, feedback) for clause in clauses]
            return lambda run: any(test(run) for test in options)
        case tuple(("and", clauses)):
            tests = [
                _one_entry(group, feedback) if _entry_field(group[0]) else _compile(group[0], feedback)
                for group in _by_entry(clauses)
            ]
            return lambda run: all(test(run) for test in tests)
        case tuple(("search", [str(text)])):
            return lambda run: any(text.lower() in str(run.get(f)).lower() for f in ("name", "inputs", "outputs"))
    return _one_entry([tree], feedback) if _entry_field(tree) else _comparison(tree)


def _entry_field(tree: Any) -> str:
    match tree:
        case tuple((_, [_Field(name), _])) if name in _ENTRY_FIELDS.split():
            return name
    return ""


def _by_entry(clauses: list[Any]) -> list[list[Call]]:
    """A clause on a value or a score speaks of the entry whose key the clause before it names."""
    groups: list[list[Call]] = []
    for clause in clauses:
        kind, _, part = _entry_field(clause).partition("_")
        if groups and part in ("value", "score") and _entry_field(groups[-1][0]) == f"{kind}_key":
            groups[-1].append(clause)
        else:
            groups.append([clause])
    return groups


def _one_entry(clauses: list[Call], feedback: FeedbackOf) -> Test:
    tests = [_comparison(clause) for clause in clauses]
    of_metadata = _entry_field(clauses[0]).startswith("metadata")

    def entries(run: Json) -> list[Json]:
        if of_metadata:
            return [{"metadata_key": key, "metadata_value": value} for key, value in metadata_of(run).items()]
        return [{"feedback_key": f["key"], "feedback_score": f.get("score")} for f in feedback(run)]

    return lambda run: any(all(test(entry) for test in tests) for entry in entries(run))


def _comparison(tree: Any) -> Test:
    match tree:
        case tuple((name, [_Field(field), wanted])) if name in _COMPARISONS:
            if field not in f"{_RUN_FIELDS} {_ENTRY_FIELDS}".split():
                raise ValueError(f"unknown field {field}")
            if isinstance(wanted, _Field | tuple) or isinstance(wanted, list) != (name == "in"):
                raise ValueError(f"{name} cannot compare {field} with {wanted}")
        case _:
            raise ValueError("expected a call such as eq(field, value)")
    if field.endswith("_time") and isinstance(wanted, str):
        wanted = moment(wanted)

    def test(row: Json) -> bool:
        try:
            return _COMPARISONS[name](_value_of(row, field), wanted)
        except TypeError:  # the run has no such value, or one of another type
            return False

    return test


def _value_of(row: Json, field: str) -> Any:
    value = row.get(field)
    if field == "is_root":
        return not row.get("parent_run_id")
    if field == "status" and not value:  # an exported run keeps only what its status follows from
        if row.get("pending"):
            return "pending"
        return "error" if row.get("error") else "success"
    return moment(value) if field.endswith("_time") and value else value
