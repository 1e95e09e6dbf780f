"""Parses JavaScript and TypeScript with tree-sitter, and turns a module of either into a plain script."""

from collections.abc import Collection, Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ....errors import BadInput
from ..rewriting import Edit, edited

if TYPE_CHECKING:
    from tree_sitter import Node

_TYPES = {
    *("type_annotation", "asserts_annotation", "type_predicate_annotation", "type_parameters", "type_arguments"),
    *("interface_declaration", "type_alias_declaration", "ambient_declaration", "implements_clause"),
    *("function_signature", "method_signature", "abstract_method_signature", "index_signature"),
}
_MODIFIERS = {"accessibility_modifier", "override_modifier", "readonly", "abstract", "?", "!"}
_MODIFIED = {
    *("optional_parameter", "non_null_expression", "variable_declarator"),
    *("public_field_definition", "method_definition", "abstract_class_declaration"),
}


def require_js_extra() -> None:
    if not all(map(find_spec, ("quickjs", "tree_sitter", "tree_sitter_typescript"))):
        raise BadInput("JavaScript and TypeScript evaluators need the js extra: pip install 'evalsmith[js]'.")


def parse(source: str) -> "Node":
    require_js_extra()
    from tree_sitter import Language, Parser
    from tree_sitter_typescript import language_typescript

    program = Parser(Language(language_typescript())).parse(source.encode()).root_node
    if program.has_error:
        fault = next((node for node in walk(program) if node.is_error or node.is_missing), program)
        raise BadInput(f"Syntax error on line {line_of(fault)}.")
    return program


def as_script(source: str, default_export: str, *, typed: bool) -> str:
    """Without exports and types, and with every line where it was."""
    program = parse(source)
    edits = [edit for statement in program.named_children for edit in _without_export(statement, default_export)]
    return edited(source, [*edits, *(_without_types(program) if typed else [])])


def refuse_typescript_only(program: "Node") -> None:
    for node in walk(program):
        if node.type in ("enum_declaration", "internal_module", "accessibility_modifier", "decorator"):
            raise BadInput(
                f"Line {line_of(node)} uses TypeScript that is more than types, such as an enum, a namespace or a "
                "parameter property. Write it as JavaScript would."
            )


def walk(root: "Node", skip: Collection[str] = ()) -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += [child for child in reversed(node.children) if child.type not in skip]


def text_of(node: "Node") -> str:
    return (node.text or b"").decode()


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1


def blank(node: "Node", leaving: str = "") -> Edit:
    return Edit(*node.byte_range, leaving + "\n" * (text_of(node).count("\n") - leaving.count("\n")))


def _without_export(statement: "Node", default_export: str) -> Iterator[Edit]:
    declaration, value = statement.child_by_field_name("declaration"), statement.child_by_field_name("value")
    if statement.type != "export_statement":
        if text_of(statement).startswith("module.exports"):
            yield blank(statement)
    elif declaration:
        yield Edit(statement.start_byte, declaration.start_byte)
    elif value and value.type in ("arrow_function", "function_expression"):
        yield Edit(statement.start_byte, value.start_byte, f"const {default_export} = ")
    else:
        yield blank(statement)


def _without_types(program: "Node") -> Iterator[Edit]:
    for node in walk(program):
        if node.type in _TYPES:
            # No line may break between an arrow function's parameters and its arrow.
            yield Edit(*node.byte_range) if node.next_sibling and node.next_sibling.type == "=>" else blank(node)
        elif node.type in ("as_expression", "satisfies_expression"):
            yield Edit(node.children[0].end_byte, node.end_byte)
        elif node.type in _MODIFIED:
            yield from (blank(child) for child in node.children if child.type in _MODIFIERS)
