"""Makes a copy of a JavaScript evaluator that computes only its score, so that watching it shows what that reads."""

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from ..edits import Edit, edited
from ..protocol import EXPLANATIONS
from ..pruning import with_unused_values
from .syntax import VARIABLES, of_type, parse, replaced, text_of, unquoted, walk

if TYPE_CHECKING:
    from tree_sitter import Node


def score_only(source: str, lines_run: Container[int]) -> str:
    """QuickJS does not tell which lines ran, so all are taken to have."""
    program = parse(source)
    values = _droppable_values(program)
    variables = {name: value for name, value in values.items() if name.type == "identifier"}
    explanations = {value for name, value in values.items() if name not in variables and unquoted(name) in EXPLANATIONS}

    def unused_without(dropped: set["Node"]) -> set["Node"]:
        ignored = set(variables)
        for value in dropped:
            ignored.update(walk(value))
        used = {text_of(node) for node in of_type(program, *VARIABLES) if node not in ignored}
        return {value for name, value in variables.items() if text_of(name) not in used}

    emptied = [replaced(value, '""') for value in with_unused_values(explanations, unused_without)]
    return edited(source, [*emptied, *_undo_copies(program)])


def _droppable_values(program: "Node") -> dict["Node", "Node"]:
    """The values of variables and properties, by their names. Under a `try`, merely computing one can be the check."""
    guarded = {node for block in of_type(program, "try_statement") for node in walk(block)}
    values = {}
    for node in of_type(program, "pair", "variable_declarator"):
        value = node.child_by_field_name("value")
        if value and node not in guarded and "function" not in value.type:
            values[node.children[0]] = value
    return values


def _undo_copies(program: "Node") -> Iterator[Edit]:
    """`{ ...outputs }` reads every field, and then hides which of them is wanted."""
    for node in of_type(program, "object"):
        if [part.type for part in node.named_children] == ["spread_element"]:
            original = text_of(node.named_children[0]).removeprefix("...")
            yield replaced(node, f"({original} ?? {{}})")
