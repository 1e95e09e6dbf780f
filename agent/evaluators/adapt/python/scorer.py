"""Finds the Python function that decides the score, and answers questions about it."""

import ast

from ..protocol import WRAPPER_NOTE
from .returns import returns_of
from .syntax import (
    ENTRY_POINT,
    Function,
    arguments_by_parameter,
    functions_in,
    names_in,
    parse,
    positional_parameters,
    walk_all,
)


def scorer_of(module: ast.Module) -> Function:
    """The entry point, or the user's function if the entry point only wraps it."""
    functions = functions_in(module)
    call = _wrapped_call(functions)
    return functions[ast.unparse(call.func) if call else ENTRY_POINT]


def scoring_line(source: str) -> int:
    return scorer_of(parse(source)).lineno


def constant_score_line(source: str) -> int | None:
    module = parse(source)
    scorer = scorer_of(module)
    scores = returns_of(module, scorer).scores
    always_returns = isinstance(scorer.body[-1], ast.Return | ast.Try)
    all_alike = len(set(map(ast.dump, scores))) == 1
    if always_returns and all_alike and isinstance(scores[0], ast.Constant):
        return getattr(scores[0], "lineno", scorer.lineno)  # the None of a bare `return` is on no line
    return None


def can_score(source: str) -> bool:
    module = parse(source)
    return returns_of(module, scorer_of(module)).can_score


def uses_example(source: str) -> bool:
    module = parse(source)
    scorer = scorer_of(module)
    call = _wrapped_call(functions_in(module))
    if call:
        arguments = arguments_by_parameter(scorer, call)
        filled_from_example = [name for name, value in arguments.items() if _needs_example(value)]
    else:
        filled_from_example = positional_parameters(scorer)[1:2]
    return not names_in(*scorer.body).isdisjoint(filled_from_example)


def _needs_example(argument: ast.expr) -> bool:
    """The argument for `inputs` names the example too, but falls back on the run."""
    names = names_in(argument)
    return "example" in names and "run" not in names


def _wrapped_call(functions: dict[str, Function]) -> ast.Call | None:
    """A wrapper calls the user's function right after its docstring."""
    entry_point = functions[ENTRY_POINT]
    if ast.get_docstring(entry_point) == WRAPPER_NOTE:
        for node in walk_all(entry_point.body[1:2]):
            if isinstance(node, ast.Call):
                return node if ast.unparse(node.func) in functions else None
    return None
