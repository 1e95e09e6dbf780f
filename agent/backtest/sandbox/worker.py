"""A disposable process: jobs come in on standard input, and one line per call goes out on standard output.

A job's invocations are in a file, which WebAssembly reads far faster than text sent to it: marshalled lists of them,
each after its length. A job has parts, each of which is some of the invocations, and is watched or not.
It is run by path and imports nothing of evalsmith, so that it starts quickly.
"""

import json
import marshal
import os
import queue
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

MEMORY_BYTES = 256 * 2**20
SCRATCH_BYTES = 2**20
BATCH_SECONDS = 0.02
LENGTH_BYTES = 4
EVALUATORS_KEPT = 16
MARSHAL_VERSION = 4
GUEST_FILES = ("guest.py", "set_order.py", "watch.py")
FOLLOW_ORDERS = """import marshal
with open("/job/orders", "rb") as orders:
    programs, arguments = marshal.loads(orders.read())
for program in programs:
    exec(marshal.loads(program))
result = serve_parts(*arguments)
"""
"""The rest is in a file, since the sandbox is slow to parse a long program."""

type Emit = Callable[[bytes], None]


_compiled_evaluators: dict[tuple[str, bool], str] = {}
"""By source, and whether it is watched. What the sandbox compiled is only ever handed back to it, never read here."""


def run_python(job: dict[str, Any], invocations: Path, emit: Emit) -> None:
    sandbox = _python_sandbox(invocations.parent, emit)
    source, watching = job["source"], [part["watch"] for part in job["parts"]]
    files = [name for name in GUEST_FILES if name != "watch.py" or any(watching)]
    programs = [_guest_program(sandbox, name) for name in files]
    parts = [(part["watch"], part["count"], _compiled_evaluators.get((source, part["watch"]))) for part in job["parts"]]
    arguments = source, parts, f"/job/{invocations.name}", job["in_batches"]
    invocations.with_name("orders").write_bytes(marshal.dumps((programs, arguments), MARSHAL_VERSION))
    emit(b"ready\n")
    compiled = sandbox.execute(FOLLOW_ORDERS).result
    if len(_compiled_evaluators) >= EVALUATORS_KEPT:
        _compiled_evaluators.clear()
    for watch, code in zip(watching, compiled or (), strict=False):
        if isinstance(code, str):
            _compiled_evaluators[source, watch] = code


def run_javascript(job: dict[str, Any], invocations: Path, emit: Emit) -> None:
    calls = [_javascript_caller(job["source"], part["watch"]) for part in job["parts"]]
    emit(b"ready\n")
    unread = _invocations(invocations)
    batch, sent_at = [], time.monotonic()
    for part, call in zip(job["parts"], calls, strict=True):
        for invocation in islice(unread, part["count"]):
            batch.append(call(invocation.decode()).encode() + b"\n")
            if not job["in_batches"] or time.monotonic() - sent_at > BATCH_SECONDS:
                emit(b"".join(batch))
                batch, sent_at = [], time.monotonic()
    emit(b"".join(batch))


ENGINES = {"python": run_python, "javascript": run_javascript}


def _javascript_caller(source: str, watch: bool) -> Any:
    import quickjs

    context = quickjs.Context()
    context.set_memory_limit(MEMORY_BYTES)
    return context.eval(_text("guest.js"))(source, watch)


def _invocations(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while length := file.read(LENGTH_BYTES):
            yield from marshal.loads(file.read(int.from_bytes(length)))


@cache
def _guest_program(sandbox: Any, name: str) -> bytes:
    """It is compiled once, in an interpreter that no evaluator has run in."""
    compiling = f"import marshal; result = marshal.dumps(compile({_text(name)!r}, {name!r}, 'exec')).hex()"
    return bytes.fromhex(sandbox.execute(compiling).result)


@cache
def _python_sandbox(folder: Path, emit: Emit) -> Any:
    """Each `execute` on it starts a fresh interpreter. The parent keeps the time, run by run."""
    import eryx

    limits = eryx.ResourceLimits(max_memory_bytes=MEMORY_BYTES, max_vfs_bytes=SCRATCH_BYTES)
    limits.execution_timeout_ms = None
    return eryx.Sandbox(resource_limits=limits, on_stdout=emit, volumes=[(str(folder), "/job", True)])


@cache
def _text(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _listen(jobs: BinaryIO, lines: queue.SimpleQueue[bytes], invocations: Path) -> None:
    for line in jobs:
        lines.put(line)
    shutil.rmtree(invocations.parent, ignore_errors=True)
    os._exit(0)  # The pipe closes however the parent ends, and the main thread may be in an endless loop.


def main(invocations: Path, expects_python: bool) -> None:
    jobs, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # WebAssembly code inherits the standard streams, so they must lead nowhere.
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs, lines, invocations), daemon=True).start()

    def emit(data: bytes) -> None:
        with suppress(BrokenPipeError):  # the parent has gone, and the listener needs time to clean up
            replies.write(data)
            replies.flush()

    try:
        if expects_python:
            for name in GUEST_FILES:
                _guest_program(_python_sandbox(invocations.parent, emit), name)
        while True:
            job = json.loads(lines.get())
            ENGINES[job["language"]](job, invocations, emit)
    except Exception as error:
        emit(b"stopped " + json.dumps(str(error)[:200]).encode() + b"\n")
        threading.Event().wait()  # to be ended by the parent, or by its absence


if __name__ == "__main__":
    main(Path(sys.argv[1]), expects_python="--python" in sys.argv)
