"""What every format yields, and the limits and decoding that they share."""

import gc
import json
from typing import Any, NamedTuple

import msgspec

CHUNK = 1 << 20
MAX_BYTES = 100_000_000
MAX_DEPTH = 240
TOO_BIG = f"over the limit of {MAX_BYTES // 1_000_000} MB for one JSON value"
TOO_DEEP = f"nested beyond the limit of {MAX_DEPTH} levels"
NOT_JSON = "not valid JSON"
REST_UNREAD = "; the rest of the file was not read"

DECODER = json.JSONDecoder(parse_constant=lambda _: None)
"""Reads NaN and Infinity as null."""


class Parsed(NamedTuple):
    line: int
    value: Any = None
    fault: str | None = None
    span: tuple[int, int] | None = None
    """Offset and length, where the value can be read again from the file."""
    array: int = 0
    """How many arrays were opened before it, which tells one list of messages from the next."""
    is_row: bool = False
    """Of a table, in which numbers and nulls are text."""


def decode(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)  # orjson would round an integer of over 64 bits
    except msgspec.DecodeError:
        # msgspec refuses NaN, Infinity and lone surrogates, all of which Python's json writes.
        return without_lone_surrogates(DECODER.decode(line.decode()))


def is_too_deep(value: Any) -> bool:
    """Of plain JSON. `get_referents` opens all the dicts and lists of a level at once, far faster than a loop."""
    level = [value]
    for _ in range(MAX_DEPTH):
        level = gc.get_referents(*level)
        if not level:
            return False
    return any(isinstance(item, dict | list) for item in level)


def without_lone_surrogates(value: Any) -> Any:
    """Half of a cut emoji cannot be printed or sent, so it becomes the replacement character."""
    text = json.dumps(value, ensure_ascii=False)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
