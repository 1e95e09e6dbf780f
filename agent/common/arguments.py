"""Checks the arguments of the Python API against its annotations, so that a wrong type is named where it is given."""

import inspect
import numbers
import os
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin

from ..errors import BadInput

_ALSO_TAKEN: dict[type, Any] = {bool: int | None, int: numbers.Integral, float: numbers.Real, Path: os.PathLike}
_WORDS = {
    "str": "text",
    "bool": "True or False",
    "int": "a whole number",
    "float": "a number",
    "Path": "a path",
    "Callable": "a function",
    "Mapping": "a dict",
    "Iterable": "a list",
}


def checked[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    signature = inspect.signature(function)

    @wraps(function)
    def checking(*positional: P.args, **named: P.kwargs) -> R:
        for name, value in signature.bind(*positional, **named).arguments.items():
            hint = signature.parameters[name].annotation
            if hint is not inspect.Parameter.empty:
                require_type(name, value, hint)
        return function(*positional, **named)

    return checking


def require_type(name: str, value: object, hint: Any) -> None:
    if not _fits(value, hint):
        raise BadInput(f"{name} must be {_in_words(hint)}, but this is {kind_of(value)}.")


def kind_of(value: object) -> str:
    """Never the value itself, which may be a key or a trace."""
    return "None" if value is None else f"of type {type(value).__name__}"


def _choices(hint: Any) -> list[Any]:
    if isinstance(hint, TypeAliasType):
        return _choices(hint.__value__)
    if get_origin(hint) in (Union, UnionType):
        return [choice for member in get_args(hint) for choice in _choices(member)]
    return [hint]


def _fits(value: object, hint: Any) -> bool:
    return any(_is_one(value, choice) for choice in _choices(hint))


def _is_one(value: object, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind is Literal:
        if isinstance(value, str) and value not in get_args(hint):
            raise BadInput(f"Expected {_in_words(hint)}, not {value!r}.")
        return isinstance(value, str)
    if kind is Sequence:
        return isinstance(value, list | tuple | set) and all(_fits(item, *get_args(hint)) for item in value)
    return isinstance(value, _ALSO_TAKEN.get(kind, kind))


def _in_words(hint: Any) -> str:
    return " or ".join(_one_in_words(choice) for choice in _choices(hint) if choice is not NoneType)


def _one_in_words(hint: Any) -> str:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return " or ".join(map(repr, get_args(hint)))
    if kind is Sequence:
        return f"a list in which each item is {_in_words(*get_args(hint))}"
    return _WORDS.get(kind.__name__, f"a {kind.__name__}")
