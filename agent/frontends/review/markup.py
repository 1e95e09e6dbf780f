"""A run as the page is given it. The only HTML made from a trace is Markdown's own, from here."""

import json

from markdown_it import MarkdownIt

from ...common.records import Json
from ...discovery.passages import find_quote
from ...traces.masking import visible
from ...traces.reading.roles import Reading
from ...traces.transcript import Passage, transcript_of

LONGEST_MARKDOWN = 30_000
"""Longer text is shown as it is, which takes no time."""

# Links and images stay as they were written: nothing can be fetched or clicked, and no address is hidden.
_RULES = ["blockquote", "code", "fence", "heading", "hr", "list", "table", "backticks", "emphasis", "newline"]
_MARKDOWN = MarkdownIt("zero", {"html": False, "breaks": True}).enable(_RULES)


def passages_for_page(reading: Reading, quote: str) -> list[Json]:
    passages = transcript_of(reading)
    shown = [_for_page(passage) for passage in passages]
    if found := find_quote(quote, passages):
        index, words = found
        shown[index]["quote"] = words
    return shown


def markdown_html(text: str) -> str:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the page's policy forbids
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)  # the number that was written, even if it is out of order
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _for_page(passage: Passage) -> Json:
    text = visible(passage.text)
    shown = passage.model_dump() | {"title": visible(passage.title), "text": text}
    if passage.result is not None:
        shown["result"] = visible(passage.result)
    if passage.part in ("assistant", "system") and len(text) <= LONGEST_MARKDOWN and not _is_json(text):
        shown["html"] = markdown_html(text)
    return shown


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
