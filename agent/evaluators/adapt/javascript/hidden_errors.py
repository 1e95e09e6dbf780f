"""Tells a `catch` that hides a mistake on every run from one that is part of the check."""

from typing import TYPE_CHECKING

from ..edits import Edit, edited
from ..protocol import ErrorClues, HiddenError
from .syntax import VARIABLES, of_type, parse, replaced, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_MISTAKES = ("TypeError", "ReferenceError")
"""Unlike a SyntaxError from parsing the answer, these say nothing about the run."""

_HOLD_NO_DATA = {"undefined", "console", "String", "JSON"}


def hidden_error(source: str, clues: ErrorClues) -> HiddenError | None:
    """QuickJS does not tell what was caught, so a copy is run without the clauses that give up."""
    clauses = [clause for clause in of_type(parse(source), "catch_clause") if _gives_up(clause)]
    if not clauses:
        return None
    raised = clues.raised_by(edited(source, map(_removed, clauses)))
    mistakes = [each for each in raised if each and each.error.startswith(_MISTAKES)]
    if mistakes and len(mistakes) == len(raised):
        return HiddenError("a catch", mistakes[0])
    return None


def _gives_up(clause: "Node") -> bool:
    """Whether it returns a score made from nothing but the error."""
    names = set(map(text_of, of_type(clause, *VARIABLES))) - _HOLD_NO_DATA
    error = clause.child_by_field_name("parameter")
    if error:
        names.discard(text_of(error))
    return bool(of_type(clause, "return_statement")) and not names


def _removed(clause: "Node") -> Edit:
    has_finally = clause.next_named_sibling is not None
    return replaced(clause, "" if has_finally else "finally {}")  # a `try` cannot stand alone
