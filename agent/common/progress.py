"""Lets slow work say what it is doing, without knowing which front end is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None]] = ContextVar("progress", default=lambda _: None)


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
