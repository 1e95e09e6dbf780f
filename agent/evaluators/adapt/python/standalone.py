"""Undoes what only a local `evaluate()` has use for: the langsmith package's types and decorators, and `async`."""

import ast
from collections.abc import Iterator

from ..edits import Edit, edited, literal
from .syntax import (
    DEFINITIONS,
    ENTRY_POINT,
    IMPORTS,
    Function,
    annotation_of,
    end_of,
    functions_in,
    imported_name,
    is_script_only,
    names_in,
    package_of,
    parse,
    replaced,
    start_of,
)


def standalone(source: str, function_name: str) -> str:
    """The imports are left unused, for pruning to remove."""
    module = parse(source)
    absent = set(_absent_names(module))
    edits: list[Edit] = []
    for node in ast.walk(module):
        edits += _quote_annotation(source, node, absent)
        edits += _drop_decorators(source, node, absent)
        edits += _result_as_dict(source, node, absent)
    edits += _drop_idle_async(source, functions_in(module)[function_name])
    return edited(source, edits)


def _absent_names(module: ast.Module) -> Iterator[str]:
    """Those imported from langsmith, or in a block that never runs."""
    for statement in module.body:
        if is_script_only(statement):
            for node in ast.walk(statement):
                if isinstance(node, IMPORTS):
                    yield from map(imported_name, node.names)
        elif isinstance(statement, ast.Import):
            yield from (imported_name(alias) for alias in statement.names if package_of(alias.name) == "langsmith")
        elif isinstance(statement, ast.ImportFrom) and package_of(statement.module or "") == "langsmith":
            yield from map(imported_name, statement.names)


def _quote_annotation(source: str, node: ast.AST, absent: set[str]) -> Iterator[Edit]:
    """`run: Run` becomes `run: "Run"`."""
    annotation = annotation_of(node)
    if annotation and names_in(annotation) & absent:
        yield replaced(source, annotation, literal(ast.unparse(annotation)))


def _drop_decorators(source: str, node: ast.AST, absent: set[str]) -> Iterator[Edit]:
    """Such as `@run_evaluator` and `@traceable`."""
    if isinstance(node, DEFINITIONS):
        for decorator in node.decorator_list:
            if names_in(decorator) & absent:
                at_sign = source.encode().rindex(b"@", 0, start_of(source, decorator))
                yield Edit(at_sign, end_of(source, decorator))


def _result_as_dict(source: str, node: ast.AST, absent: set[str]) -> Iterator[Edit]:
    """`EvaluationResult(key=...)` becomes `dict(key=...)`."""
    if isinstance(node, ast.Call) and names_in(node.func) & absent:
        is_result = ast.unparse(node.func).endswith("EvaluationResult")
        if is_result:
            yield replaced(source, node.func, "dict")


def _drop_idle_async(source: str, function: Function) -> Iterator[Edit]:
    """For a function that awaits nothing. An async entry point is the author's mistake, which the checks name."""
    awaits = any(isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) for node in ast.walk(function))
    if isinstance(function, ast.AsyncFunctionDef) and function.name != ENTRY_POINT and not awaits:
        start = start_of(source, function)
        yield Edit(start, source.encode().index(b"def", start))
