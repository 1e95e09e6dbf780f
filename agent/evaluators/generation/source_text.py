"""Small edits to the text of evalsmith's own code, on its way into an evaluator. Comments and layout are kept."""

import ast
import json
import symtable
import tokenize
from collections.abc import Collection
from io import StringIO


def quoted(text: str) -> str:
    """A Python literal for any text, such as a key from a trace."""
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)


def replaced(source: str, statements: dict[ast.stmt, list[str]]) -> str:
    """Puts new lines, indented alike, in the place of each statement."""
    lines = source.split("\n")
    for node in sorted(statements, key=lambda node: -node.lineno):
        lines[node.lineno - 1 : node.end_lineno] = [" " * node.col_offset + line for line in statements[node]]
    return "\n".join(lines)


def without_relative_imports(source: str) -> str:
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom) and node.level]
    return replaced(source, {node: [] for node in imports})


def without_annotations(source: str) -> str:
    """For functions whose signature is on one line, and the variables inside them."""
    lines = source.split("\n")
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for function in functions:
        for node in ast.walk(function):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.AnnAssign) and node.value:
                line = lines[node.lineno - 1]
                lines[node.lineno - 1] = line[: node.target.end_col_offset] + line[node.annotation.end_col_offset :]
        if lines[function.lineno - 1].endswith(":"):
            indent = " " * function.col_offset
            lines[function.lineno - 1] = f"{indent}def {function.name}({ast.unparse(function.args)}):"
    return "\n".join(lines)


def global_names(source: str, *, imported: bool) -> set[str]:
    """What a module assigns or defines, and perhaps what it imports."""
    symbols = symtable.symtable(source, "source", "exec").get_symbols()
    return {each.get_name() for each in symbols if each.is_assigned() or (imported and each.is_imported())}


def with_underscores(source: str, names: Collection[str]) -> str:
    """Renames each of these to `name_`, but not in text or as an attribute."""
    lines = source.split("\n")
    for token in reversed(list(tokenize.generate_tokens(StringIO(source).readline))):
        row, end = token.end
        if token.type == tokenize.NAME and token.string in names and not token.line[: token.start[1]].endswith("."):
            lines[row - 1] = f"{lines[row - 1][:end]}_{lines[row - 1][end:]}"
    return "\n".join(lines)
