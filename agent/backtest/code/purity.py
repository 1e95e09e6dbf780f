"""Recognises Python that has no clock, no source of chance, and nowhere to keep anything from one call to the next."""

import ast

from ...evaluators.spec import CodeEvaluator
from ..sandbox.set_order import makes_a_set

_PURE_MODULES = {"json", "math", "re", "string", "unicodedata"}
_VARYING_NAMES = {"frozenset", "hash", "id", "object", "set"}
_REACHING_NAMES = {"compile", "eval", "exec", "getattr", "globals", "locals", "open", "setattr", "vars"}
_UNCHANGEABLE = (ast.Constant, ast.Tuple, ast.JoinedStr, ast.FormattedValue, ast.Name, ast.Load)


def is_plainly_pure(evaluator: CodeEvaluator) -> bool:
    """False wherever there is doubt."""
    if evaluator.language != "python":
        return False
    module = ast.parse(evaluator.source)
    nodes = list(ast.walk(module))
    return all(map(_keeps_nothing, module.body)) and all(map(_reaches_nothing, nodes)) and not _orders_a_set(nodes)


def _orders_a_set(nodes: list[ast.AST]) -> bool:
    """A set that is only compared or searched, as in `word in {"yes", "no"}`, shows no order."""
    compared = {side for node in nodes if isinstance(node, ast.Compare) for side in (node.left, *node.comparators)}
    return any(makes_a_set(node) and node not in compared for node in nodes)


def _keeps_nothing(statement: ast.stmt) -> bool:
    """Of a statement outside any function, whose values outlast a call."""
    match statement:
        case ast.Import():
            return True
        case ast.Assign(value=value) | ast.Expr(value=value):
            return _is_unchangeable(value)
        case ast.FunctionDef(decorator_list=[], args=parameters):
            defaults = [*parameters.defaults, *filter(None, parameters.kw_defaults)]
            return all(map(_is_unchangeable, defaults))
    return False


def _is_unchangeable(value: ast.expr) -> bool:
    return all(isinstance(node, _UNCHANGEABLE) for node in ast.walk(value))


def _reaches_nothing(node: ast.AST) -> bool:
    match node:
        case ast.Import(names=names):
            return all(alias.name in _PURE_MODULES for alias in names)
        case ast.Name(id=name):
            return name not in _VARYING_NAMES and name not in _REACHING_NAMES and not name.startswith("__")
        case ast.Attribute(attr=name, ctx=use):
            return isinstance(use, ast.Load) and not name.startswith("_")
    return not isinstance(node, ast.Global | ast.ImportFrom)
