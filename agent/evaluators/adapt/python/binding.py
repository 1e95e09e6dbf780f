"""A partial or a bound method, as a plain function with some of its arguments given."""

import ast
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from ....errors import BadInput
from .syntax import Function, first_line, lines_of
from .wrapper import ARGUMENTS

_WAY_OUT = "Pass a function, written with def, that takes the run and calls it."


def unbound(given: Callable[..., Any]) -> tuple[Any, dict[str, object]]:
    """The function, and the values that are bound to it, by parameter."""
    function: Any = given
    positional: tuple[object, ...] = ()
    named: dict[str, object] = {}
    while type(function) in (partial, MethodType):
        if isinstance(function, partial):
            function, positional, named = function.func, (*function.args, *positional), function.keywords | named
        else:
            function, positional = function.__func__, (function.__self__, *positional)
    if not (positional or named):
        return function, {}
    if not isinstance(function, FunctionType) or hasattr(function, "__wrapped__"):
        raise BadInput(f"The evaluator binds arguments to something that is decorated, or is no function. {_WAY_OUT}")
    try:
        return function, dict(inspect.signature(function).bind_partial(*positional, **named).arguments)
    except TypeError as error:
        raise BadInput(f"The arguments that are bound to {function.__name__} do not fit it: {error}.") from None


def with_bound(text: str, node: Function, values: Mapping[str, str]) -> str:
    """Each bound parameter becomes a keyword whose default is its value. The body keeps its lines."""
    old = node.args
    required: list[ast.expr | None] = [None] * (len(old.args) - len(old.defaults))
    positional = [pair for pair in zip(old.args, required + old.defaults, strict=True) if pair[0].arg not in values]
    keywords = [pair for pair in zip(old.kwonlyargs, old.kw_defaults, strict=True) if pair[0].arg not in values]
    keywords += [(ast.arg(name), ast.parse(value, mode="eval").body) for name, value in values.items()]
    old.args, old.defaults = [each for each, _ in positional], [default for _, default in positional if default]
    old.kwonlyargs, old.kw_defaults = [each for each, _ in keywords], [default for _, default in keywords]

    lines, start, body = lines_of(text), node.lineno - 1, first_line(node.body[0]) - 1
    if body == start:
        return "\n".join([*lines[:start], ast.unparse(node)])
    header = ast.unparse(node).partition("\n")[0]
    comments = [line if line.lstrip().startswith("#") else "" for line in lines[start + 1 : body]]
    return "\n".join([*lines[:start], header, *comments, *lines[body:]])


def refuse_what_binding_would_change(node: Function, values: Mapping[str, object]) -> None:
    parameters = {each.arg for each in (*node.args.args, *node.args.kwonlyargs)}
    used = {each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute)}
    used |= {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    needs_class = any(name == "super" or (name.startswith("__") and not name.endswith("__")) for name in used)
    if node.decorator_list:
        cause = "is decorated"
    elif node.args.posonlyargs or not values.keys() <= parameters:
        cause = "takes its arguments through /, * or **"
    elif filled := sorted(values.keys() & ARGUMENTS.keys()):
        cause = f"has {filled[0]} bound, which is filled in for each run"
    elif needs_class:
        cause = "uses super() or a private name, which work only inside its class"
    else:
        return
    raise BadInput(f"{node.name} {cause}, so it cannot be carried as a partial or a bound method. {_WAY_OUT}")
