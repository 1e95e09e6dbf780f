"""The few stretches of a long text that the slow patterns of `private_data.py` could match in."""

import re

from ..private_data import plainly
from .searching import places_of

type Stretch = tuple[int, int]

SHORTEST_KEY = 15
LOOK_BEHIND = 5
"""How much of what precedes a number the patterns read."""

# With every digit made 0, the pattern begins with a fixed character, which is the quickest to search for.
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_LONG_NUMBER = re.compile(rb"0(?:[ ()./_-]{0,3}0){8,}")
_WORD_MARKS = bytes(ord("x" if chr(code).isalnum() or chr(code) in "_-.:/+=" else " ") for code in range(256))


def long_words(text: str, shortest: int) -> list[Stretch]:
    """Of the characters that keys and base64 are written in."""
    marks = _translated(text, _WORD_MARKS) + b" "
    wanted = b"x" * shortest
    stretches = []
    start = marks.find(wanted)
    while start >= 0:
        end = marks.find(b" ", start)
        stretches.append((start, end))
        start = marks.find(wanted, end)
    return stretches


def possible_secrets(text: str) -> list[Stretch]:
    """A private key has spaces in it, and runs over many lines."""
    return [(0, len(text))] if "-----BEGIN" in text else long_words(text, SHORTEST_KEY)


def possibly_private(text: str) -> str:
    """Only the words that could be part of a card number, a phone number, an e-mail address or a secret."""
    text = text if text.isascii() else plainly(text)
    numbers = _LONG_NUMBER.finditer(_translated(text, _ZEROS))
    stretches = [(max(number.start() - LOOK_BEHIND, 0), number.end()) for number in numbers]
    stretches += [(place, place + 1) for place in places_of("@", text)]
    pieces, done = [], 0
    for start, end in sorted(stretches + possible_secrets(text)):
        if end <= done:
            continue
        space_before, space_after = text.rfind(" ", done, start), text.find(" ", end)
        if space_before > done:
            pieces.append(" |")  # keeps apart what was apart
            done = space_before
        end = space_after if space_after >= 0 else len(text)
        pieces.append(text[done:end])
        done = end
    return "".join(pieces)


def _translated(text: str, table: bytes) -> bytes:
    """One byte for each character, so that a place in one is the same place in the other."""
    return text.encode("ascii", "replace").translate(table)
