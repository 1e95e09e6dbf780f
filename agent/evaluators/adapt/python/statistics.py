"""Follows the run through a Python evaluator's variables and calls, to the fields that are sought on it."""

import ast
from itertools import pairwise

from ..statistics import FieldReads
from .syntax import ENTRY_POINT, arguments_by_parameter, functions_in, parse, positional_parameters, string_in

_LOOKUP_METHODS = ("get", "pop", "setdefault")
_COPIERS = ("dict", "deepcopy", "copy", "_Record")


def reads_statistics(source: str) -> bool:
    module = parse(source)
    functions = functions_in(module)
    parameters = positional_parameters(functions[ENTRY_POINT]) if ENTRY_POINT in functions else []
    reads = FieldReads(run=parameters[0] if parameters else None)
    spoken_for: set[ast.AST | None] = set()
    for node in ast.walk(module):
        if lookup := _lookup_in(node):
            holder, key = lookup
            reads.lookups.append((_holders(holder), string_in(key)))
            spoken_for.add(key)
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                reads.copies.append((name, _holders(value)))
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                reads.copies.append((name, _holders(value)))
            case ast.Call(func=ast.Name(id=called)) if called in functions:
                arguments = arguments_by_parameter(functions[called], node)
                reads.copies += [(name, _holders(value)) for name, value in arguments.items()]
                # In `at(run, "outputs", "total_tokens")`, only the first step is taken on the run.
                spoken_for.update(step for before, step in pairwise(node.args) if string_in(before))
            case ast.Dict():
                spoken_for.update(node.keys, node.values)
            case ast.Constant(value=str(text)) if node not in spoken_for:
                reads.loose_texts.add(text.partition(".")[0])
    return reads.include_statistics()


def _lookup_in(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """What is looked into, and the key."""
    match node:
        case ast.Subscript(value=holder, slice=key):
            return holder, key
        case ast.Call(func=ast.Attribute(value=holder, attr=method), args=[key, *_]) if method in _LOOKUP_METHODS:
            return holder, key
        case ast.Call(func=ast.Name(id="getattr" | "hasattr"), args=[holder, key, *_]):
            return holder, key
        case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[holder]):
            return holder, key
        case ast.Attribute(value=holder, attr=name):
            return holder, ast.Constant(name)
    return None


def _holders(node: ast.expr) -> set[str]:
    """The variables that this may be the whole of, as `run or {}` and `dict(run)` are."""
    parts: list[ast.expr] = []
    match node:
        case ast.Name():
            return {node.id}
        case ast.BoolOp():
            parts = node.values
        case ast.IfExp():
            parts = [node.body, node.orelse]
        case ast.Dict():
            parts = [value for key, value in zip(node.keys, node.values, strict=True) if key is None]
        case ast.Call(func=ast.Attribute(value=original, attr="copy"), args=[]):
            parts = [original]
        case ast.Call(args=[original]) if ast.unparse(node.func).rpartition(".")[2].startswith(_COPIERS):
            parts = [original]
    return {name for part in parts for name in _holders(part)}
