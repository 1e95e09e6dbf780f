"""Follows a Python expression back to the values that it may have, without running it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from .syntax import Function, arguments_by_parameter, functions_in, is_name, names_in, walk_scope

MAX_DEPTH = 12
MAX_STEPS = 2000


class Expression(NamedTuple):
    node: ast.expr
    scope: "CallScope"


class CallScope(NamedTuple):
    """Where an expression's names are looked up: one call of a function, or with no function the top level."""

    function: Function | None
    arguments: dict[str, Expression]


class ValueFinder:
    """Follows assignments, conditional expressions and calls of the file's own functions.

    What it cannot follow, it yields as it stands. So a name among the values means "or something unknown".
    """

    def __init__(self, module: ast.Module) -> None:
        self._followed = {name: node for name, node in functions_in(module).items() if not node.decorator_list}
        self._top_level = list(walk_scope(module.body))
        self._changing_globals: set[str] = set()
        for node in ast.walk(module):
            if isinstance(node, ast.Global):
                self._changing_globals.update(node.names)
        self._constants = {node.id for node in self._top_level if isinstance(node, ast.Name)} - self._changing_globals
        self._steps = 0

    def is_constant(self, node: ast.expr) -> bool:
        """Whether it is built from literals and the file's constants alone."""
        return names_in(node) <= self._constants

    def returned(self, function: Function, arguments: dict[str, Expression], depth: int = 0) -> Iterator[Expression]:
        scope = CallScope(function, arguments)
        for node in walk_scope(function.body):
            if isinstance(node, ast.Return):
                yield from self.values(node.value or ast.Constant(None), scope, depth)

    def values(self, node: ast.expr, scope: CallScope, depth: int = 0) -> Iterator[Expression]:
        self._steps += 1
        if depth >= MAX_DEPTH or self._steps > MAX_STEPS:
            yield Expression(node, scope)
            return
        match node:
            case ast.IfExp():
                yield from self.values(node.body, scope, depth + 1)
                yield from self.values(node.orelse, scope, depth + 1)
            case ast.Call(func=ast.Name(id="dict"), args=[]):
                yield Expression(_as_dict_literal(node), scope)
            case ast.Call(func=ast.Name(id=name)) if name in self._followed:
                function = self._followed[name]
                given = arguments_by_parameter(function, node)
                arguments = {parameter: Expression(value, scope) for parameter, value in given.items()}
                yield from self.returned(function, arguments, depth + 1)
            case ast.Name():
                yield from self._values_of_variable(node, scope, depth + 1)
            case _:
                yield Expression(node, scope)

    def _values_of_variable(self, name: ast.Name, scope: CallScope, depth: int) -> Iterator[Expression]:
        variable = _Uses(name.id, list(ast.walk(scope.function)) if scope.function else [])
        if not variable.is_local:
            variable, scope = _Uses(name.id, self._top_level), CallScope(None, {})
        unknown = Expression(name, scope)
        origins = [Expression(value, scope) for value in variable.assigned]
        if name.id in scope.arguments:
            origins.append(scope.arguments[name.id])
        is_unfilled_parameter = variable.is_parameter and name.id not in scope.arguments
        if not origins or is_unfilled_parameter or variable.is_set_otherwise or name.id in self._changing_globals:
            yield unknown
        for origin in origins:
            for value, value_scope in self.values(origin.node, origin.scope, depth):
                if isinstance(value, ast.Dict):
                    value = variable.with_items_set(value)
                    if variable.mentions > len(origins) + len(variable.items_set) + variable.times_returned:
                        yield unknown  # it may be changed in some other way, as by `result.update(...)`
                yield Expression(value, value_scope)


class _Uses:
    """What the nodes of one scope do with one variable."""

    def __init__(self, name: str, nodes: list[ast.AST]) -> None:
        self.assigned: list[ast.expr] = []
        """Each X in `name = X`."""
        self.items_set: list[tuple[ast.expr, ast.expr]] = []
        """Each K and V in `name[K] = V`."""
        for target, value in _assignments(nodes):
            if is_name(target, name):
                self.assigned.append(value)
            elif isinstance(target, ast.Subscript) and is_name(target.value, name):
                self.items_set.append((target.slice, value))
        mentions = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
        stores = [node for node in mentions if isinstance(node.ctx, ast.Store)]
        self.mentions = len(mentions)
        self.times_returned = sum(isinstance(node, ast.Return) and is_name(node.value, name) for node in nodes)
        self.is_parameter = any(isinstance(node, ast.arg) and node.arg == name for node in nodes)
        self.is_local = self.is_parameter or bool(stores)
        self.is_set_otherwise = len(stores) != len(self.assigned)
        """By a loop, `+=` or the like."""

    def with_items_set(self, value: ast.Dict) -> ast.Dict:
        labels = [label for label, _ in self.items_set]
        items = [item for _, item in self.items_set]
        return ast.Dict([*value.keys, *labels], [*value.values, *items])


def _assignments(nodes: list[ast.AST]) -> Iterator[tuple[ast.expr, ast.expr]]:
    for node in nodes:
        if isinstance(node, ast.Assign):
            for target in node.targets:
                yield target, node.value
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield node.target, node.value


def _as_dict_literal(call: ast.Call) -> ast.Dict:
    """`dict(a=1, **more)` as `{"a": 1, **more}`."""
    labels: list[ast.expr | None] = [ast.Constant(keyword.arg) if keyword.arg else None for keyword in call.keywords]
    return ast.Dict(labels, [keyword.value for keyword in call.keywords])
