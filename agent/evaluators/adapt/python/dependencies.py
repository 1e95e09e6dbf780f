"""Finds the top-level statements that a Python function depends on."""

import ast
import symtable
from collections.abc import Iterator, Mapping

from ....errors import BadInput
from ..pruning import statements_needed
from .syntax import DEFINITIONS, imported_name, is_script_only

_ANY_NAME = "*"
"""What a star import provides, and is always needed."""


def dependencies_of(module: ast.Module, function_name: str) -> tuple[list[ast.stmt], set[str]]:
    """The statements, in order and with the function among them, and the names that they use."""
    statements = [node for node in module.body if not is_script_only(node)]
    defined: set[str] = set()
    for node in statements:
        if not isinstance(node, ast.ImportFrom):
            defined.update(_names_set(node, {}))
    if function_name not in defined:
        raise BadInput(f"There is no function named {function_name}.")
    statements = list(_without_own_imports(statements, defined))
    side_effects = {node.name: _globals_changed(node) for node in statements if isinstance(node, ast.FunctionDef)}
    provided = {node: set(_names_set(node, side_effects)) for node in statements}
    kept, names = statements_needed([function_name, _ANY_NAME], provided, globals_used)
    return _without_repeats(kept), names


def globals_used(node: ast.stmt) -> Iterator[str]:
    """Global names only, so that a local variable does not pull in a function of the same name."""
    scopes = [symtable.symtable(ast.unparse(node), "statement", "exec")]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if symbol.is_declared_global() or (symbol.is_global() and symbol.is_referenced()):
                yield symbol.get_name()


def _without_own_imports(statements: list[ast.stmt], defined: set[str]) -> Iterator[ast.stmt]:
    """For modules joined into one text, where one imports what another defines."""
    for node in statements:
        if isinstance(node, ast.ImportFrom) and node.level:
            node.names = [alias for alias in node.names if imported_name(alias) not in defined]
            if not node.names:
                continue
        yield node


def _without_repeats(statements: list[ast.stmt]) -> list[ast.stmt]:
    """For modules joined into one text, where two hold the same definition. It takes the later place."""
    unique: dict[object, ast.stmt] = {}
    for node in statements:
        identity = ast.dump(node) if isinstance(node, DEFINITIONS) else node
        unique[identity] = unique.pop(identity, node)
    return list(unique.values())


def _names_set(node: ast.AST, side_effects: Mapping[str, set[str]]) -> Iterator[str]:
    """Names that a statement binds or may change. `side_effects` has those that calling each function may change."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
            for decorator in node.decorator_list:  # it may fill a registry
                yield from side_effects.get(_leftmost_name(decorator), ())
        case ast.Expr(value=ast.Call(func=ast.Name(id=name))):  # load()
            yield from side_effects.get(name, ())
        case ast.ImportFrom(module="__future__"):
            yield _ANY_NAME
        case ast.Import() | ast.ImportFrom():
            yield from map(imported_name, node.names)
        case ast.Name(ctx=ast.Store() | ast.Del()):
            yield node.id
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):  # TABLE[key] = ...
            yield _leftmost_name(node)
        case ast.Expr(value=ast.Call() as call):  # WORDS.add(...)
            yield _leftmost_name(call)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() | ast.Lambda():
            pass  # their variables are their own
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _names_set(child, side_effects)


def _globals_changed(function: ast.FunctionDef) -> set[str]:
    changed = {name for statement in function.body for name in _names_set(statement, {})}
    return changed.intersection(globals_used(function))


def _leftmost_name(node: ast.expr) -> str:
    """The `a` of `a.b[c]()`, or "" where the expression starts with no name."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
