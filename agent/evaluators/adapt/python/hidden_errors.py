"""Tells an `except` that hides a mistake on every run from one that is part of the check."""

import ast

from ..protocol import CaughtError, ErrorClues, HiddenError, RaisedError
from .scorer import scorer_of
from .syntax import Function, last_line, names_in, parse, positional_parameters, walk_all


def hidden_error(source: str, clues: ErrorClues) -> HiddenError | None:
    errors = [caught for caught in clues.caught if caught]
    if not errors or len(errors) < len(clues.caught):
        return None
    scorer = scorer_of(parse(source))
    one_for_each_line = {caught.line: caught for caught in errors}.values()
    if all(_gives_up(scorer, caught, clues.first_read_line) for caught in one_for_each_line):
        return HiddenError("an except", RaisedError(errors[0].error, errors[0].line))
    return None


def _gives_up(scorer: Function, caught: CaughtError, first_read_line: int) -> bool:
    """Whether the scorer itself caught the error, and then used none of the values that it had by then."""
    block = _try_with_handler_at(scorer, caught.handler_line)
    if block is None:
        return False
    was_raised_in_block = block.lineno < caught.line < caught.handler_line  # and not in a function that it calls
    stopped_at = caught.line if was_raised_in_block else caught.handler_line
    if caught.is_lookup and _has_return(scorer, range(first_read_line, stopped_at)):
        return False  # a real check came first, and the absent field is an extra
    handlers_return = all(isinstance(handler.body[-1], ast.Return) for handler in block.handlers)
    end = last_line(block.handlers[-1] if handlers_return else scorer)
    used_afterwards = _names_read(scorer, range(caught.handler_line, end + 1))
    return used_afterwards.isdisjoint(_names_holding_data(scorer, before=stopped_at))


def _try_with_handler_at(scorer: Function, line: int) -> ast.Try | None:
    for node in ast.walk(scorer):
        if isinstance(node, ast.Try) and node.handlers and node.handlers[0].lineno == line:
            return node
    return None


def _has_return(scorer: Function, lines: range) -> bool:
    return any(isinstance(node, ast.Return) and node.lineno in lines for node in ast.walk(scorer))


def _names_read(scorer: Function, lines: range) -> set[str]:
    names = [node for node in ast.walk(scorer) if isinstance(node, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Load) and name.lineno in lines}


def _names_holding_data(scorer: Function, before: int) -> set[str]:
    """The parameters, and variables set above that line to more than a literal such as the True of `ok = True`."""
    set_to_literals: set[ast.AST] = set()
    for node in ast.walk(scorer):
        if isinstance(node, ast.Assign) and not names_in(node.value):
            set_to_literals.update(walk_all(node.targets))
    stores = [node for node in ast.walk(scorer) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    variables = {name.id for name in stores if name.lineno < before and name not in set_to_literals}
    return variables.union(positional_parameters(scorer))
