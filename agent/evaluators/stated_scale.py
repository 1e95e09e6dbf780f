"""Finds the scale that a rubric states in words, for a judge that declares no range."""

import re

_NUMBER_WORDS = {"zero": 0, "one": 1, "seven": 7, "ten": 10, "hundred": 100}
_NUMBER = rf"(?<![\w.])(?:-?\d+(?:\.\d+)?|{'|'.join(_NUMBER_WORDS)})\b"
_GLOSS = r"(?:\([^()]*\)\s*)?"
_UP_TO = r"(?:to|and|through|-|\N{EN DASH}|\.\.)"
_ENDS_OF_A_SCALE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"({_NUMBER})\s*{_GLOSS}{_UP_TO}\s*\+?(\d+(?:\.\d+)?|{_NUMBER})",  # 0 (useless) to 10
        rf"\b(?:out of|scale of|score|give|rate it)\s+({_NUMBER})",  # out of 10
        rf"({_NUMBER})(?:\s*[=:]|-point|\s+(?:means|is|if|for|when)\b)",  # 10 means flawless
    )
]


def ends_stated_in(rubric: str) -> list[float]:
    """A number that is no end of a scale only widens it, so no reply on the true scale is lost by it."""
    written = [
        end.lower() for pattern in _ENDS_OF_A_SCALE for found in pattern.finditer(rubric) for end in found.groups()
    ]
    if "percent" in rubric.lower():
        written.append("100")
    return [float(_NUMBER_WORDS.get(end, end)) for end in written]
