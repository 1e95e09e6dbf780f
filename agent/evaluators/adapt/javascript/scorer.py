"""Finds the JavaScript function that decides the score, and answers questions about it."""

from typing import TYPE_CHECKING

from ..protocol import NOT_METRICS, WRAPPER_NOTE
from .returns import properties_of, returned_values
from .syntax import (
    ENTRY_POINT,
    body_of,
    functions_in,
    line_of,
    names_in,
    parameters_of,
    parse,
    text_of,
    walk,
    without_comments,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_FROM_THE_EXAMPLE = ("example", "referenceOutputs")


def scoring_line(source: str) -> int:
    return line_of(_scorer_in(source))


def constant_score_line(source: str) -> int | None:
    scorer = _scorer_in(source)
    scores = [properties_of(value).get("score", value) for value in returned_values(scorer)]
    all_alike = len(set(map(text_of, scores))) == 1
    if all_alike and _always_returns(scorer) and scores[0].type in ("true", "false", "number"):
        return line_of(scores[0])
    return None


def can_score(source: str) -> bool:
    return any(map(_may_be_a_score, returned_values(_scorer_in(source))))


def uses_example(source: str) -> bool:
    scorer = _scorer_in(source)
    parameters = without_comments(parameters_of(scorer))
    filled_from_example = names_in(parameters[1]) if len(parameters) > 1 else []
    if parameters:
        for node in walk(parameters[0]):  # ({ example }), or ({ example: renamed })
            label = node.children[0] if node.type == "pair_pattern" else node
            if text_of(label) in _FROM_THE_EXAMPLE:
                filled_from_example += names_in(node)
    return any(name in filled_from_example for name in names_in(body_of(scorer)))


def scorer_name(source: str) -> str:
    """The entry point's, or that of the user's function if the entry point only wraps it."""
    functions = functions_in(parse(source))
    called = [name for name in names_in(functions[ENTRY_POINT]) if name in functions]
    return called[-1] if called and WRAPPER_NOTE in source else ENTRY_POINT


def _scorer_in(source: str) -> "Node":
    return functions_in(parse(source))[scorer_name(source)]


def _may_be_a_score(value: "Node") -> bool:
    if value.type != "object":
        return value.type not in ("null", "undefined", "return_statement", ";")
    properties = properties_of(value)
    has_unknown_parts = len(properties) < len(without_comments(value))
    return has_unknown_parts or any(_may_be_a_score(properties[name]) for name in properties if name not in NOT_METRICS)


def _always_returns(function: "Node") -> bool:
    body = body_of(function)
    return body.type != "statement_block" or without_comments(body)[-1].type == "return_statement"
