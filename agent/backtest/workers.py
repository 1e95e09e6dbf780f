"""Starts, feeds, times and ends the sandbox's processes.

It lies outside `sandbox/` so that one can be started before anything slow is imported.
"""

import atexit
import json
import marshal
import os
import select
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import batched
from pathlib import Path

from ..errors import InfrastructureError

START_SECONDS = 120
WORKERS = 2
LARGE_EXPORT_BYTES = 4 * 2**20
"""Enough to keep every worker busy."""
LENGTH_BYTES = 4
MARSHAL_VERSION = 4
"""Every Python reads it. It writes a key that many messages share only once."""
BLOCK_BYTES = 2**18
"""The sandbox holds about this much of a job at once."""
POOLED_INTERPRETERS = 8
"""A worker runs one at a time. Setting aside room for the engine's default number is half of its start-up."""

_PROGRAM = Path(__file__).with_name("sandbox") / "worker.py"


class Stopped(Exception):
    """The worker ended in the middle of a job."""


class Worker:
    def __init__(self, *options: str) -> None:
        self._invocations = Path(tempfile.mkdtemp(dir=_runtime_folder()), "invocations")
        self._process = subprocess.Popen(
            [sys.executable, "-P", _PROGRAM, self._invocations, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"TMPDIR": str(_runtime_folder()), "ERYX_POOL_INSTANCES": str(POOLED_INTERPRETERS)},
            start_new_session=True,  # Ctrl-C is for the parent
        )
        assert self._process.stdin and self._process.stdout
        self._jobs, self._replies = self._process.stdin, self._process.stdout
        self._lines: deque[bytes] = deque()
        self._partial = b""

    @staticmethod
    def take() -> "Worker":
        """An idle worker, or else a new one."""
        while True:
            try:
                worker = _idle.pop()  # with no check first, since another thread may take the last one
            except IndexError:
                return Worker()
            if worker._is_usable():
                return worker
            worker.close()

    def _is_usable(self) -> bool:
        """A long-lived server may have had its temporary files cleared."""
        return self._process.poll() is None and self._invocations.parent.exists()

    def release(self) -> None:
        for file in self._invocations.parent.iterdir():
            file.unlink()
        if len(_idle) < WORKERS:
            _idle.append(self)
        else:
            self.close()

    def start(self, job: Mapping[str, object], invocations: Sequence[bytes]) -> None:
        try:
            with self._invocations.open("wb") as file:
                for block in _in_blocks(invocations):
                    file.writelines([len(block).to_bytes(LENGTH_BYTES), block])
            self._jobs.write(json.dumps(job).encode() + b"\n")
            self._jobs.flush()
            self.line(START_SECONDS)
        except (Stopped, OSError) as error:
            raise InfrastructureError(
                f"The sandbox did not start: {error}. Check for free memory, and for space in {_runtime_folder()}."
            ) from None

    def line(self, seconds: float) -> bytes:
        while not self._lines:
            if not select.select([self._replies], [], [], seconds)[0]:
                raise TimeoutError(f"no reply in {seconds:g} seconds")
            if not (data := os.read(self._replies.fileno(), 2**16)):
                raise Stopped("its process ended")
            *whole, self._partial = (self._partial + data).split(b"\n")
            self._lines.extend(whole)
        line = self._lines.popleft()
        if line.startswith(b"stopped "):
            raise Stopped(json.loads(line.removeprefix(b"stopped ")))
        return line

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._invocations.parent, ignore_errors=True)
        self._replies.close()
        with suppress(BrokenPipeError):
            self._jobs.close()


def _in_blocks(invocations: Sequence[bytes]) -> Iterator[bytes]:
    per_block = max(BLOCK_BYTES * len(invocations) // sum(map(len, invocations)), 1)
    for block in batched(invocations, per_block):
        yield marshal.dumps(block, MARSHAL_VERSION)


_idle: list[Worker] = []


def start_early(file: Path, traces: Path | None = None) -> None:
    """Has workers get ready for this evaluator file, on another core, while the runs are read."""
    suffix = file.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return
    with suppress(InfrastructureError, OSError):  # it is reported if a worker turns out to be needed
        is_large = traces and traces.is_file() and traces.stat().st_size > LARGE_EXPORT_BYTES
        while len(_idle) < (WORKERS if is_large else 1):
            _idle.append(Worker() if suffix in (".js", ".ts") else Worker("--python"))


@atexit.register
def close_idle_workers() -> None:
    while _idle:
        _idle.pop().close()


def _runtime_folder() -> Path:
    """Where the WebAssembly runtime unpacks itself, once, and where each worker has a folder while it lives."""
    folder = Path(tempfile.gettempdir(), f"evalsmith-sandbox-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise InfrastructureError(f"Others can write to {folder}. Remove it, or set TMPDIR to a folder of your own.")
    return folder
