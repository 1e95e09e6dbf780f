"""Runs inside WebAssembly, after `guest.py`: records what an evaluator looks up, and the errors that it catches.

A lookup is `[kind, path, line]`, with `*` in a path for any index. Its kind is `found`, `missing`, `attribute` (sought
as one, on a dict), `listed` (only the keys were read) or `shown` (turned into text that the comment repeats).
"""

import ast
import builtins
import re
import sys
from collections.abc import Callable, Iterator, KeysView
from copy import deepcopy
from types import CodeType, FrameType
from typing import Any

type FieldPath = tuple[str, ...]

WATCHED_FILE = "<evaluator>"
MAX_LOOKUPS = 2000
_CONTAINERS = (dict, list)
_MISTAKES = (TypeError, AttributeError, NameError, LookupError, OSError, ImportError, re.error)
"""Unlike a ValueError from parsing the answer, these say nothing about the run."""

_lookups: dict[tuple[str, FieldPath], int | None] = {}
_texts: dict[FieldPath, str] = {}
"""Each value that was turned into text whole."""
_caught: dict[str, Any] = {}
"""The fields of a `CaughtError`. It has no `handler_line` while the error is still on its way up."""
_lines_run: set[int] = set()


def _note(kind: str, path: FieldPath) -> None:
    if kind == "found" and len(path) > 1:
        _caught.clear()  # it recovered, and went on to read data
    if (kind, path) not in _lookups and len(_lookups) < MAX_LOOKUPS:
        frame: FrameType | None = sys._getframe()
        while frame and not _is_users(frame.f_code):
            frame = frame.f_back
        _lookups[kind, path] = frame.f_lineno if frame else None


def _is_users(code: CodeType) -> bool:
    """A wrapper may add a class that reads on the user's behalf."""
    return code.co_filename == WATCHED_FILE and not code.co_qualname.startswith("_Record")


def _watched(value: Any, path: FieldPath) -> Any:
    """Of a dict or a list."""
    if type(value) is list:
        below = (*path, "*")
        return _List([_watched(item, below) if type(item) in _CONTAINERS else item for item in value], path)
    items = {key: _watched(item, (*path, key)) if type(item) in _CONTAINERS else item for key, item in value.items()}
    return _Dict(items, path, value.keys())


class _Container:
    _path: FieldPath

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            _note("attribute", (*self._path, name))
        raise AttributeError(f"{type(self).__bases__[-1].__name__!r} object has no attribute {name!r}")

    def __repr__(self) -> str:
        earlier = set(_texts)
        text = super().__repr__()
        for path in _texts.keys() - earlier:
            del _texts[path]  # they were turned into text only as parts of it
        _texts[self._path] = text
        return text


def _looks_up(method: Any) -> Any:
    def look_up(self: "_Dict", key: Any, *rest: Any) -> Any:
        _note("found" if key in self._own else "missing", (*self._path, str(key)))
        return method(self, key, *rest)

    return look_up


def _reads_all(method: Any) -> Any:
    def read_all(self: "_Dict", *rest: Any) -> Any:
        for key in self._own:
            _note("found", (*self._path, key))
        return method(self, *rest)

    return read_all


