"""Undoes escapes and unusual characters, so that a pattern needs to know only one spelling."""

import html
import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache

_ESCAPE = re.compile(
    r"""\\\\{0,7}(?:u[0-9a-fA-F]{4}|[ntr"/])          # JSON, which may be inside JSON
      | %(?:25)?(?:2[0289BCbc]|3[ADad]|40|0[ADad])    # the punctuation of a URL's query
      | &(?:\#[0-9]{2,5}|\#x[0-9a-fA-F]{2,4}|commat|period|nbsp|quot);""",
    re.VERBOSE,
)
_JSON_LETTERS = {"n": "\n", "t": "\t", "r": "\r"}
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_ESCAPE_OR_INVISIBLE = re.compile(f"{_ESCAPE.pattern}|{'|'.join(_INVISIBLE)}", re.VERBOSE)
# Outside ASCII, and no letter unless it is a full-width one.
_UNUSUAL = re.compile(r"[^\x00-\x7f](?<![^\W\d\uff00-\uffef])")


class PlainSpelling:
    """A text with ASCII digits, spaces and dashes and no escapes, and the way back to places in the original."""

    def __init__(self, original: str) -> None:
        self._places = [0]
        self._shifts = [0]
        is_plain = original.isascii() and not any(map(original.__contains__, "\\%&"))
        text = original if is_plain else _ESCAPE_OR_INVISIBLE.sub(self._decode, original)
        self.text = text if text.isascii() else _UNUSUAL.sub(lambda match: _plain_character(match[0]), text)

    def original_place(self, place: int) -> int:
        return place + self._shifts[bisect_right(self._places, place) - 1]

    def _decode(self, match: re.Match[str]) -> str:
        character = _unescaped(match[0])
        shift = self._shifts[-1] + len(match[0]) - len(character)
        self._places.append(match.end() - shift)
        self._shifts.append(shift)
        return character


def _unescaped(escape: str) -> str:
    if escape.startswith("%"):
        return chr(int(escape[-2:], 16))
    if escape.startswith("&"):
        return html.unescape(escape)
    body = escape.lstrip("\\")
    character = chr(int(body[1:], 16)) if body.startswith("u") else _JSON_LETTERS.get(body, body)
    return "" if character in _INVISIBLE else character


@lru_cache(maxsize=8192)
def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Pd" or character == "\N{MINUS SIGN}":
        return "-"
    if category == "Zs":
        return " "
    if unicodedata.east_asian_width(character) == "F":
        return unicodedata.normalize("NFKC", character)[0]
    return character
