"""Copies of an evaluator that show what its score rests on. They are only watched, and every line stays in place."""

import ast
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from ..spec import CodeEvaluator
from .javascript import typescript
from .python.bundle import parse
from .rewriting import Edit, edited, replaced

if TYPE_CHECKING:
    from tree_sitter import Node

_REMARKS = ("comment", "reasoning")
_NAMES = ("identifier", "shorthand_property_identifier")
_ONLY_REPORTS = {"undefined", "console", "String", "JSON"}


def score_only(evaluator: CodeEvaluator, ran: Container[int]) -> CodeEvaluator:
    """Without its comment, and without the values that nothing on the lines that `ran` goes on to use."""
    source = evaluator.source
    edits = _python_edits(source, ran) if evaluator.language == "python" else _javascript_edits(source)
    return evaluator.model_copy(update={"source": edited(source, edits)})


def without_idle_catches(evaluator: CodeEvaluator) -> CodeEvaluator:
    """JavaScript without each `catch` that returns a score made from nothing, so that what it hid is thrown."""
    edits = []
    for clause in _of_type(typescript.parse(evaluator.source), "catch_clause"):
        names = set(map(typescript.text_of, _of_type(clause, *_NAMES))) - _ONLY_REPORTS
        caught = clause.child_by_field_name("parameter")
        if any(_of_type(clause, "return_statement")) and names <= {caught and typescript.text_of(caught)}:
            edits.append(typescript.blank(clause, "" if clause.next_named_sibling else "finally {}"))
    return evaluator.model_copy(update={"source": edited(evaluator.source, edits)})


def _python_edits(source: str, ran: Container[int]) -> list[Edit]:
    module = parse(source)
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
    inner = [node for function in functions for node in ast.walk(function)]
    # Under a `try`, merely computing a value can be the check.
    tried = {part for node in inner if isinstance(node, ast.Try) for line in node.body for part in ast.walk(line)}
    called = {node.id for node in tried if isinstance(node, ast.Name)}
    tried |= {part for function in functions if function.name in called for part in ast.walk(function)}
    statements = [node for node in inner if isinstance(node, ast.stmt)]
    idle = [node for node in statements if not any(n in ran for n in range(node.lineno, (node.end_lineno or 0) + 1))]
    entries = [
        pair for node in inner if isinstance(node, ast.Dict) for pair in zip(node.keys, node.values, strict=True)
    ]
    dropped = {value for key, value in entries if getattr(key, "value", None) in _REMARKS and value not in tried}
    assigned = [node for node in statements if isinstance(node, ast.Assign) and node not in tried]
    while True:
        unused = {part for node in (*idle, *dropped) for part in ast.walk(node)}
        unused |= {target for node in assigned for target in node.targets}
        used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name) and node not in unused}
        dead = {n.value for n in assigned if all(isinstance(t, ast.Name) and t.id not in used for t in n.targets)}
        if dead <= dropped:
            break
        dropped |= dead
    return [replaced(source, n, '(""' + "\n" * ((n.end_lineno or n.lineno) - n.lineno) + ")") for n in dropped]


def _javascript_edits(source: str) -> list[Edit]:
    program = typescript.parse(source)
    tried = {part for node in _of_type(program, "try_statement") for part in typescript.walk(node)}
    named = [
        (typescript.text_of(node.children[0]).strip("\"'"), node.children[0], value)
        for node in _of_type(program, "pair", "variable_declarator")
        if (value := node.child_by_field_name("value")) and node not in tried and "function" not in value.type
    ]
    dropped = {value for text, name, value in named if name.type != "identifier" and text in _REMARKS}
    while True:
        unused = {part for node in dropped for part in typescript.walk(node)} | {name for _, name, _ in named}
        used = {typescript.text_of(node) for node in _of_type(program, *_NAMES) if node not in unused}
        dead = {value for text, name, value in named if name.type == "identifier" and text not in used}
        if dead <= dropped:
            break
        dropped |= dead
    # A copy made by spreading reads every field, and then hides which of them is wanted.
    copies = [
        typescript.blank(node, f"({typescript.text_of(spread)[3:]} ?? {{}})")
        for spread in _of_type(program, "spread_element")
        if (node := spread.parent) and node.type == "object" and node.named_child_count == 1
    ]
    return [*(typescript.blank(node, '""') for node in dropped), *copies]


def _of_type(root: "Node", *types: str) -> Iterator["Node"]:
    return (node for node in typescript.walk(root) if node.type in types)
