"""Cuts a Python file down to one function and what it needs."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator

from ....errors import BadInput

type Import = ast.Import | ast.ImportFrom

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "evaluator", "exec")  # finds more than the parser does, such as a misplaced `return`
            return ast.parse(source)
    except SyntaxError as error:
        raise BadInput(f"Syntax error{f' on line {error.lineno}' if error.lineno else ''}: {error.msg}.") from None
    except (RecursionError, MemoryError, ValueError):
        raise BadInput("The code is nested too deeply, or is not text, and cannot be read.") from None


def lines_of(source: str) -> list[str]:
    """Split as Python does, which `str.splitlines` does not."""
    return re.split(r"\r\n|\r|\n", source)


def bundle(source: str, entry: str) -> str:
    statements, names = needed(parse(source), entry)
    lines = lines_of(source)
    text = _import_block([node for node in statements if isinstance(node, ast.Import | ast.ImportFrom)], names)
    previous = None
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom):
            continue
        apart = isinstance(node, DEFINITIONS) or isinstance(previous, DEFINITIONS)
        text += "\n\n" if apart else "" if previous else "\n"
        text += _text_of(node, lines) + "\n"
        previous = node
    return text.lstrip("\n")


def needed(module: ast.Module, entry: str) -> tuple[list[ast.stmt], set[str]]:
    """The top-level statements that `entry` depends on, in order, and the names that they use."""
    body = [node for node in module.body if not is_script_only(node)]
    defined = {name for node in body if not isinstance(node, ast.ImportFrom) for name in _bound(node)}
    if entry not in defined:
        raise BadInput(f"There is no function named {entry}.")
    body = [node for node in body if _without_local_imports(node, defined)]
    effects = {f"{node.name}()": _changed_by(node) for node in body if isinstance(node, ast.FunctionDef)}
    binds = {node: {name for bound in _bound(node) for name in effects.get(bound, [bound])} for node in body}
    names, kept = {entry, "*"}, set()
    while found := [node for node in body if node not in kept and binds[node] & names]:
        kept.update(found)
        names.update(name for node in found for name in globals_used(node))
    # Two concatenated modules may hold the same statement.
    unique = {
        ast.dump(node) if isinstance(node, DEFINITIONS) else id(node): node for node in reversed(body) if node in kept
    }
    return list(reversed(unique.values())), names


def is_script_only(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and not node.orelse and bool(_NEVER_TRUE.fullmatch(ast.unparse(node.test)))


_NEVER_TRUE = re.compile(r"__name__ == '__main__'|(typing\.)?TYPE_CHECKING")


def imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def span(node: ast.stmt, lines: list[str]) -> range:
    """The indexes of a statement's lines, with its decorators and the comments right above it."""
    start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
    while start and re.match("#(?!.*('''|\"\"\"))", lines[start - 1]):  # not the end of a long string
        start -= 1
    return range(start, node.end_lineno or node.lineno)


def _text_of(node: ast.stmt, lines: list[str]) -> str:
    rest = lines[(node.end_lineno or node.lineno) - 1].encode()[node.end_col_offset :]
    if node.col_offset or rest.lstrip().startswith(b";"):  # it shares a line
        return ast.unparse(node)
    return "\n".join(lines[index] for index in span(node, lines))


def _without_local_imports(node: ast.stmt, defined: set[str]) -> bool:
    """Drops relative imports of names that the text defines itself. False if nothing is left."""
    if isinstance(node, ast.ImportFrom) and node.level:
        node.names = [alias for alias in node.names if imported_name(alias) not in defined]
        return bool(node.names)
    return True


def _bound(node: ast.AST) -> Iterator[str]:
    """Names that a top-level statement binds, or may change, as `TABLE[key] = ...` and `WORDS.add(...)` do."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
            yield from (f"{name}()" for decorator in node.decorator_list for name in _roots(decorator))
        case ast.Expr(value=ast.Call(func=ast.Name(id=name))):
            yield f"{name}()"
        case ast.ImportFrom(module="__future__"):
            yield "*"
        case ast.Import() | ast.ImportFrom():
            yield from map(imported_name, node.names)
        case ast.Name(ctx=ast.Store() | ast.Del()):
            yield node.id
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()) | ast.Expr(value=ast.Call()):
            yield from _roots(node)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() | ast.Lambda():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound(child)


def _changed_by(function: ast.FunctionDef) -> set[str]:
    """The globals that calling it may change, as a decorator that fills a registry does."""
    return {name for node in function.body for name in _bound(node)} & set(globals_used(function))


def _roots(node: ast.AST) -> Iterator[str]:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Expr | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Name):
        yield node.id


def globals_used(node: ast.stmt) -> Iterator[str]:
    """Global names only, so that a local variable does not pull in a function of the same name."""
    tables = [symtable.symtable(ast.unparse(node), "statement", "exec")]
    for table in tables:
        tables += table.get_children()
        yield from (
            s.get_name() for s in table.get_symbols() if s.is_declared_global() or (s.is_global() and s.is_referenced())
        )


def _import_block(imports: list[Import], names: set[str]) -> str:
    plain, by_module = set(), dict[str, set[str]]()
    for node in imports:
        module = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else None
        aliases = {ast.unparse(a) for a in node.names if imported_name(a) in names or module == "__future__"}
        if module:
            by_module.setdefault(module, set()).update(aliases)
        else:
            plain |= aliases
    lines = [f"import {alias}\n" for alias in sorted(plain)]
    lines += [f"from {module} import {', '.join(sorted(by_module[module]))}\n" for module in sorted(by_module)]
    return "".join(sorted(lines, key=lambda line: "__future__" not in line))
