"""Parses JavaScript and TypeScript with tree-sitter, and answers small questions about the tree."""

from collections.abc import Collection, Iterable, Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ....errors import BadInput
from ..edits import Edit

if TYPE_CHECKING:
    from tree_sitter import Node

ENTRY_POINT = "performEval"
FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
VARIABLES = ("identifier", "shorthand_property_identifier")
NAMES = (*VARIABLES, "shorthand_property_identifier_pattern")
"""A variable, or a name that destructuring declares."""


def require_installed() -> None:
    if not all(map(find_spec, ("quickjs", "tree_sitter", "tree_sitter_typescript"))):
        raise BadInput("JavaScript and TypeScript evaluators need the js extra: install evalsmith[js].")


def parse(source: str) -> "Node":
    require_installed()
    from tree_sitter import Language, Parser
    from tree_sitter_typescript import language_typescript

    program = Parser(Language(language_typescript())).parse(source.encode()).root_node
    if program.has_error:
        mistake = next((node for node in walk(program) if node.is_error or node.is_missing), program)
        raise BadInput(f"Syntax error on line {line_of(mistake)}.")
    return program


def walk(root: "Node", skip: Collection[str] = ()) -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += [child for child in reversed(node.children) if child.type not in skip]


def of_type(root: "Node", *types: str) -> list["Node"]:
    return [node for node in walk(root) if node.type in types]


def text_of(node: "Node") -> str:
    return (node.text or b"").decode()


def unquoted(label: "Node") -> str:
    return text_of(label).strip("'\"")


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1


def last_line(node: "Node") -> int:
    return node.end_point[0] + 1


def names_in(node: "Node") -> list[str]:
    return [text_of(name) for name in of_type(node, *NAMES)]


def without_comments(parent: "Node") -> list["Node"]:
    return [node for node in parent.named_children if node.type != "comment"]


def replaced(node: "Node", text: str = "") -> Edit:
    """Keeps the lines below where they are."""
    lines_lost = text_of(node).count("\n") - text.count("\n")
    return Edit(node.start_byte, node.end_byte, text + "\n" * lines_lost)


def functions_in(program: "Node") -> dict[str, "Node"]:
    """Those at the top level, written as `function f() {}` or as `const f = () => {}`."""
    return dict(top_level_functions(program))


def top_level_functions(program: "Node") -> Iterator[tuple[str, "Node"]]:
    for statement in program.named_children:
        yield from named_functions([statement, *statement.named_children])


def named_functions(declarations: Iterable["Node"]) -> Iterator[tuple[str, "Node"]]:
    for declaration in declarations:
        name = declaration.child_by_field_name("name")
        value = declaration.child_by_field_name("value") or declaration
        if name and value.type in FUNCTIONS:
            yield text_of(name), value


def parameters_of(function: "Node") -> "Node":
    """The list in brackets, or the lone name of `run => ...`."""
    return function.child_by_field_name("parameters") or function.children[0]


def body_of(function: "Node") -> "Node":
    return function.child_by_field_name("body") or function


def is_async(function: "Node") -> bool:
    return function.children[0].type == "async"
