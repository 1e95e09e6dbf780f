"""The function-style filter language: `and(eq(is_root, true), has(tags, "beta"))`."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from ..common.records import Json
from ..errors import BadInput
from .filter_comparisons import Test, comparison
from .filter_fields import ENTRY_FIELDS, MAY_BE_UNRECORDED, RUN_FIELDS, leaves, metadata_of, words_in
from .masking import visible
from .reading.portable import at

__all__ = ["Test", "check_recorded", "metadata_of", "parse_filter"]

type FeedbackOf = Callable[[Json], list[Json]]

MAX_NESTING = 50

_TOKEN = re.compile(
    r""" "(?:[^"\\]|\\.)*+"?   # text in double quotes, which may lack its end
       | '(?:[^'\\]|\\.)*+'?   # or in single quotes
       | [\w.+-]+              # a name or a number
       | \S """,
    re.DOTALL | re.VERBOSE,
)
_SINGLE_QUOTED = re.compile(r"'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_SEARCHED = ("name", "inputs", "outputs", "error", "tags")


class _Field(str):
    """A bare word, as opposed to a quoted string."""


def _summarised(run: Json) -> list[Json]:
    """A run holds only statistics of its feedback: each key's average, and the values that were given."""
    return [
        {"key": key, "score": at(stats, "avg"), "value": value}
        for key, stats in (run.get("feedback_stats") or {}).items()
        for value in at(stats, "values") or [None]
    ]


def parse_filter(text: str | None, feedback: FeedbackOf = _summarised) -> Test:
    """An empty filter matches every run."""
    tokens = deque(_TOKEN.findall(text or ""))
    if not tokens:
        return lambda _: True
    try:
        tree = _parse(tokens, depth=0)
        if tokens:
            raise ValueError(f"unexpected {tokens[0][:60]}")
        return _compile(tree, feedback)
    except (ValueError, IndexError) as error:
        cause = visible(str(error)) if isinstance(error, ValueError) else "incomplete"
        raise BadInput(f'Invalid filter: {cause}. A filter reads like and(eq(name, "x"), has(tags, "y")).') from None


def check_recorded(text: str | None, runs: Iterable[Json]) -> None:
    """Refuses a filter on something that none of these exported runs records, since it would only match nothing."""
    tokens = _TOKEN.findall(text or "")
    unseen = [name for name in MAY_BE_UNRECORDED if name in tokens]
    if not unseen:
        return
    for run in runs:
        unseen = [name for name in unseen if RUN_FIELDS[name].read(run) is None]
        if not unseen:
            return
    raise BadInput(f"The filter needs {' and '.join(unseen)}, which none of these runs records. Try it on the project.")


def _parse(tokens: deque[str], depth: int) -> Any:
    if depth > MAX_NESTING:
        raise ValueError(f"nested beyond {MAX_NESTING} levels")
    token = tokens.popleft()
    if token == "[":
        return _parse_items(tokens, "]", depth)
    if token.isidentifier() and tokens and tokens[0] == "(":
        tokens.popleft()
        return token, _parse_items(tokens, ")", depth)
    if quoted := _SINGLE_QUOTED.fullmatch(token):
        return re.sub(r"\\(['\\])", r"\1", quoted[1])
    if token.lower() in ("true", "false", "null"):
        return json.loads(token.lower())
    if token.isidentifier():
        return _Field(token)
    try:
        return json.loads(token, strict=False)
    except ValueError:
        raise ValueError(f"unexpected {token[:60]}") from None


def _parse_items(tokens: deque[str], closer: str, depth: int) -> list[Any]:
    items = [_parse(tokens, depth + 1)]
    while (token := tokens.popleft()) == ",":
        items.append(_parse(tokens, depth + 1))
    if token != closer:
        raise ValueError(f"unexpected {token[:60]}")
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
                for group in _by_entry(_flattened(clauses))
            ]
            return lambda run: all(test(run) for test in tests)
        case tuple(("search", [str(text)])):
            return lambda run: any(text.lower() in words_in(run.get(field)) for field in _SEARCHED)
        case tuple(("exists", [_Field("metadata"), str(key)])):
            return lambda run: key in metadata_of(run)
    return _one_entry([tree], feedback) if _entry_field(tree) else _comparison(tree)


def _flattened(clauses: list[Any]) -> list[Any]:
    """The clauses of an `and`, with those of any `and` among them."""
    flat: list[Any] = []
    for clause in clauses:
        is_and = isinstance(clause, tuple) and clause[0] == "and"
        flat.extend(_flattened(clause[1]) if is_and else [clause])
    return flat


def _entry_field(tree: Any) -> str:
    match tree:
        case tuple((_, [_Field(name), _])) if name in ENTRY_FIELDS:
            return name
    return ""


def _by_entry(clauses: list[Any]) -> list[list[Any]]:
    """A clause on a value or a score speaks of the entry that the latest clause on a key names."""
    groups: list[list[Any]] = []
    keyed: dict[str, list[Any]] = {}
    for clause in clauses:
        kind, _, part = _entry_field(clause).partition("_")
        if part != "key" and kind in keyed:
            keyed[kind].append(clause)
            continue
        groups.append([clause])
        if part == "key":
            keyed[kind] = groups[-1]
    return groups


def _one_entry(clauses: list[Any], feedback: FeedbackOf) -> Test:
    tests = [_comparison(clause) for clause in clauses]
    kind = _entry_field(clauses[0]).partition("_")[0]

    def entries(run: Json) -> list[Json]:
        if kind == "feedback":
            return [
                {f"feedback_{part}": each.get(part) for part in ("key", "score", "value")} for each in feedback(run)
            ]
        if kind == "metadata":
            pairs = [*metadata_of(run).items(), *leaves(metadata_of(run))]
        else:
            pairs = list(leaves(run.get(f"{kind}s")))
        return [{f"{kind}_key": key, f"{kind}_value": value} for key, value in pairs]

    return lambda run: any(all(test(entry) for test in tests) for entry in entries(run))


def _comparison(tree: Any) -> Test:
    match tree:
        case tuple((comparator, [_Field(field), wanted])):
            for item in wanted if isinstance(wanted, list) else [wanted]:
                if isinstance(item, _Field | tuple):
                    raise ValueError(f"the value for {field} must be a number, true, false, null or text in quotes")
            return comparison(comparator, field, wanted)
    raise ValueError("expected a call such as eq(field, value)")
