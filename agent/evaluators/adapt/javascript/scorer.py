"""Finds the JavaScript function that decides the score, and answers questions about it."""

from typing import TYPE_CHECKING

from ..protocol import WRAPPER_NOTE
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


def _scorer_in(source: str) -> "Node":
    """The entry point, or the user's function if the entry point only wraps it."""
    functions = functions_in(parse(source))
    scorer = functions[ENTRY_POINT]
    if WRAPPER_NOTE in source:
        for name in names_in(scorer):
            scorer = functions.get(name, scorer)
    return scorer


def _always_returns(function: "Node") -> bool:
    body = body_of(function)
    return body.type != "statement_block" or without_comments(body)[-1].type == "return_statement"
