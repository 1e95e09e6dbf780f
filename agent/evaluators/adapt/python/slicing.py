"""Makes a copy of a Python evaluator that computes only its score, so that watching it shows what the score reads."""

import ast
from collections.abc import Container, Iterator

from ..edits import Edit, edited
from ..protocol import EXPLANATIONS
from ..pruning import with_unused_values
from .syntax import last_line, names_in, parse, replaced, string_in, walk_all


def score_only(source: str, lines_run: Container[int]) -> str:
    module = parse(source)
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
    nodes = list(walk_all(functions))
    guarded = _under_try(functions)
    assignments = [node for node in nodes if isinstance(node, ast.Assign) and node not in guarded]
    never_run = [node for node in nodes if isinstance(node, ast.stmt) and not _ran(node, lines_run)]

    def unused_without(dropped: set[ast.expr]) -> set[ast.expr]:
        ignored = set(walk_all([*never_run, *dropped]))
        for assignment in assignments:
            ignored.update(assignment.targets)
        used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name) and node not in ignored}
        return {assignment.value for assignment in assignments if _sets_only_unused(assignment, used)}

    explanations = {value for value in _explanations(nodes) if value not in guarded}
    return edited(source, [_emptied(source, value) for value in with_unused_values(explanations, unused_without)])


def _under_try(functions: list[ast.FunctionDef]) -> set[ast.AST]:
    """Code in a `try`, or called from one. There, merely computing a value can be the check, so it all stays."""
    statements: list[ast.stmt] = []
    for node in walk_all(functions):
        if isinstance(node, ast.Try):
            statements += node.body
    names = names_in(*statements)
    called = [function for function in functions if function.name in names]
    return set(walk_all([*statements, *called]))


def _ran(statement: ast.stmt, lines_run: Container[int]) -> bool:
    return any(line in lines_run for line in range(statement.lineno, last_line(statement) + 1))


def _explanations(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    """Each X in `{"comment": X}`."""
    for node in nodes:
        if isinstance(node, ast.Dict):
            for label, value in zip(node.keys, node.values, strict=True):
                if string_in(label) in EXPLANATIONS:
                    yield value


def _sets_only_unused(assignment: ast.Assign, used: set[str]) -> bool:
    return all(isinstance(target, ast.Name) and target.id not in used for target in assignment.targets)


def _emptied(source: str, value: ast.expr) -> Edit:
    line_breaks = "\n" * (last_line(value) - value.lineno)
    return replaced(source, value, f'(""{line_breaks})')
