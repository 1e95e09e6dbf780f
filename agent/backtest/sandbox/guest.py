"""Runs inside WebAssembly: loads the evaluator, and writes one line for each call of it."""

import io
import marshal
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from json import JSONEncoder, dumps, encoder
from types import CodeType, ModuleType
from typing import Any

FILE = "<evaluator>"
MAX_REPLY_LENGTH = 2**20
BATCH_SECONDS = 0.02
LENGTH_BYTES = 4
_REAL_TIME = dict(vars(time))

_output: Any = sys.stdout
_clock_shift = 0.0
_being_encoded: dict[int, Any] = {}
_encode = vars(encoder)["c_make_encoder"](
    _being_encoded, JSONEncoder().default, encoder.encode_basestring_ascii, None, ":", ",", False, False, True
)
"""What `dumps` builds anew at each call, which costs more than most evaluators do."""


class Unwatched:
    def compile(self, source: str) -> CodeType:
        return compile(source, FILE, "exec")

    def call(self, function: Callable[..., Any], arguments: list[Any]) -> dict[str, Any]:
        return {"returned": function(*arguments)}

    def seen(self) -> dict[str, Any]:
        """What the last call showed, even if it crashed."""
        return {}


class _Muted(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


def serve(
    source: str, compiled: str | None, invocations: Iterator[bytes], watcher_type: type[Unwatched], in_batches: bool
) -> str | None:
    """Returns the evaluator's compiled code, which saves compiling it if it is given back as `compiled`."""
    global _clock_shift
    emit, clock, watcher, entry_point = _emit, time.monotonic, watcher_type(), None
    code = marshal.loads(bytes.fromhex(compiled)) if compiled else None
    sys.stdout = sys.stderr = _Muted()
    batch, sent_at = [], clock()
    for invocation in invocations:
        try:
            clock_shift, arguments = marshal.loads(invocation)
            if clock_shift:
                _clock_shift = clock_shift
                _replace_the_clock()
                order = _set_order(source)
                entry_point = _load(order.code, order.names(clock_shift))
            elif entry_point is None:
                code = code or watcher.compile(source)
                entry_point = _load(code, {})
            reply = _serialized(watcher.call(entry_point, arguments))
        except BaseException as error:
            described = f"{type(error).__name__}: {error}"[:300].rstrip(": ")
            reply = dumps({"fault": ["crash", described, _line_of(error)], **watcher.seen()})
        arguments = None  # freeing a very deep run can abort, which must happen before its reply is sent
        batch.append(reply + "\n")
        if not in_batches or clock() - sent_at > BATCH_SECONDS:
            emit("".join(batch))
            batch, sent_at = [], clock()
    emit("".join(batch))
    return marshal.dumps(code).hex() if code and not compiled else None


def serve_parts(source: str, parts: list[Any], path: str, in_batches: bool) -> list[str | None]:
    """A part says whether to watch, how many invocations it has, and any compiled code. Each loads the evaluator."""
    invocations, compiled = _invocations(path), []
    for watch, count, code in parts:
        watcher = globals()["Watcher"] if watch else Unwatched  # `watch.py` is run only when it is needed
        compiled.append(serve(source, code, islice(invocations, count), watcher, in_batches))
    return compiled


def _emit(text: str) -> None:
    _output.write(text)
    _output.reset()  # it would keep all that it has sent, until that filled the sandbox


def _invocations(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:  # noqa: PTH123 - importing pathlib would slow every start
        while length := file.read(LENGTH_BYTES):
            yield from marshal.loads(file.read(int.from_bytes(length)))


def _load(code: CodeType, names: dict[str, Any]) -> Any:
    module = sys.modules["evaluator"] = ModuleType("evaluator")  # dataclasses look their module up
    vars(module)["print"] = lambda *values, **options: None  # printing a run is not reading it
    vars(module).update(names)
    exec(code, vars(module))
    return module.perform_eval


def _lenient(base: type, **members: Any) -> Any:
    """A subclass that `isinstance` cannot tell from its base."""
    kind = type("Lenient", (type,), {"__instancecheck__": lambda _, value: isinstance(value, base)})
    return kind(base.__name__, (base,), members)


@cache
def _set_order(source: str) -> Any:
    return globals()["SetOrder"](source, FILE, _lenient)  # from `set_order.py`


def _serialized(reply: dict[str, Any]) -> str:
    try:
        _being_encoded.clear()
        text = "".join(_encode(reply, 0))
    except (TypeError, ValueError) as error:
        return dumps({"fault": ["bad_result", f"what it returned is not JSON: {error}"]})
    return text if len(text) <= MAX_REPLY_LENGTH else dumps({"fault": ["bad_result", "it returned over 1 MB"]})


def _line_of(error: BaseException) -> int | None:
    """The evaluator's innermost line, outside the class that a wrapper adds."""
    line = error.lineno if isinstance(error, SyntaxError) else None
    step = error.__traceback__
    while step:
        code = step.tb_frame.f_code
        if code.co_filename == FILE and not code.co_qualname.startswith("_Record"):
            line = step.tb_lineno
        step = step.tb_next
    return line


@cache
def _replace_the_clock() -> None:
    """With one that is `_clock_shift` ahead."""
    import _datetime  # type: ignore[import-not-found]

    # The module is only these names, and importing it would take as long as starting the interpreter.
    datetime = sys.modules.setdefault("datetime", ModuleType("datetime"))
    vars(datetime).update({name: value for name, value in vars(_datetime).items() if not name.startswith("_")})

    def now() -> float:
        return float(_REAL_TIME["time"]() + _clock_shift)

    def at_now(convert: Callable[..., Any]) -> Callable[..., Any]:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    def shifted(base: Any, **methods: Callable[..., Any]) -> Any:
        return _lenient(base, **{name: classmethod(method) for name, method in methods.items()})

    vars(time).update({name: at_now(_REAL_TIME[name]) for name in ("gmtime", "localtime", "ctime")})
    vars(time).update(time=now, time_ns=lambda: int(now() * 1e9))
    vars(time)["strftime"] = lambda form, moment=None: _REAL_TIME["strftime"](form, moment or time.localtime())
    vars(datetime).update(
        date=shifted(_datetime.date, today=lambda cls: cls.fromtimestamp(now())),
        datetime=shifted(
            _datetime.datetime,
            now=lambda cls, tz=None: cls.fromtimestamp(now(), tz),
            utcnow=lambda cls: cls.fromtimestamp(now()),
        ),
    )
