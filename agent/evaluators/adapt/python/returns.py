"""What a Python function returns, as far as its text tells."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..rewriting import NOT_METRICS

type Function = ast.FunctionDef | ast.AsyncFunctionDef

MAX_STEPS = 2000


class _Scope(NamedTuple):
    function: Function | None
    arguments: dict[str, tuple[ast.expr, "_Scope"]]


@dataclass
class Returns:
    keys: set[str] = field(default_factory=set)
    key_sites: set[ast.expr] = field(default_factory=set)
    """Each X in a returned `{"key": X}`."""
    key_is_computed: bool = False
    keyed_by_metric: bool = False
    in_form: bool = True
    """Every return is a dict with a literal key and a score."""
    scores: list[ast.expr] = field(default_factory=list)


def functions_in(module: ast.Module) -> dict[str, Function]:
    return {node.name: node for node in module.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}


def parameters_of(function: Function) -> dict[str, bool]:
    """Each positional parameter, and whether it is required."""
    names = [argument.arg for argument in [*function.args.posonlyargs, *function.args.args]]
    return {name: index < len(names) - len(function.args.defaults) for index, name in enumerate(names)}


def returns_of(module: ast.Module, function: Function) -> Returns:
    reader, found = _Reader(module), Returns()
    for value, scope in reader.returned(_Scope(function, {})):
        if not isinstance(value, ast.Dict):
            found.in_form = False
            found.scores.append(value)
            continue
        names, keys, earlier = set(), [], len(found.scores)
        for label, entry in zip(value.keys, value.values, strict=True):
            labels = [part for part, _ in reader.values(label, scope)] if label else []
            name = labels[0].value if len(labels) == 1 and isinstance(labels[0], ast.Constant) else None
            names.add(name if label else "score")  # `**more` is taken to hold it
            if name == "key":
                found.key_sites.add(entry)
                keys += [part for part, _ in reader.values(entry, scope)]
            elif name not in NOT_METRICS:
                found.scores += [part for part, _ in reader.values(entry, scope)] if label else [value]
                if label and name != "score" and not any(ast.unparse(k) == "'key'" for k in value.keys if k):
                    found.keyed_by_metric = True
                    keys += labels
        texts = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
        if any(ast.unparse(score) != "None" for score in found.scores[earlier:]):  # "not applicable" is no metric
            found.keys.update(texts)
        found.key_is_computed |= any(map(reader.depends_on_locals, keys))
        found.in_form &= {"key", "score"} <= names and "reasoning" not in names and len(texts) == len(keys)
    found.in_form &= bool(found.keys)
    return found


class _Reader:
    """Follows assignments, conditional expressions and calls of the file's own functions."""

    def __init__(self, module: ast.Module) -> None:
        self._functions = functions_in(module)
        self._top = [node for statement in module.body for node in _walk_scope(statement)]
        self._changing = {name for node in ast.walk(module) if isinstance(node, ast.Global) for name in node.names}
        self._steps = 0

    def returned(self, scope: _Scope, depth: int = 0) -> Iterator[tuple[ast.expr, _Scope]]:
        assert scope.function
        for node in (node for statement in scope.function.body for node in _walk_scope(statement)):
            if isinstance(node, ast.Return):
                yield from self.values(node.value or ast.Constant(None), scope, depth)

    def values(self, node: ast.expr, scope: _Scope, depth: int = 0) -> Iterator[tuple[ast.expr, _Scope]]:
        self._steps += 1
        depth += 1
        match node:
            case _ if depth > 12 or self._steps > MAX_STEPS:
                yield node, scope
            case ast.IfExp():
                yield from self.values(node.body, scope, depth)
                yield from self.values(node.orelse, scope, depth)
            case ast.Call(func=ast.Name(id="dict"), args=[]):
                labels = [ast.Constant(keyword.arg) if keyword.arg else None for keyword in node.keywords]
                yield ast.Dict(list(labels), [keyword.value for keyword in node.keywords]), scope
            case ast.Call(func=ast.Name(id=name)) if (
                name in self._functions and not self._functions[name].decorator_list
            ):
                given = dict(zip(parameters_of(self._functions[name]), node.args, strict=False))
                given |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
                arguments = {parameter: (value, scope) for parameter, value in given.items()}
                yield from self.returned(_Scope(self._functions[name], arguments), depth)
            case ast.Name():
                yield from self._named(node, scope, depth)
            case _:
                yield node, scope

    def depends_on_locals(self, node: ast.expr) -> bool:
        constants = {top.id for top in self._top if isinstance(top, ast.Name)} - self._changing
        return any(isinstance(part, ast.Name) and part.id not in constants for part in ast.walk(node))

    def _named(self, name: ast.Name, scope: _Scope, depth: int) -> Iterator[tuple[ast.expr, _Scope]]:
        nodes = list(ast.walk(scope.function)) if scope.function else []
        is_parameter = any(isinstance(node, ast.arg) and node.arg == name.id for node in nodes)
        if not is_parameter and not _stores(nodes, name.id):
            nodes, scope = self._top, _Scope(None, {})
        assigned = [
            (target, node.value)
            for node in nodes
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        ]
        sources = [
            (value, scope) for target, value in assigned if isinstance(target, ast.Name) and target.id == name.id
        ]
        is_known = len(sources) == _stores(nodes, name.id) and name.id not in self._changing
        sources += [scope.arguments[name.id]] if name.id in scope.arguments else []
        if not (is_known and sources) or (is_parameter and name.id not in scope.arguments):
            yield name, scope
        patches = [
            (target.slice, value)
            for target, value in assigned
            if isinstance(target, ast.Subscript) and ast.unparse(target.value) == name.id
        ]
        loads = sum(isinstance(node, ast.Name) and node.id == name.id for node in nodes) - len(sources)
        returns = sum(isinstance(node, ast.Return) and ast.unparse(node) == f"return {name.id}" for node in nodes)
        for value, where in (found for source in sources for found in self.values(*source, depth)):
            if isinstance(value, ast.Dict):
                value = ast.Dict([*value.keys, *(k for k, _ in patches)], [*value.values, *(v for _, v in patches)])
                if loads > returns + len(patches):  # it may be changed in some other way
                    yield name, scope
            yield value, where


def _stores(nodes: list[ast.AST], name: str) -> int:
    return sum(isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store) for node in nodes)


def _walk_scope(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        for child in ast.iter_child_nodes(node):
            yield from _walk_scope(child)