class _Dict(_Container, dict[Any, Any]):
    def __init__(self, items: Any = (), path: FieldPath = (), own: Any = ()) -> None:
        super().__init__(items)
        self._path, self._own = path, own

    __getitem__, __contains__ = _looks_up(dict.__getitem__), _looks_up(dict.__contains__)
    get, pop, setdefault = _looks_up(dict.get), _looks_up(dict.pop), _looks_up(dict.setdefault)
    items, values = _reads_all(dict.items), _reads_all(dict.values)

    def __iter__(self) -> Iterator[Any]:
        _note("listed", self._path)
        return super().__iter__()

    def keys(self) -> Any:
        return KeysView(self)  # it looks up and iterates through this class

    def __eq__(self, other: object) -> bool:
        compare = _reads_all(dict.__eq__) if other else dict.__eq__  # `== {}` is only a guard
        return compare(self, other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    def copy(self) -> "_Dict":
        return _Dict(dict.items(self), self._path, self._own)

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Dict":
        return _Dict({key: deepcopy(item, memo) for key, item in dict.items(self)}, self._path, self._own)

    def __or__(self, other: Any) -> Any:
        return _merged(self, other)

    def __ror__(self, other: Any) -> Any:
        return _merged(other, self)


class _List(_Container, list[Any]):
    def __init__(self, items: Any = (), path: FieldPath = ()) -> None:
        super().__init__(items)
        self._path = path

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            _note("missing", (*self._path, index))
        return super().__getitem__(index)


def _merged(*parts: Any, **more: Any) -> dict[Any, Any]:
    """Copies without reading, and keeps the copy watched."""
    items: dict[Any, Any] = {}
    for part in [*parts, more]:
        items.update(dict.items(part) if isinstance(part, _Dict) else part)
    watched = [part for part in parts if isinstance(part, _Dict)]
    if not watched:
        return items
    return _Dict(items, watched[-1]._path, {key for part in watched for key in part._own})


def _dumped(dumps: Callable[..., str], value: Any, **options: Any) -> str:
    """Like `str`, this reads a value whole, but perhaps only for the comment."""
    before = dict(_lookups)
    text = dumps(value, **options)
    if isinstance(value, _Container):
        _lookups.clear()
        _lookups.update(before)
        _texts[value._path] = text
    return text


class _WatchedCopies(ast.NodeTransformer):
    """`{**run}`, `dict(run)` and a round trip through JSON give plain dicts, in which lookups could not be seen."""

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        self.generic_visit(node)
        if None not in node.keys:
            return node
        parts = [ast.Dict([key], [value]) if key else value for key, value in zip(node.keys, node.values, strict=True)]
        return ast.copy_location(ast.Call(ast.Name("__merged__", ast.Load()), parts, []), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Attribute(attr="loads"), [ast.Call(ast.Attribute(attr="dumps"), [value])]):
                node.func, node.args, node.keywords = ast.Name("__copied__", ast.Load()), [value], []
            case ast.Call(ast.Attribute(attr="dumps"), [value]):
                node.func, node.args = ast.Name("__dumped__", ast.Load()), [node.func, value]
            case ast.Call(ast.Name("dict")):
                node.func = ast.Name("__merged__", ast.Load())
        self.generic_visit(node)
        return node


def _trace(frame: FrameType, event: str, argument: Any) -> Any:
    if frame.f_code.co_filename != WATCHED_FILE:
        return None
    _lines_run.add(frame.f_lineno)
    is_unwinding = bool(_caught) and "handler_line" not in _caught
    if event == "exception" and not is_unwinding:
        kind, error, _ = argument
        _caught.clear()
        if issubclass(kind, _MISTAKES):
            described = f"{kind.__name__}: {error}"[:200]
            _caught.update(error=described, line=frame.f_lineno, is_lookup=issubclass(kind, LookupError))
    elif event == "line" and is_unwinding:
        _caught["handler_line"] = frame.f_lineno
    return _trace


class Watcher:
    def __init__(self) -> None:
        vars(builtins).update(__merged__=_merged, __dumped__=_dumped, __copied__=deepcopy)

    def compile(self, source: str) -> CodeType:
        return compile(ast.fix_missing_locations(_WatchedCopies().visit(ast.parse(source))), WATCHED_FILE, "exec")

    def call(self, function: Callable[..., Any], arguments: list[Any]) -> dict[str, Any]:
        watched = [_watched(value, root) for value, root in zip(arguments, [(), ("example",)], strict=False)]
        for record in (_lookups, _texts, _caught, _lines_run):
            record.clear()
        sys.settrace(_trace)
        try:
            returned = function(*watched)
        finally:
            sys.settrace(None)
        lookups = self.seen()["lookups"]
        comment = str(returned.get("comment")) if isinstance(returned, dict) else ""
        for path, text in _texts.items():
            lookups.append(["shown" if text[:24] in comment else "found", (*path, "*"), None])
        caught = dict(_caught) if "handler_line" in _caught else None
        return {"returned": returned, "lookups": lookups, "caught": caught, "lines_run": list(_lines_run)}

    def seen(self) -> dict[str, Any]:
        return {"lookups": [[kind, path, line] for (kind, path), line in _lookups.items()]}
