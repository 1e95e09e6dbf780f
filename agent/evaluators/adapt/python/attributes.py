"""Decides whether a file needs `run.outputs` to work, as it does in a local `evaluate()`."""

import ast

from .syntax import string_in

_RECORD_FIELDS = {"inputs", "outputs", "error", "child_runs", "metadata", "run_type", "tags"}


def needs_attributes(module: ast.Module) -> bool:
    """A file that reads either style is given attributes too, unless only its way with a dict allows for None."""
    reads = [node for node in ast.walk(module) if isinstance(node, ast.Attribute) and node.attr in _RECORD_FIELDS]
    either_style = _names_of_either_style(module)
    if any(ast.unparse(read.value) not in either_style for read in reads):
        return True
    guarded = _guarded(module)
    guards_the_dict = any(map(_reads_outputs_by_key, guarded))
    guards_the_attribute = all(read in guarded for read in reads if read.attr == "outputs")
    return bool(reads) and (guards_the_attribute or not guards_the_dict)


def _names_of_either_style(module: ast.Module) -> set[str]:
    """Those that the file asks `hasattr` or `isinstance` about, or reads where it catches an AttributeError."""
    names = set()
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Name("hasattr" | "isinstance"), [subject, _]):
                names.add(ast.unparse(subject))
            case ast.Try(handlers=[ast.ExceptHandler(ast.Name("AttributeError"))]):
                names.update(ast.unparse(each.value) for each in ast.walk(node) if isinstance(each, ast.Attribute))
    return names


def _guarded(module: ast.Module) -> set[ast.expr]:
    """The expressions whose value is tested, at once or through the variable that it is put in."""
    tested = {value for node in ast.walk(module) for subject in _tested_by(node) for value in _branches(subject)}
    tested_names = {node.id for node in tested if isinstance(node, ast.Name)}
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in tested_names:
            tested.update(_branches(node.value))
    return tested


def _tested_by(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BoolOp():
            return node.values
        case ast.If() | ast.IfExp():
            return [node.test]
        case ast.UnaryOp(ast.Not(), subject) | ast.Compare(subject, [ast.Is() | ast.IsNot()]):
            return [subject]
        case ast.Call(ast.Name("isinstance" | "bool" | "str"), [subject, *_]):
            return [subject]
    return []


def _branches(node: ast.expr) -> list[ast.expr]:
    return [*_branches(node.body), *_branches(node.orelse)] if isinstance(node, ast.IfExp) else [node]


def _reads_outputs_by_key(node: ast.expr) -> bool:
    match node:
        case ast.Subscript(slice=key) | ast.Call(ast.Attribute(attr="get"), [key, *_]):
            return string_in(key) == "outputs"
    return False
