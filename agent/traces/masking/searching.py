"""Searches that skip ahead. `re` passes quickly only over text that a pattern's first character rules out."""

import re
from collections.abc import Iterable, Iterator


def places_of(openings: Iterable[str], text: str) -> list[int]:
    """Where any of these begins, in order."""
    places = []
    for opening in openings:
        place = text.find(opening)
        while place >= 0:
            places.append(place)
            place = text.find(opening, place + 1)
    return sorted(places)


def matches_at(places: Iterable[int], pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """What `finditer` gives, if a match can begin only at these places."""
    taken = 0
    for place in places:
        if place >= taken and (match := pattern.match(text, place)):
            taken = match.end()
            yield match
