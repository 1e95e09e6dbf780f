"""Short, masked text that is safe to show in a terminal."""

import json
import re
from typing import Any

from .values import masked

# C0 and C1 controls, bidirectional overrides and lone surrogates.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def preview(value: Any, limit: int) -> str:
    """One line of at most `limit` characters. Masking comes first, since a cut could hide a secret from it."""
    safe = masked(value)
    text = safe if isinstance(safe, str) else json.dumps(safe, ensure_ascii=False, default=str)
    line = visible(" ".join(text.split())[: limit + 1])
    return line if len(line) <= limit else line[: max(limit - 1, 0)] + "…"


def visible(text: str) -> str:
    """Control characters are written out as escapes, so that a terminal shows them and does not obey them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
