"""Makes trace text fit to leave the process. Every pattern here runs in linear time."""

import json
import re
from functools import cache
from typing import Any

from .private_data import CARD, EMAIL, PHONE, SECRET, passes_luhn

SHORTEST_BLOB = 200

_SECRET_NAME = (
    r"(?:(?:api|access|secret|private)[_ -]?key|secret|password|passwd|passphrase|authorization"
    r"|(?<!next_)(?<!page_)(?<!page)token)"
)
_SECRET_KEY = re.compile(rf"(?:{_SECRET_NAME}|cookie)$", re.IGNORECASE)
_PHONE_KEY = re.compile(r"(?:phone|mobile)(?:[_ -]?(?:number|no))?$", re.IGNORECASE)
_LABELLED_SECRET = re.compile(
    rf"""({_SECRET_NAME}\\?["']?(?: ?= ?|: ?(?=\\?["'])|(?:: ?| is:? )(?=bearer |basic |[^\s]{{0,40}}[\d_!@#$%]))"""
    r"""\\?["']?(?:bearer |basic )?|\bbearer (?=\S{0,40}\d)|://[^\s:/@]{0,64}:(?=[^\s/@]{1,128}@))"""
    r"""(?!\[[A-Z])(?:[^\s"'\\/@]{1,128}(?=@[\w-]{1,63}[.:/])|[^\s"'\\&,;]{6,})""",
    re.IGNORECASE,
)
_LABELLED_PHONE = re.compile(
    r"""(\b(?:(?:tele)?phone|mobile|cell|tel|call me|text me)(?:[ _]?number)?(?: is| at| on)?["':= ]{1,4})"""
    r"(?!\d{4}-\d\d-\d\d)\d(?:[ -]?\d){6,13}(?![\w-])",
    re.IGNORECASE,
)
_DATA_URL = re.compile(r"data:([\w.+-]{1,30}/[\w.+-]{1,80});base64,([\w+/=-]*)")
_BLOB = re.compile(r"(?<![\w+/-])(?:[\w+/-]{60,}+(?:\r?\n[\w+/-]++)*+)={0,2}", re.ASCII)
# C0 and C1 controls, bidirectional overrides and lone surrogates.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def mask(text: str) -> str:
    text = _DATA_URL.sub(lambda match: f"[{match[1]}, {len(match[2]):,} characters of base64]", text)
    text = _provider_keys().sub("[SECRET]", SECRET.sub("[SECRET]", text))
    text = _BLOB.sub(_summarise_blob, text)
    text = _LABELLED_SECRET.sub(r"\1[SECRET]", text)
    text = CARD.sub(lambda match: "[CARD_NUMBER]" if passes_luhn(match[0]) else match[0], text)
    text = EMAIL.sub("[EMAIL]", text)
    return _LABELLED_PHONE.sub(r"\1[PHONE]", PHONE.sub("[PHONE]", text))


def masked(value: Any) -> Any:
    """A copy of nested JSON with its text masked, and any value whose key says that it is private."""
    if isinstance(value, dict):
        return {mask(str(key)): masked_field(str(key), item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [masked(item) for item in value]
    if isinstance(value, int) and 10**12 < value < 10**19 and mask(str(value)) != str(value):
        return "[CARD_NUMBER]"
    return mask(value) if isinstance(value, str) else value


def masked_field(key: str, value: Any) -> Any:
    if value and isinstance(value, str | int) and value is not True:
        if _SECRET_KEY.search(key):
            return "[SECRET]"
        if _PHONE_KEY.search(key) and re.search(r"\d{3}", str(value)):
            return "[PHONE]"
    return masked(value)


def preview(value: Any, limit: int) -> str:
    """One line of at most `limit` characters. Masking comes first, since a cut could hide a secret from it."""
    safe = masked(value)
    text = safe if isinstance(safe, str) else json.dumps(safe, ensure_ascii=False, default=str)
    line = visible(" ".join(text.split())[: limit + 1])
    return line if len(line) <= limit else line[: max(limit - 1, 0)] + "…"


def visible(text: str) -> str:
    """Control characters are written out as escapes, so that a terminal shows them and does not obey them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def _summarise_blob(match: re.Match[str]) -> str:
    is_blob = len(match[0]) >= SHORTEST_BLOB and match[0] != match[0].lower()
    return f"[{len(match[0]):,} characters of base64]" if is_blob else match[0]


@cache
def _provider_keys() -> re.Pattern[str]:
    """The key formats that LangSmith knows. Its rules for labelled values take quadratic time, and are left out."""
    from langsmith.anonymizer import DEFAULT_SECRET_RULES, SECRET_PLACEHOLDER

    formats = [
        re.compile(rule["pattern"]).pattern for rule in DEFAULT_SECRET_RULES if rule["replace"] == SECRET_PLACEHOLDER
    ]
    return re.compile(rf"(?<![\w-])(?:{'|'.join(pattern for pattern in formats if 'BEGIN' not in pattern)})", re.ASCII)
