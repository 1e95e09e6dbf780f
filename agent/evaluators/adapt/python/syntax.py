"""Parses Python, and answers small questions about the tree."""

import ast
import warnings
from collections.abc import Iterable, Iterator

from ....errors import BadInput
from ..edits import Edit
from ..edits import lines_of as lines_of

type Function = ast.FunctionDef | ast.AsyncFunctionDef

ENTRY_POINT = "perform_eval"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)

_FALSE_ON_IMPORT = ("__name__ == '__main__'", "TYPE_CHECKING", "typing.TYPE_CHECKING")


def parse(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "evaluator", "exec")  # finds more than the parser does, such as a misplaced `return`
            return ast.parse(source)
    except SyntaxError as error:
        place = f" on line {error.lineno}" if error.lineno else ""
        raise BadInput(f"Syntax error{place}: {error.msg}.") from None
    except (RecursionError, MemoryError, ValueError):
        raise BadInput("The code is nested too deeply, or is not text, and cannot be read.") from None


def first_line(node: ast.stmt) -> int:
    """A definition begins with its decorators."""
    decorators = node.decorator_list if isinstance(node, DEFINITIONS) else []
    return decorators[0].lineno if decorators else node.lineno


def last_line(node: ast.expr | ast.stmt | ast.ExceptHandler) -> int:
    return node.end_lineno or node.lineno


def start_of(source: str, node: ast.expr | ast.stmt) -> int:
    return _offset(source, node.lineno, node.col_offset)


def end_of(source: str, node: ast.expr | ast.stmt) -> int:
    return _offset(source, last_line(node), node.end_col_offset or 0)


def replaced(source: str, node: ast.expr, text: str) -> Edit:
    return Edit(start_of(source, node), end_of(source, node), text)


def _offset(source: str, line: int, column: int) -> int:
    lines_above = source.encode().splitlines(keepends=True)[: line - 1]
    return sum(map(len, lines_above)) + column


def functions_in(module: ast.Module) -> dict[str, Function]:
    return {node.name: node for node in module.body if isinstance(node, FUNCTIONS)}


def positional_parameters(function: Function) -> list[str]:
    return [parameter.arg for parameter in [*function.args.posonlyargs, *function.args.args]]


def required_parameters(function: Function) -> list[str]:
    """The positional ones that have no default."""
    names = positional_parameters(function)
    return names[: len(names) - len(function.args.defaults)]


def required_keywords(function: Function) -> list[str]:
    with_defaults = zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)
    return [parameter.arg for parameter, default in with_defaults if default is None]


def all_parameters(function: Function) -> list[str]:
    return positional_parameters(function) + [parameter.arg for parameter in function.args.kwonlyargs]


def arguments_by_parameter(function: Function, call: ast.Call) -> dict[str, ast.expr]:
    by_position = dict(zip(positional_parameters(function), call.args, strict=False))
    return by_position | {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}


def walk_all(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for root in roots:
        yield from ast.walk(root)


def walk_scope(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Like `walk_all`, but stays out of the functions and classes that are defined there."""
    for root in roots:
        yield root
        if not isinstance(root, DEFINITIONS):
            yield from walk_scope(ast.iter_child_nodes(root))


def names_in(*roots: ast.AST) -> set[str]:
    return {node.id for node in walk_all(roots) if isinstance(node, ast.Name)}


def is_name(node: ast.AST | None, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def string_in(node: ast.AST | None) -> str | None:
    """The text of a string literal."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def annotation_of(node: ast.AST) -> ast.expr | None:
    """Of a parameter or a variable, or of what a function returns."""
    return node.returns if isinstance(node, FUNCTIONS) else getattr(node, "annotation", None)


def is_script_only(node: ast.AST) -> bool:
    """A block that LangSmith never runs, such as `if __name__ == "__main__":`."""
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) in _FALSE_ON_IMPORT


def imported_name(alias: ast.alias) -> str:
    return alias.asname or package_of(alias.name)


def module_of(node: ast.ImportFrom) -> str:
    return "." * node.level + (node.module or "")


def package_of(module: str) -> str:
    return module.partition(".")[0]
