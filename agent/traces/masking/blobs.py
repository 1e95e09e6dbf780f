"""Images and other base64, of which only the size is worth showing."""

import re

from .stretches import long_words

SHORTEST_BLOB = 200
SHORTEST_LINE = 60

_DATA_URL = re.compile(r"data:([\w.+-]{1,30}/[\w.+-]{1,80});base64,([\w+/=-]*)")
_BLOB = re.compile(rf"(?<![\w+/-])(?:[\w+/-]{{{SHORTEST_LINE},}}+(?:\r?\n[\w+/-]++)*+)={{0,2}}", re.ASCII)


def without_data_urls(text: str) -> str:
    return _DATA_URL.sub(lambda match: f"[{match[1]}, {len(match[2]):,} characters of base64]", text)


def without_blobs(text: str) -> str:
    if len(text) < SHORTEST_BLOB or not long_words(text, SHORTEST_LINE):
        return text
    return _BLOB.sub(_summarise_blob, text)


def _summarise_blob(match: re.Match[str]) -> str:
    is_blob = len(match[0]) >= SHORTEST_BLOB and match[0] != match[0].lower()
    return f"[{len(match[0]):,} characters of base64]" if is_blob else match[0]
