"""Writes a function that a program has passed as the text of a file, with everything that it uses.

Names are looked up in the running program, so each constant has the value that it has now, however it was computed.
"""

import ast
import builtins
import datetime
import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from ....errors import BadInput
from ..edits import Edit, edited, literal
from .dependencies import globals_used
from .originals import (
    Loaded,
    defaults_of,
    file_of,
    library_origin,
    original_of,
    refuse_what_text_would_lose,
    scope_of,
    submodules_used,
    written_name,
)
from .syntax import FUNCTIONS, Function, annotation_of, names_in, replaced

_DATES = (datetime.datetime, datetime.date, datetime.time, datetime.timedelta)


class Carried(NamedTuple):
    name: str
    source: str
    file: Path | None
    """The file that defines it, beside which its cases and labels lie."""


def carried(given: Callable[..., Any]) -> Carried:
    function = inspect.unwrap(given)
    if not isinstance(function, FunctionType):
        raise BadInput(
            f"The evaluator must be a function written with def, but this is of type {type(given).__name__}. "
            "Write a function that takes the run."
        )
    writer = _Writer(function)
    try:
        name = writer.expression(given, "The evaluator")
    except RecursionError:
        raise BadInput(f"{written_name(function)} uses data that contains itself, or is nested too deeply.") from None
    return Carried(name, writer.text + "\n", file_of(function))


class _Writer:
    def __init__(self, evaluator: FunctionType) -> None:
        self.text = ""
        self._evaluator = evaluator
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
        if name == "<lambda>":
            raise BadInput(f"{what} is a lambda, whose source Python cannot give back. Write it with def.")
        if self._claim(name, value):
            self._define(loaded, value)
        return name

    def _define(self, loaded: Loaded, value: object) -> None:
        original, scope = original_of(loaded), scope_of(loaded)
        node = _parsed(original.text)
        refuse_what_text_would_lose(node, loaded, value, scope)
        edits = list(_quoted_annotations(original.text, node))
        if isinstance(loaded, FunctionType) and isinstance(node, FUNCTIONS):
            for default, given in defaults_of(node, loaded):
                edits.append(replaced(original.text, default, self.expression(given, f"A default of {node.name}")))
        text = edited(original.text, edits)
        # What `def` itself evaluates must come first. The rest follows, so that the evaluator keeps its line numbers.
        used = set(globals_used(_parsed(text))) & set(globals_used(node))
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
