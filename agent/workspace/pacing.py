"""Keeps requests within LangSmith's rate limits. One refusal there blocks the key until its minute ends."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from ..common import progress
from ..common.together import AT_ONCE

# A little under the limits of 300 and 2,000, since others may use the key too.
RUN_QUERIES_IN_TEN_SECONDS = 280
OTHER_CALLS_A_MINUTE = 1900


class Pacer:
    """Shared by all the threads that use one client."""

    def __init__(self) -> None:
        self._in_flight = threading.Semaphore(AT_ONCE)
        self._run_queries = _Window(RUN_QUERIES_IN_TEN_SECONDS, 10)
        self._other_calls = _Window(OTHER_CALLS_A_MINUTE, 60)

    @contextmanager
    def turn_of(self, path: str) -> Iterator[None]:
        window = self._run_queries if path.endswith("/v2/runs/query") else self._other_calls
        if wait := window.reserve():
            progress.report("Keeping within LangSmith's rate limit")
            time.sleep(wait)
        with self._in_flight:
            yield


class _Window:
    def __init__(self, calls: int, seconds: float) -> None:
        self._starts: deque[float] = deque(maxlen=calls)
        self._seconds = seconds
        self._lock = threading.Lock()

    def reserve(self) -> float:
        """Books a call. Gives the seconds until it may start."""
        with self._lock:
            now = time.monotonic()
            is_full = len(self._starts) == self._starts.maxlen
            start = max(now, self._starts[0] + self._seconds) if is_full else now
            self._starts.append(start)
            return start - now
