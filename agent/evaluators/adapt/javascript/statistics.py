"""Follows the run through a JavaScript evaluator's variables and calls, to the fields that are sought on it."""

from collections.abc import Set
from typing import TYPE_CHECKING

from ..statistics import FieldReads
from .syntax import (
    ENTRY_POINT,
    VARIABLES,
    functions_in,
    parameters_of,
    parse,
    text_of,
    unquoted,
    walk,
    without_comments,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_RUN = "the run"
"""No variable can have this name."""
_PASS_A_VALUE_ON = ("parenthesized_expression", "binary_expression", "ternary_expression", "object", "spread_element")


def reads_statistics(source: str) -> bool:
    program = parse(source)
    functions = functions_in(program)
    reads = FieldReads(run=_RUN)
    for parameter in _parameters(functions[ENTRY_POINT])[:1] if ENTRY_POINT in functions else []:
        _bind(reads, parameter, {_RUN})
    for node in walk(program):
        parts = [part for part in without_comments(node) if part.type not in ("optional_chain", "type_annotation")]
        if node.type == "member_expression":
            reads.lookups.append((_holders(parts[0]), text_of(parts[-1])))
        elif node.type == "subscript_expression":
            name = unquoted(parts[-1]) if parts[-1].type == "string" else None
            reads.lookups.append((_holders(parts[0]), name))
        elif node.type in ("variable_declarator", "assignment_expression") and len(parts) == 2:
            _bind(reads, parts[0], _holders(parts[1]))
        elif node.type == "call_expression" and text_of(parts[0]) in functions:
            parameters = _parameters(functions[text_of(parts[0])])
            for parameter, argument in zip(parameters, without_comments(parts[-1]), strict=False):
                _bind(reads, parameter, _holders(argument))
        elif node.type == "string_fragment" and _is_loose(node.parent):
            reads.loose_texts.add(text_of(node).partition(".")[0])
    return reads.include_statistics()


def _parameters(function: "Node") -> list["Node"]:
    """Each one's name, or the pattern that takes it apart."""
    listed = parameters_of(function)
    return [each.child_by_field_name("pattern") or each for each in without_comments(listed) or [listed]]


def _bind(reads: FieldReads, target: "Node", holders: Set[str]) -> None:
    if target.type == "identifier":
        reads.copies.append((text_of(target), holders))
    elif target.type == "object_pattern":  # { total_tokens }, { total_tokens: used } or { total_tokens = 0 }
        for part in without_comments(target):
            label = part.named_children[0] if part.named_children else part
            reads.lookups.append((holders, unquoted(label)))
            if text_of(label) == "run":  # ({ run }), as a local `evaluate()` passes it
                _bind_named_run(reads, part, holders)


def _bind_named_run(reads: FieldReads, part: "Node", holders: Set[str]) -> None:
    if part.type == "pair_pattern":
        _bind(reads, part.named_children[-1], holders)
    else:
        reads.copies.append(("run", holders))


def _holders(node: "Node") -> set[str]:
    """The variables that this may be the whole of, as `run ?? {}` and `{ ...run }` are."""
    if node.type in VARIABLES:
        return {text_of(node)}
    parts = node.named_children if node.type in _PASS_A_VALUE_ON else []
    return {name for part in parts for name in _holders(part)}


def _is_loose(string: "Node | None") -> bool:
    """Not a literal key, an item of an object, or a later step of a path such as `at(run, "usage", "total_tokens")`."""
    if string is None or string.parent is None or string.type != "string":
        return True
    before = string.prev_named_sibling
    is_later_step = string.parent.type == "arguments" and before is not None and before.type == "string"
    return string.parent.type not in ("subscript_expression", "pair") and not is_later_step
