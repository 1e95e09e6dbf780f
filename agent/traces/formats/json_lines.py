"""JSON Lines: one value a line. A broken line costs only itself."""

from collections.abc import Iterator
from typing import IO

from .values import CHUNK, MAX_BYTES, MAX_DEPTH, NOT_JSON, TOO_BIG, TOO_DEEP, Parsed, decode, is_too_deep


def read(stream: IO[bytes], *, rereadable: bool) -> Iterator[Parsed]:
    number = 0
    offset = stream.tell() if rereadable else 0
    while line := stream.readline(MAX_BYTES + 1):
        number += 1
        span = (offset, len(line)) if rereadable else None
        offset += len(line)
        if len(line) > MAX_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(CHUNK)
                offset += len(line)
            yield Parsed(number, fault=TOO_BIG)
        elif not line.isspace():
            yield _parse(line, number, span)


def _parse(line: bytes, number: int, span: tuple[int, int] | None) -> Parsed:
    try:
        value = decode(line)
    except RecursionError:
        return Parsed(number, fault=TOO_DEEP)
    except UnicodeError:
        return Parsed(number, fault="not UTF-8 text")
    except ValueError:
        return Parsed(number, fault=NOT_JSON)
    if _opening_brackets(line) > MAX_DEPTH and is_too_deep(value):
        return Parsed(number, fault=TOO_DEEP)
    return Parsed(number, value, None, span)


def _opening_brackets(line: bytes) -> int:
    """Removing them counts them several times as fast as `bytes.count` does."""
    return len(line) - len(line.replace(b"{", b"").replace(b"[", b""))
