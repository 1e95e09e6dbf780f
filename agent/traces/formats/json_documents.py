"""JSON documents: the items of an array, or values over several lines that follow one another."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO

from .values import (
    CHUNK,
    DECODER,
    MAX_BYTES,
    NOT_JSON,
    REST_UNREAD,
    TOO_BIG,
    TOO_DEEP,
    Parsed,
    decode,
    is_too_deep,
)

_START = re.compile(
    rb"""\s* (?:
        \[ \s* [\[{\]"]                  # an array of objects, arrays or texts, or an empty one
        | \{ (?:[^\n]*\[)? [ \t\r]* \n   # an object whose first line ends as it, or an array in it, opens
        | \{ [^\n]* [{,] \r?\n [ \t]     # an object that goes on in an indented line
        | \{ [^\n]* (?: \}, \r?\n | \}\{" [^,:}\]] )  # objects that were appended with commas, or with nothing
    )""",
    re.VERBOSE,
)
_NEXT_VALUE = re.compile(r"[^\s,\[\]]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def begins(head: bytes) -> bool:
    return bool(_START.match(head))


def read(stream: IO[bytes], *, rereadable: bool) -> Iterator[Parsed]:
    """Nothing after a broken value can be trusted."""
    offset = stream.tell() if rereadable else 0
    file = io.TextIOWrapper(stream, encoding="utf-8", newline="")
    text, position, line, array = "", 0, 1, 0
    while True:
        found = _NEXT_VALUE.search(text, position)
        start = found.start() if found else len(text)
        line += text.count("\n", position, start)
        array += text.count("[", position, start)
        offset += _bytes_in(text, position, start)
        try:
            value, position = DECODER.raw_decode(text, start)
        except RecursionError:
            yield Parsed(line, fault=TOO_DEEP + REST_UNREAD)
            return
        except ValueError as error:
            # The value may only be cut short by the end of what has been read so far.
            unfinished = text[start:]
            more = file.read(_size_to_read(len(unfinished)))
            if more:
                text, position = unfinished + more, 0
                continue
            if unfinished:
                broken_at = error.pos if isinstance(error, json.JSONDecodeError) else start
                fault = TOO_BIG if len(unfinished) > MAX_BYTES else NOT_JSON
                yield Parsed(line + text.count("\n", start, broken_at), fault=fault + REST_UNREAD)
            return
        length = _bytes_in(text, start, position)
        if is_too_deep(value):
            yield Parsed(line, fault=TOO_DEEP)
        else:
            if _SURROGATE_ESCAPE.search(text, start, position):
                value = decode(text[start:position].encode())  # which mends any that lacks its other half
            yield Parsed(line, value, span=(offset, length) if rereadable else None, array=array)
        line += text.count("\n", start, position)
        offset += length


def _bytes_in(text: str, start: int, end: int) -> int:
    return end - start if text.isascii() else len(text[start:end].encode())


def _size_to_read(held: int) -> int:
    """It grows, so that a long value is parsed only a few times, and is 0 once the value is over the limit."""
    room = max(MAX_BYTES + 1 - held, 0)
    return min(max(CHUNK, 3 * held), room)
