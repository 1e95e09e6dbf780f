"""Builds the regular expression for a whole reply out of parts that can be read one by one."""

import re


def either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def maybe(*patterns: str) -> str:
    """One of these, or nothing."""
    return either(*patterns) + "?"


def phrase(*parts: str) -> re.Pattern[str]:
    """The parts in order, in any case, perhaps asked politely and perhaps with a mark at the end."""
    polite = maybe("can you ", "could you ", "please ")
    return re.compile(f"{polite}(?:{''.join(parts)})[.!?]*", re.IGNORECASE)
