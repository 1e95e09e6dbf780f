"""A disposable process: jobs come in on standard input, and one line per call goes out on standard output.

A job's invocations are in a file, each after its length, which WebAssembly reads far faster than text sent to it.
It is run by path and imports nothing of evalsmith, so that it starts quickly.
"""

import json
import os
import queue
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

MEMORY_BYTES = 256 * 2**20
SCRATCH_BYTES = 2**20
BATCH_SECONDS = 0.02
LENGTH_BYTES = 4
EVALUATORS_KEPT = 16

type Emit = Callable[[bytes], None]


_compiled_evaluators: dict[tuple[str, bool], str] = {}
"""By source, and whether it is watched. What the sandbox compiled is only ever handed back to it, never read here."""


def run_python(job: dict[str, Any], invocations: Path, emit: Emit) -> None:
    sandbox = _python_sandbox(invocations.parent, emit)
    files = ["guest.py", "watch.py"] if job["watch"] else ["guest.py"]
    guest = "".join(_guest_program(sandbox, name) for name in files)
    watcher = "Watcher" if job["watch"] else "Unwatched"
    evaluator = job["source"], job["watch"]
    arguments = f"{job['source']!r}, {_compiled_evaluators.get(evaluator)!r}, '/job/{invocations.name}'"
    emit(b"ready\n")
    compiled = sandbox.execute(f"{guest}result = serve({arguments}, {watcher}, {job['in_batches']})").result
    if isinstance(compiled, str):
        if len(_compiled_evaluators) >= EVALUATORS_KEPT:
            _compiled_evaluators.clear()
        _compiled_evaluators[evaluator] = compiled


def run_javascript(job: dict[str, Any], invocations: Path, emit: Emit) -> None:
    import quickjs

    context = quickjs.Context()
    context.set_memory_limit(MEMORY_BYTES)
    call = context.eval(_text("guest.js"))(job["source"], job["watch"])
    emit(b"ready\n")
    batch, sent_at = [], time.monotonic()
    for invocation in _invocations(invocations):
        batch.append(call(invocation.decode()).encode() + b"\n")
        if not job["in_batches"] or time.monotonic() - sent_at > BATCH_SECONDS:
            emit(b"".join(batch))
            batch, sent_at = [], time.monotonic()
    emit(b"".join(batch))


ENGINES = {"python": run_python, "javascript": run_javascript}


def _invocations(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while length := file.read(LENGTH_BYTES):
            yield file.read(int.from_bytes(length))


@cache
def _guest_program(sandbox: Any, name: str) -> str:
    """A line that runs this file. It is compiled once, in an interpreter that no evaluator has run in."""
    compiling = f"import marshal; result = marshal.dumps(compile({_text(name)!r}, {name!r}, 'exec')).hex()"
    return f"import marshal; exec(marshal.loads(bytes.fromhex({sandbox.execute(compiling).result!r})))\n"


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
            _guest_program(_python_sandbox(invocations.parent, emit), "guest.py")
        while True:
            job = json.loads(lines.get())
            ENGINES[job["language"]](job, invocations, emit)
    except Exception as error:
        emit(b"stopped " + json.dumps(str(error)[:200]).encode() + b"\n")
        threading.Event().wait()  # to be ended by the parent, or by its absence


if __name__ == "__main__":
    main(Path(sys.argv[1]), expects_python="--python" in sys.argv)
