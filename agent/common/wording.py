"""Comparing texts by the phrases that they share."""

import re


def phrases_in(text: str, length: int) -> set[tuple[str, ...]]:
    """Every run of so many words, in lower case."""
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[start:] for start in range(length)), strict=False))
