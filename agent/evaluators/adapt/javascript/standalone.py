"""Turns a JavaScript or TypeScript module into a plain script, with every line where it was."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....errors import BadInput
from ..edits import Edit, edited
from .syntax import ENTRY_POINT, line_of, of_type, parse, replaced, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_TYPES = {
    *("type_annotation", "asserts_annotation", "type_predicate_annotation", "type_parameters", "type_arguments"),
    *("interface_declaration", "type_alias_declaration", "ambient_declaration", "implements_clause"),
    *("function_signature", "method_signature", "abstract_method_signature", "index_signature"),
}
_MODIFIERS = {"accessibility_modifier", "override_modifier", "readonly", "abstract", "?", "!"}
_MAY_HAVE_MODIFIERS = {
    *("optional_parameter", "non_null_expression", "variable_declarator"),
    *("public_field_definition", "method_definition", "abstract_class_declaration"),
}


def standalone(source: str, *, is_typescript: bool) -> str:
    program = parse(source)
    edits: list[Edit] = []
    for statement in program.named_children:
        edits += _drop_export(statement)
    if is_typescript:
        for node in walk(program):
            edits += _drop_type(node)
    return edited(source, edits)


def refuse_typescript_only(program: "Node") -> None:
    found = of_type(program, "enum_declaration", "internal_module", "accessibility_modifier", "decorator")
    if found:
        raise BadInput(
            f"Line {line_of(found[0])} uses TypeScript that is more than types, such as an enum, a namespace or a "
            "parameter property. Write it as JavaScript would."
        )


def _drop_export(statement: "Node") -> Iterator[Edit]:
    if statement.type != "export_statement":
        if text_of(statement).startswith("module.exports"):
            yield replaced(statement)
        return
    declaration, value = statement.child_by_field_name("declaration"), statement.child_by_field_name("value")
    if declaration:  # export function check() {}
        yield Edit(statement.start_byte, declaration.start_byte)
    elif value and value.type in ("arrow_function", "function_expression"):  # export default (run) => ...
        yield Edit(statement.start_byte, value.start_byte, f"const {ENTRY_POINT} = ")
    else:  # export { check }
        yield replaced(statement)


def _drop_type(node: "Node") -> Iterator[Edit]:
    if node.type in _TYPES:
        if node.next_sibling and node.next_sibling.type == "=>":
            yield Edit(node.start_byte, node.end_byte)  # no line may break between parameters and their arrow
        else:
            yield replaced(node)
    elif node.type in ("as_expression", "satisfies_expression"):
        yield Edit(node.children[0].end_byte, node.end_byte)
    elif node.type in _MAY_HAVE_MODIFIERS:
        yield from (replaced(child) for child in node.children if child.type in _MODIFIERS)
