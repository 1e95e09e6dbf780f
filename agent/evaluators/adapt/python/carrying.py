"""Writes a function that a program has passed as the text of a file, with everything that it uses.

Names are looked up in the running program, so each constant has the value that it has now, however it was computed.
"""

import ast
import builtins
import datetime
import functools
import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from ....errors import BadInput
from ..edits import Edit, edited, literal
from .binding import refuse_what_binding_would_change, unbound, with_bound
from .dependencies import globals_used
from .originals import (
    LAMBDA,
    Loaded,
    defaults_of,
    file_of,
    is_plain_instance,
    library_origin,
    original_of,
    refuse_what_text_would_lose,
    scope_of,
    submodules_used,
    written_name,
)
from .syntax import FUNCTIONS, Function, annotation_of, names_in, replaced

_DATES = (datetime.datetime, datetime.date, datetime.time, datetime.timedelta)
UNNAMED = "unnamed"
"""The name of an evaluator that is a lambda."""
_RESTORED = """def _restored(kind, attributes):
    instance = object.__new__(kind)
    vars(instance).update(attributes)
    return instance"""


class Carried(NamedTuple):
    name: str
    source: str
    file: Path | None
    """The file that defines it, beside which its cases and labels lie."""


def carried(given: Callable[..., Any]) -> Carried:
    given, arguments = unbound(given)
    function = inspect.unwrap(given)
    if not isinstance(function, FunctionType):
        raise BadInput(
            f"The evaluator is an object of type {type(given).__name__}, and only a function has a source to test. "
            "Pass one of its methods, or a function that takes the run and calls it."
        )
    writer = _Writer(function, arguments)
    try:
        name = writer.expression(given, "The evaluator")
    except RecursionError:
        raise BadInput(f"{written_name(function)} uses data that contains itself, or is nested too deeply.") from None
    # The cases beside its file are for the function as it is written there.
    return Carried(name, writer.text + "\n", None if arguments else file_of(function))


