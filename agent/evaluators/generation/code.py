"""Writes an evaluator's source: `perform_eval` first, with a check's logic in it, and then what that needs."""

import ast
import inspect
from collections.abc import Callable, Collection
from functools import cache

from ...traces import private_data, stop_reasons
from ...traces.reading.reader import Reader
from ..adapt.python.bundle import bundle
from . import language
from .direct import direct_code, joined
from .roles import FROM_THE_EXAMPLE, RoleReaders, general_library, general_readers
from .source_text import quoted, replaced, without_annotations, without_relative_imports

type Check = Callable[..., tuple[bool | None, str]]

LINE_LENGTH = 120


def evaluator_source(check: Check, name: str, reader: Reader, settings: dict[str, int]) -> str:
    general = RoleReaders(reader)
    parameters = inspect.signature(check).parameters
    roles = [role for role in parameters if role in general and not _is_idle(role, reader, general)]
    if direct := direct_code(roles, reader, general):
        reading = joined(*direct.steps.values())
        helpers = direct.helpers
    else:
        reading = [f"{role} = {role}_of({'example or {}' if role in FROM_THE_EXAMPLE else 'run'})" for role in roles]
        helpers = general_readers(general.fields) + general_library()
    unread = {role: each.default for role, each in parameters.items() if role not in roles and role not in settings}
    never = [role for role, default in unread.items() if default is False]
    reading += [f"{role} = {value!r}" for role, value in (unread | settings).items() if role not in never]
    opening = "".join(f"    {line}\n" for line in reading)
    function = f"def perform_eval(run, example=None):\n{opening}\n{_logic(check, name, never)}"
    return bundle("\n\n".join([function, source_beside(check), helpers]), "perform_eval")


@cache
def source_beside(check: Check) -> str:
    """What a check may use: its own file, and the patterns for languages, private data and stop reasons."""
    modules = (inspect.getmodule(check) or check, language, private_data, stop_reasons)
    return without_annotations(without_relative_imports("\n\n".join(map(inspect.getsource, modules))))


def _is_idle(role: str, reader: Reader, general: RoleReaders) -> bool:
    """An application that answers in a plain field, and was never seen to wait on a tool, needs no code for that."""
    if role != "awaits_tool" or any(place.holds_messages for place in reader.places("answer")):
        return False
    return not any(general.read(role, run) for run in reader.runs)


def _logic(check: Check, name: str, never: Collection[str]) -> str:
    """The check's body, returning LangSmith's result, and without the branches for what is never true here."""
    source = without_annotations(inspect.getsource(check))
    [function] = ast.parse(source).body
    dead = [node for node in ast.walk(function) if isinstance(node, ast.If) and _hangs_on(node, never)]
    source = replaced(source, {node: [] for node in dead})
    returns = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Return)]
    source = replaced(source, {node: _result(node, source, name) for node in returns})
    return source.partition(":\n")[2]


def _hangs_on(branch: ast.If, names: Collection[str]) -> bool:
    """Whether it is `if name:` or `if name and ...:`, with no `else`."""
    return not branch.orelse and ast.unparse(branch.test).partition(" and ")[0] in names


def _result(node: ast.Return, source: str, name: str) -> list[str]:
    assert isinstance(node.value, ast.Tuple), "a check ends in `return score, comment`"
    score, comment = (ast.get_source_segment(source, part) for part in node.value.elts)
    items = [f'"key": {quoted(name)}', f'"score": {score}', f'"comment": {comment}']
    line = f"return {{{', '.join(items)}}}"
    if node.col_offset + len(line) <= LINE_LENGTH:
        return [line]
    return ["return {", *(f"    {item}," for item in items), "}"]
