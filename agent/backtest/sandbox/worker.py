"""A disposable process: jobs come in on standard input, and one line per call goes out on standard output.

A job's invocations are in a file, one to a line, which WebAssembly reads six times as fast as text sent to it.
It is run by path and imports nothing of evalsmith, so that it starts quickly.
"""

import json
import os
import queue
import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

MEMORY_BYTES = 256 * 2**20
SCRATCH_BYTES = 2**20

type Emit = Callable[[bytes], None]


def run_python(job: dict[str, Any], invocations: Path, emit: Emit) -> None:
    files = ["guest.py", "watch.py"] if job["watch"] else ["guest.py"]
    program = "\n".join(map(_text, files))
    watcher = "Watcher" if job["watch"] else "Unwatched"
    sandbox = _python_sandbox(invocations.parent, emit)
    emit(b"ready\n")
    sandbox.execute(f"{program}\nserve({job['source']!r}, '/job/{invocations.name}', {watcher})")


def run_javascript(job: dict[str, Any], invocations: Path, emit: Emit) -> None:
    import quickjs

    context = quickjs.Context()
    context.set_memory_limit(MEMORY_BYTES)
    call = context.eval(_text("guest.js"))(job["source"], job["watch"])
    emit(b"ready\n")
    for line in invocations.read_text().splitlines():
        emit(call(line).encode() + b"\n")


ENGINES = {"python": run_python, "javascript": run_javascript}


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


def main(invocations: Path) -> None:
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
        while True:
            job = json.loads(lines.get())
            ENGINES[job["language"]](job, invocations, emit)
    except Exception as error:
        emit(b"stopped " + json.dumps(str(error)[:200]).encode() + b"\n")
        threading.Event().wait()  # to be ended by the parent, or by its absence


if __name__ == "__main__":
    main(Path(sys.argv[1]))
