"""Searches that skip ahead. `re` passes quickly only over text that a pattern's first character rules out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from ...common.patterns import deferred

_LATIN = re.compile("[a-z]")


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


class Vocabulary:
    """Many words, of which a text seldom holds any. Those that share one of the stems are ruled out together."""

    def __init__(self, words: Iterable[str], stems: Sequence[str]) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        others = []
        for word in words:
            if _LATIN.search(word):
                self._by_stem[next((stem for stem in stems if stem in word), word)].append(word)
            else:
                others.append(word)
        self._in_other_scripts = deferred("|".join(map(re.escape, sorted(others, reverse=True))))

    def words_in(self, text: str) -> Iterator[tuple[str, int]]:
        """Each with its place, in no order."""
        for stem in filter(text.__contains__, self._by_stem):
            for place, word in product(places_of([stem], text), self._by_stem[stem]):
                start = place - word.index(stem)
                if start >= 0 and text.startswith(word, start):
                    yield word, start
        if not text.isascii():
            yield from ((match[0], match.start()) for match in self._in_other_scripts.finditer(text))