class _Writer:
    def __init__(self, evaluator: FunctionType, arguments: Mapping[str, object]) -> None:
        """`arguments` are those that are bound to the evaluator."""
        self.text = ""
        self._evaluator, self._arguments = evaluator, arguments
        self._lambdas: dict[Loaded, str] = {evaluator: UNNAMED}
        self._bound: dict[str, object] = {}

    def expression(self, value: Any, what: str) -> str:
        """Python that gives this value, once what it needs has been written. `what` names it in an error."""
        kind = type(value)
        if value is None or kind in (bool, int, str, bytes, range):
            return repr(value)
        if isinstance(value, float):
            return repr(float(value)) if math.isfinite(value) else f'float("{value}")'
        if kind in (list, tuple, set, frozenset):
            return self._collection(value, what)
        if kind is dict:
            pairs = (f"{self.expression(key, what)}: {self.expression(item, what)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        if kind is re.Pattern:
            self._bind("re", re)
            return f"re.compile({value.pattern!r}, {value.flags})"
        if kind in (Decimal, Fraction):
            return f'{self.expression(kind, what)}("{value}")'
        if kind in _DATES and getattr(value, "tzinfo", None) in (None, datetime.UTC):
            self._bind("datetime", datetime)
            return repr(value)
        if isinstance(value, Enum) and value.name in kind.__members__:
            return f"{self.expression(kind, what)}.{value.name}"
        if kind is functools.partial:
            self._bind("functools", functools)
            parts = (self.expression(part, what) for part in (value.func, value.args, value.keywords))
            return "functools.partial({}, *{}, **{})".format(*parts)
        if kind is MethodType:
            return f"{self.expression(value.__self__, what)}.{value.__name__}"
        if is_plain_instance(value):
            if self._claim("_restored", _RESTORED):
                self._write(_RESTORED)
            attributes = (f"{key!r}: {self.expression(item, f'{what}.{key}')}" for key, item in vars(value).items())
            return f"_restored({self.expression(kind, what)}, {{{', '.join(attributes)}}})"
        if callable(value):
            return self._callable(value, what)
        raise _not_plain(what, value)

    def _collection(self, value: Iterable[object], what: str) -> str:
        items = [self.expression(item, what) for item in value]
        if isinstance(value, list):
            return f"[{', '.join(items)}]"
        if isinstance(value, tuple):
            return f"({''.join(f'{item}, ' for item in items)})"
        return f"{type(value).__name__}([{', '.join(sorted(items))}])"

    def _callable(self, value: Any, what: str) -> str:
        loaded = inspect.unwrap(value)
        if loaded is not self._evaluator and (origin := library_origin(value)):
            module, name = origin
            if self._claim(name, value) and module != "builtins":
                self._write(f"from {module} import {name}")
            return name
        if not isinstance(loaded, FunctionType | type):
            raise _not_plain(what, value)
        name = written_name(loaded)
        if name == LAMBDA:
            name = self._lambdas.setdefault(loaded, f"_lambda_{len(self._lambdas)}")
        if self._claim(name, value):
            self._define(loaded, value, name)
        return name

    def _define(self, loaded: Loaded, value: object, name: str) -> None:
        original, scope = original_of(loaded, name), scope_of(loaded)
        node = _parsed(original.text)
        arguments = self._arguments if loaded is self._evaluator else {}
        if arguments and isinstance(node, FUNCTIONS):
            refuse_what_binding_would_change(node, arguments)
        refuse_what_text_would_lose(node, loaded, value, scope)
        edits = list(_quoted_annotations(original.text, node))
        if isinstance(loaded, FunctionType) and isinstance(node, FUNCTIONS):
            for default, given in defaults_of(node, loaded):
                edits.append(replaced(original.text, default, self.expression(given, f"A default of {node.name}")))
        text = edited(original.text, edits)
        # What `def` itself evaluates must come first. The rest follows, so that the evaluator keeps its line numbers.
        used = set(globals_used(_parsed(text))) & set(globals_used(node))
        if arguments and isinstance(rewritten := _parsed(text), FUNCTIONS):
            values = {parameter: self.expression(given, parameter) for parameter, given in arguments.items()}
            text = with_bound(text, rewritten, values)
        self._bind_all(names_in(*node.decorator_list) if isinstance(node, FUNCTIONS) else used, scope, node)
        self._write(text, at_line=original.line if loaded is self._evaluator else 0)
        self._bind_all(used, scope, node)

    def _bind_all(self, names: Iterable[str], scope: Mapping[str, object], user: ast.stmt) -> None:
        """A name that is nowhere is a builtin, or a mistake that the checks will name."""
        for name in sorted(names):
            if name in scope:
                self._bind(name, scope[name])
                for module in submodules_used(name, scope[name], user):
                    self._write(f"import {module}")

    def _bind(self, name: str, value: object) -> None:
        if isinstance(value, ModuleType):
            if self._claim(name, value):
                self._write(f"import {name}" if name == value.__name__ else f"import {value.__name__} as {name}")
        elif name not in self._bound:
            expression = self.expression(value, name)
            if self._claim(name, value):
                self._write(f"{name} = {expression}")
        else:
            self._claim(name, value)

    def _claim(self, name: str, value: object) -> bool:
        """Whether the name is new. In one file it can have only one meaning."""
        if name not in self._bound:
            self._bound[name] = value
            return True
        if value is self._evaluator and self._arguments:
            raise BadInput(f"{name} calls itself, so no argument can be bound to it. Pass a function that calls it.")
        if self._bound[name] is not value and self._bound[name] != value:
            raise BadInput(f"The evaluator and its helpers use the name {name} for two different things. Rename one.")
        return False

    def _write(self, statement: str, at_line: int = 0) -> None:
        if self.text:
            self.text += "\n"
        self.text += "\n" * (at_line - 1 - self.text.count("\n")) + statement


def _parsed(text: str) -> Function | ast.ClassDef:
    node = ast.parse(text).body[0]
    assert isinstance(node, (*FUNCTIONS, ast.ClassDef))
    return node


def _not_plain(what: str, value: object) -> BadInput:
    return BadInput(
        f"{what} holds an object of type {type(value).__name__}, which cannot be carried into the sandbox. "
        "An evaluator can use functions, the standard library and plain data, such as text, numbers, lists and dicts."
    )


def _quoted_annotations(text: str, definition: ast.stmt) -> Iterator[Edit]:
    """So that a type, which the function never uses, need not be carried."""
    for node in ast.walk(definition):
        annotation = annotation_of(node)
        if annotation and not names_in(annotation) <= vars(builtins).keys():
            yield replaced(text, annotation, literal(ast.unparse(annotation)))
