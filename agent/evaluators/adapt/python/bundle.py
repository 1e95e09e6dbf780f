"""Cuts a Python file down to one function and what it needs."""

import ast
from collections import defaultdict

from ..pruning import MAX_BLANKED_LINES
from .dependencies import dependencies_of
from .syntax import DEFINITIONS, IMPORTS, first_line, imported_name, last_line, lines_of, module_of, parse

__all__ = ["bundle", "lines_of", "pruned"]


def bundle(source: str, function_name: str) -> str:
    """Laid out afresh, with the imports merged at the top."""
    statements, names = dependencies_of(parse(source), function_name)
    lines = lines_of(source)
    text = _import_block(statements, names)
    previous = None
    for node in statements:
        if not isinstance(node, IMPORTS):
            text += _gap_between(previous, node) + _text_of(node, lines) + "\n"
            previous = node
    return text.lstrip("\n")


def pruned(source: str, function_name: str) -> str:
    """With every line that is kept still at its number, if that can be done tidily."""
    module, lines = parse(source), lines_of(source)
    kept, names = dependencies_of(module, function_name)
    statements = module.body[1:] if ast.get_docstring(module) else module.body
    blanked = {index for node in statements if node not in kept for index in _line_indexes(node, lines)}
    gaps = [index for index in blanked if index < kept[-1].lineno]
    statements_share_lines = any(node.col_offset for node in module.body)
    if len(gaps) > MAX_BLANKED_LINES or statements_share_lines:
        return bundle(source, function_name)
    for node in kept:
        if isinstance(node, ast.Import):
            _drop_unused_modules(node, names, lines)
    for index in blanked:
        lines[index] = ""
    if lines == lines_of(source):
        return source  # with its own line endings
    return "\n".join(lines).rstrip() + "\n"


def _drop_unused_modules(node: ast.Import, names: set[str], lines: list[str]) -> None:
    """For `import json, numpy`, where only one is needed."""
    used = [alias for alias in node.names if imported_name(alias) in names]
    if used != node.names:
        lines[node.lineno - 1] = ast.unparse(ast.Import(used))
        for index in range(node.lineno, last_line(node)):
            lines[index] = ""


def _line_indexes(node: ast.stmt, lines: list[str]) -> range:
    """Of a statement, with its decorators and the comments right above it."""
    start = first_line(node) - 1
    while start > 0 and _is_comment(lines[start - 1]):
        start -= 1
    return range(start, last_line(node))


def _is_comment(line: str) -> bool:
    may_end_a_string = '"""' in line or "'''" in line
    return line.startswith("#") and not may_end_a_string


def _text_of(node: ast.stmt, lines: list[str]) -> str:
    after = lines[last_line(node) - 1].encode()[node.end_col_offset :]
    shares_a_line = node.col_offset > 0 or after.lstrip().startswith(b";")
    if shares_a_line:
        return ast.unparse(node)
    return "\n".join(lines[index] for index in _line_indexes(node, lines))


def _gap_between(previous: ast.stmt | None, node: ast.stmt) -> str:
    if isinstance(previous, DEFINITIONS) or isinstance(node, DEFINITIONS):
        return "\n\n"
    return "\n" if previous is None else ""


def _import_block(statements: list[ast.stmt], names: set[str]) -> str:
    modules: set[str] = set()
    members: defaultdict[str, set[str]] = defaultdict(set)
    for node in statements:
        if isinstance(node, ast.Import):
            modules.update(ast.unparse(alias) for alias in node.names if imported_name(alias) in names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                if imported_name(alias) in names or node.module == "__future__":
                    members[module_of(node)].add(ast.unparse(alias))
    lines = [f"import {module}\n" for module in sorted(modules)]
    lines += [f"from {module} import {', '.join(sorted(members[module]))}\n" for module in sorted(members)]
    lines.sort(key=lambda line: "__future__" not in line)  # Python wants those first
    return "".join(lines)
