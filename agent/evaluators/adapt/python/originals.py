"""What Python knows of a loaded function or class: its text, from a file or a notebook, and what its names mean."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from ....errors import BadInput
from .syntax import DEFINITIONS, FUNCTIONS, Function, first_line, last_line, lines_of, package_of

type Loaded = FunctionType | type
LAMBDA = "<lambda>"


class Original(NamedTuple):
    text: str
    """With its decorators and the comments right above it, and not indented."""
    line: int
    """Where the text starts, in its file or cell."""


def original_of(loaded: Loaded, name: str) -> Original:
    """A lambda is written out as a function of this name."""
    try:
        source_lines, index = inspect.findsource(loaded)
        source = "".join(source_lines)
        module = ast.parse(source)
    except (OSError, TypeError, SyntaxError):
        raise BadInput(f"Python has not kept the source of {name}. Define it in a file, and import it.") from None
    if isinstance(loaded, FunctionType) and written_name(loaded) == LAMBDA and (found := _lambda_in(module, loaded)):
        text = f"def {name}({ast.unparse(found.args)}): return {ast.unparse(found.body)}"
        return Original(text, found.lineno)
    for node in ast.walk(module):
        if isinstance(node, DEFINITIONS) and node.name == name and first_line(node) == index + 1:
            return _original(node, lines_of(source))
    raise BadInput(f"The file that defines {name} has changed since it was imported. Import it again.")


def written_name(loaded: Loaded) -> str:
    """As after `def` or `class`. A decorator may have changed `__name__`."""
    return loaded.__name__ if isinstance(loaded, type) else loaded.__code__.co_name


def file_of(function: FunctionType) -> Path | None:
    """None for a function from a notebook, or from inside another function or a class, and for a lambda."""
    path, code = Path(function.__code__.co_filename), function.__code__
    return path if path.is_file() and code.co_qualname == code.co_name != LAMBDA else None


def is_plain_instance(value: object) -> bool:
    """Of the user's own classes alone, with all of its state in its attributes."""
    classes = type(value).__mro__[:-1]
    is_own = not any(library_origin(each) or hasattr(each, "__slots__") for each in classes)
    return is_own and hasattr(value, "__dict__") and type(value).__module__ != "builtins"


def library_origin(value: Any) -> tuple[str, str] | None:
    """The module and name to import it by, unless it is the user's own. The checks refuse what LangSmith lacks."""
    name = getattr(value, "__name__", "")
    module = getattr(value, "__module__", None) or type(getattr(value, "__self__", None)).__module__
    if getattr(sys.modules.get(module), name, None) is not value:
        return None
    file = Path(getattr(sys.modules[module], "__file__", None) or "")
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return (module, name) if package_of(module) in sys.stdlib_module_names or is_installed else None


def scope_of(loaded: Loaded) -> dict[str, object]:
    if isinstance(loaded, type):
        return dict(vars(sys.modules[loaded.__module__]))
    scope = dict(loaded.__globals__)
    for name, cell in zip(loaded.__code__.co_freevars, loaded.__closure__ or (), strict=True):
        scope.pop(name, None)
        with suppress(ValueError):  # not assigned yet
            scope[name] = cell.cell_contents
    return scope


def refuse_what_text_would_lose(
    node: Function | ast.ClassDef, loaded: Loaded, value: object, scope: Mapping[str, object]
) -> None:
    is_wrapped = value is not loaded
    if is_wrapped and not node.decorator_list:
        raise BadInput(f"{node.name} was wrapped after it was defined. Pass the plain function, or use @ above it.")
    if node.decorator_list and not is_wrapped and isinstance(node, FUNCTIONS) and scope.get(node.name) is not value:
        raise BadInput(f"The decorator of {node.name} hides it. Give the decorator functools.wraps, or remove it.")
    enclosed = loaded.__code__.co_freevars if isinstance(loaded, FunctionType) else ()
    for statement in ast.walk(node):
        if isinstance(statement, ast.Nonlocal) and set(statement.names) & set(enclosed):
            raise BadInput(
                f"{node.name} changes {statement.names[0]}, a variable of the function around it, which cannot be "
                "carried into the sandbox. An evaluator scores each run by itself."
            )


def defaults_of(node: Function, function: FunctionType) -> Iterator[tuple[ast.expr, object]]:
    """Each default as written, and the value that it had when the function was defined."""
    yield from zip(node.args.defaults, function.__defaults__ or (), strict=False)
    for parameter, default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True):
        if default:
            yield default, (function.__kwdefaults__ or {}).get(parameter.arg)


def submodules_used(name: str, value: object, user: ast.stmt) -> list[str]:
    """`urllib.parse.quote` needs `import urllib.parse`."""
    if not isinstance(value, ModuleType) or name != value.__name__ or not hasattr(value, "__path__"):
        return []
    dotted = {ast.unparse(node) for node in ast.walk(user) if isinstance(node, ast.Attribute)}
    return sorted(path for path in dotted if package_of(path) == name and path in sys.modules)


def _lambda_in(module: ast.Module, function: FunctionType) -> ast.Lambda | None:
    """A line can hold several, so it is the innermost whose body holds all of the function's instructions."""
    code = function.__code__
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    found = []
    for node in ast.walk(module):  # outer ones first
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            body = node.body
            start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
            if all(start <= first and last <= end for first, last in spans):
                found.append(node)
    if len(found) > 1 and not spans:  # as when it returns a constant
        raise BadInput(f"Line {code.co_firstlineno} has lambdas that cannot be told apart. Give each its own line.")
    return found[-1] if found else None


def _original(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, lines: list[str]) -> Original:
    first = first_line(node)
    while first > 1 and lines[first - 2].lstrip().startswith("#"):  # one may declare its dimension
        first -= 1
    own_lines = lines[first - 1 : last_line(node)]
    text = textwrap.dedent("\n".join(own_lines))
    if not _means_the_same(text, node):  # dedenting also reaches into a string of several lines
        comments = [line.strip() for line in own_lines if line.lstrip().startswith("#")]
        text = "\n".join([*comments, ast.unparse(node)])
    return Original(text, first)


def _means_the_same(text: str, node: ast.stmt) -> bool:
    try:
        return ast.dump(ast.parse(text).body[0]) == ast.dump(node)
    except SyntaxError:
        return False
