"""Display blocks as plain text in pages, for a model or an IDE assistant."""

import re
from collections.abc import Iterable, Sequence
from itertools import batched

from ..errors import BadInput
from .display import Bars, Block, Code, Facts, Table, Text


def plain_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_text, blocks))


def as_data(text: str) -> str:
    """Inside these tags, nothing is an instruction. The text cannot close them."""
    return f"<traces>\n{re.sub('(?i)<(?=/?traces)', '&lt;', text)}\n</traces>"


def pages_of(text: str, page_bytes: int) -> list[str]:
    pages, size = [""], 0
    for line in text.splitlines(keepends=True):
        # A character has at most four bytes, so each piece fits on a page.
        for piece in map("".join, batched(line, page_bytes // 4)):
            length = len(piece.encode(errors="replace"))
            if size + length > page_bytes:
                pages.append("")
                size = 0
            pages[-1] += piece
            size += length
    return pages


def page_numbered[Page](number: int, pages: Sequence[Page]) -> Page:
    if not 1 <= number <= len(pages):
        raise BadInput(f"There are pages 1 to {len(pages)}.")
    return pages[number - 1]


def _text(block: Block) -> str:
    match block:
        case Text():
            return block.text
        case Table():
            lines = [" | ".join(row).replace("\n", ", ") for row in [block.columns, *block.rows]]
        case Facts():
            # Indented, so that a line inside a value cannot pass for another fact.
            lines = ["\n  ".join(f"{name}: {value}".splitlines()) for name, value in block.facts.items()]
        case Bars():
            lines = [f"{name}: {count}" for name, count in block.counts.items()]
        case Code():
            lines = [block.text]
    return "\n".join([block.title, *lines]).strip()
