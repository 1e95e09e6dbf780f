"""A JSON document in pieces, so that a very long list in it is never in memory whole."""

import json
from collections.abc import Iterator
from itertools import batched
from typing import Any

ITEMS_AT_ONCE = 1000


def json_pieces(document: Any) -> Iterator[str]:
    """The text that `json.dumps` gives, and a newline. A field of the document may be an iterator, for a list."""
    if not isinstance(document, dict) or not any(isinstance(value, Iterator) for value in document.values()):
        yield json.dumps(document) + "\n"
        return
    opening = "{"
    for name, value in document.items():
        yield f"{opening}{json.dumps(name)}: "
        yield from _list_pieces(value) if isinstance(value, Iterator) else [json.dumps(value)]
        opening = ", "
    yield "}\n"


def _list_pieces(items: Iterator[Any]) -> Iterator[str]:
    yield "["
    separator = ""
    for batch in batched(items, ITEMS_AT_ONCE):
        yield separator + json.dumps(batch)[1:-1]
        separator = ", "
    yield "]"
