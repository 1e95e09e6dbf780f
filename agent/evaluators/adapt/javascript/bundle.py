"""Cuts a JavaScript file down to one function and what it needs."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..edits import Edit, edited
from ..pruning import MAX_BLANKED_LINES, statements_needed
from .syntax import last_line, line_of, names_in, parse, replaced, text_of, walk, without_comments

if TYPE_CHECKING:
    from tree_sitter import Node


def pruned(source: str, function_name: str) -> str:
    return _without(source, _unneeded(without_comments(parse(source)), [function_name]))


def without_unused_imports(source: str) -> str:
    imports, names_used = [], []
    for statement in without_comments(parse(source)):
        if statement.type == "import_statement":
            imports.append(statement)
        else:
            names_used += names_in(statement)
    return _without(source, _unneeded(imports, names_used))


def _unneeded(statements: list["Node"], names: Iterable[str]) -> list["Node"]:
    provided = {statement: set(_names_set(statement)) for statement in statements}
    kept, _ = statements_needed(names, provided, names_in)
    return [statement for statement in statements if statement not in kept]


def _without(source: str, statements: list["Node"]) -> str:
    """Every line that is kept stays at its number, if that can be done tidily."""
    if not statements:
        return source
    dropped = [node for statement in statements for node in _with_comments_above(statement)]
    line_count = sum(last_line(node) - line_of(node) + 1 for node in dropped)
    if line_count > MAX_BLANKED_LINES:
        return edited(source, map(_closed_up, dropped)).strip() + "\n"
    return edited(source, map(replaced, dropped)).rstrip() + "\n"


def _with_comments_above(node: "Node") -> Iterator["Node"]:
    yield node
    above = node.prev_sibling
    while above and _is_comment_line(above) and last_line(above) == line_of(node) - 1:
        yield above
        node, above = above, above.prev_sibling


def _is_comment_line(node: "Node") -> bool:
    return node.type == "comment" and node.start_point[1] == 0


def _closed_up(node: "Node") -> Edit:
    """Removes the space after it too."""
    return Edit(node.start_byte, node.next_sibling.start_byte if node.next_sibling else node.end_byte)


def _names_set(statement: "Node") -> Iterator[str]:
    """Names that a top-level statement declares or may change."""
    name = statement.child_by_field_name("name")
    if name:  # a function or a class
        yield text_of(name)
    elif statement.type in ("lexical_declaration", "variable_declaration"):
        for declarator in statement.named_children:
            if declarator.children:
                yield from names_in(declarator.children[0])
    elif statement.type == "import_statement":
        yield from names_in(statement)
    else:
        for node in filter(_may_change_something, walk(statement)):
            yield from set(names_in(node.children[0])) - {"console"}


def _may_change_something(node: "Node") -> bool:
    """`table[key] = ...`, or `words.add(...)`."""
    if node.type == "call_expression":
        return node.children[0].type == "member_expression"
    return node.type in ("assignment_expression", "augmented_assignment_expression")
