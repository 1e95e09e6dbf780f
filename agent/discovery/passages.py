"""A run as its reader is given it, and finding a quotation in it."""

import re
from collections.abc import Iterator, Sequence

from ..common.display import Facts
from ..common.plain_text import pages_of, plain_text
from ..traces.abridging import abridged
from ..traces.masking import visible
from ..traces.transcript import Passage, numbered

PART_BYTES = 48_000
RECAP_CHARACTERS = 12_000
FEWEST_QUOTED_CHARACTERS = 10
MOST_QUOTED_WORDS = 80


def parts_of(passages: Sequence[Passage]) -> list[str]:
    """A long run is read in parts, each after the first with a shortened copy of the whole."""
    pages = pages_of(_text(numbered(passages)), PART_BYTES)
    if len(pages) == 1:
        return pages
    outline = _text(abridged(passages, RECAP_CHARACTERS))
    return [
        f"The whole run, shortened:\n{outline}\n\nPart {number} of {len(pages)}, in full. Judge this part:\n{page}"
        for number, page in enumerate(pages, start=1)
    ]


def find_quote(quote: str, passages: Sequence[Passage]) -> tuple[int, str] | None:
    """The passage that holds these words, and the words as it has them. Spacing and punctuation may differ."""
    words = re.findall(r"\w+", quote)[:MOST_QUOTED_WORDS]
    if not words:
        return None
    pattern = re.compile(r"\W+".join(map(re.escape, words)), re.IGNORECASE)
    for index, body in _quotable(passages):
        found = pattern.search(body)
        # A word or two can be found anywhere, unless they are all that was said.
        if found and (len(found[0]) >= FEWEST_QUOTED_CHARACTERS or len(re.findall(r"\w+", body)) == len(words)):
            return index, found[0]
    return None


def _quotable(passages: Sequence[Passage]) -> Iterator[tuple[int, str]]:
    """The latest first, where the application's own words are. Its instructions are no evidence of what it did."""
    for index in reversed(range(len(passages))):
        if passages[index].part != "system":
            yield index, passages[index].body


def _text(lines: dict[str, str]) -> str:
    return visible(plain_text([Facts(title="", facts=lines)]))
