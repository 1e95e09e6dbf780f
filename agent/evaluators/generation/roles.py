"""The roles that a check can ask for by naming a parameter, and the general code that reads them in any format.

- `request`, `answer`, `context`, `instructions`, `reference`: text, empty where there is none
- `tools`: this turn's calls, each a dict with name, args, result and failed
- `said`: the set of all that the user has written in the thread, this request included
- `results`: for each tool result, the tool's name, whether it failed, and what the assistant said next
- `awaits_tool`: whether the run stopped at a call that has not been made yet
- `error`, `outputs`: the run's own
- `trajectory`, `expected`: the tools that the outputs list, and those that a dataset's example does
"""

import inspect
from functools import cache
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

from ...traces import signals
from ...traces.reading.library import library_source
from ...traces.reading.portable import Message, messages_in
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ..adapt.python.bundle import bundle
from ..fields import Fields, fields_of
from .source_text import without_annotations, without_relative_imports

FROM_THE_EXAMPLE = ("reference", "expected")
_DERIVED_FROM = {"said": "request", "results": "tools", "awaits_tool": "answer"}
_VALUES_READ: WeakKeyDictionary[Reader, dict[int, dict[str, Any]]] = WeakKeyDictionary()
"""By the identity of each of a reader's own runs, and by role. The scan, a proposal and a draft all ask for them."""


def field_behind(role: str) -> str:
    """The field that the traces must have for this role to be read."""
    return _DERIVED_FROM.get(role, role)


def subject_of(role: str, run: Run) -> Run:
    """What the role's reader is given: the run, or its dataset example."""
    return {"inputs": run["inputs"], "outputs": run.get("reference_outputs")} if role in FROM_THE_EXAMPLE else run


def general_readers(fields: Fields) -> str:
    """The source of `answer_of(run)` and its kin, for each role that these fields give."""
    expressions = {role: field.expression for role, field in fields.items()}
    if "request" in fields:
        expressions["said"] = "said_by_the_user(run, request_of(run))"
        for role in expressions.keys() & {"answer", "tools"}:
            expressions[role] = expressions[role].replace(fields["request"].expression, "request_of(run)")
    if "answer" in fields:
        expressions["awaits_tool"] = 'ends_on_a_call(run.get("outputs"))'
    if "tools" in fields:
        request, answer = (f"{role}_of(run)" if role in fields else '""' for role in ("request", "answer"))
        expressions["results"] = f'tool_results(tools_of(run), run.get("outputs"), {request}, {answer})'
    return "".join(f"def {role}_of(run):\n    return {expression}\n\n\n" for role, expression in expressions.items())


@cache
def general_library() -> str:
    """Everything that `general_readers` may call."""
    return without_annotations(without_relative_imports(f"{library_source()}\n\n{inspect.getsource(signals)}"))


@cache
def from_library(name: str) -> str:
    return bundle(general_library(), name)


class RoleReaders:
    """Runs the general readers here, so that a run is read just as an uploaded evaluator would read it."""

    def __init__(self, reader: Reader) -> None:
        self.fields = fields_of(reader)
        self._functions: dict[str, Any] = {}
        # The text is evalsmith's own. All that it takes from traces is keys, which are quoted.
        exec(_compiled_library(), self._functions)
        exec(general_readers(self.fields), self._functions)
        self._messages = self._functions["messages_in"] = _RememberedMessages()
        self._run: Run | None = None
        self._reader = reader  # its runs must outlive their identities here
        self._values = _VALUES_READ.setdefault(reader, {id(run): {} for run in reader.runs})

    def __contains__(self, role: str) -> bool:
        return field_behind(role) in self.fields

    def read(self, role: str, run: Run) -> Any:
        known = self._values.get(id(run), {})
        if role not in known:
            known[role] = self._read(role, run)
        return known[role]

    def _read(self, role: str, run: Run) -> Any:
        if run is not self._run:
            self._run = run
            self._messages.forget()
        return self._functions[f"{role}_of"](subject_of(role, run))


class _RememberedMessages:
    """`messages_in` for one run at a time. Most roles begin by reading the same long list."""

    def __init__(self) -> None:
        self._found: dict[int, tuple[Any, list[Message]]] = {}
        """By the value's identity. The value is held too, so that no other can take its address."""

    def __call__(self, value: Any) -> list[Message]:
        if id(value) not in self._found:
            self._found[id(value)] = value, messages_in(value)
        return self._found[id(value)][1]

    def forget(self) -> None:
        self._found.clear()


@cache
def _compiled_library() -> CodeType:
    return compile(general_library(), "readers", "exec")
