"""Lets slow work say what it is doing, without knowing which front end is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


def _nobody(_: str) -> None:
    """Listens when no front end does."""


_listener: ContextVar[Callable[[str], None]] = ContextVar("progress", default=_nobody)


def is_watched() -> bool:
    return listener() is not _nobody


def listener() -> Callable[[str], None]:
    return _listener.get()


def report(message: str) -> None:
    listener()(message)


@contextmanager
def listening(receiver: Callable[[str], None]) -> Iterator[None]:
    token = _listener.set(receiver)
    try:
        yield
    finally:
        _listener.reset(token)
