"""Lets a command that plans for many evaluators list the workspace once, and not once for each of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

_remembered: ContextVar[dict[str, Any] | None] = ContextVar("workspace_snapshot", default=None)


@contextmanager
def one_snapshot() -> Iterator[None]:
    """Only for planning. A write checks again what it relies on, and so must be made outside this."""
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


def is_in_snapshot() -> bool:
    return _remembered.get() is not None


def once_a_snapshot[**P, R](read: Callable[P, R]) -> Callable[P, R]:
    """Within a snapshot, callers share the result, so none may change it."""

    @wraps(read)
    def reading(*positional: P.args, **named: P.kwargs) -> R:
        remembered = _remembered.get()
        if remembered is None:
            return read(*positional, **named)
        key = repr((read, positional, named))
        if key not in remembered:
            remembered[key] = read(*positional, **named)
        result: R = remembered[key]
        return result

    return reading
