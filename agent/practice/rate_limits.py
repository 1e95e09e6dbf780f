"""LangSmith's limits on how often one key may call."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from .store import timestamp
from .wire import Request, Response

_HTML_REFUSAL = b"<!doctype html><title>429</title>429 Too Many Requests"


class CallLimit(NamedTuple):
    name: str
    calls: int
    seconds: int
    says_when: bool = True
    """If not, the refusal is a page of HTML with no Retry-After."""


class RateLimits:
    """Calls are counted in fixed windows, so a full window refuses until it ends."""

    def __init__(self, *, gcp_us: bool = False, clock: Callable[[], float] = time.monotonic) -> None:
        self._gcp_us, self._clock = gcp_us, clock
        self._calls: Counter[tuple[CallLimit, float]] = Counter()
        self._lock = threading.Lock()

    def refusal(self, path: str, request: Request) -> Response | None:
        """Counts the call. None if it may go ahead."""
        limit = self._limit_on(path, request)
        window, elapsed = divmod(self._clock(), limit.seconds)
        with self._lock:
            self._calls[limit, window] += 1
            if self._calls[limit, window] <= limit.calls:
                return None
        if not limit.says_when:
            return Response(429, _HTML_REFUSAL, {"Content-Type": "text/html"})
        return Response(
            429, {"detail": "Rate limit exceeded"}, {"Retry-After": str(math.ceil(limit.seconds - elapsed))}
        )

    def _limit_on(self, path: str, request: Request) -> CallLimit:
        match request.method, path:
            case "POST", "/v2/runs/query":
                return CallLimit("run queries", 300, 10)
            case "POST", "/v1/runs/query" if _is_within_a_week(request):
                return CallLimit("v1 run queries", 10, 10)
            case "POST", "/v1/runs/query":
                return CallLimit("long v1 run queries", 3, 10)
            case "POST", "/v1/runs/stats" if self._gcp_us:
                return CallLimit("statistics", 1, 10, says_when=False)
            case "POST", "/v1/runs/stats":
                return CallLimit("statistics", 10, 10)
            case "POST", "/v1/feedback":
                return CallLimit("new feedback", 5000, 60)
        return CallLimit("other calls", 2000, 60)


def _is_within_a_week(request: Request) -> bool:
    start = request.body.get("start_time") if isinstance(request.body, dict) else None
    return str(start or "") >= timestamp(datetime.now(UTC) - timedelta(days=7))
