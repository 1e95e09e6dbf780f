"""Puts new words where a place holds its text, keeping the form: the reverse of the readers in `portable.py`."""

import json
from typing import Any

from ..records import Run
from .places import OPEN, Place, Steps
from .portable import PIECE_KEYS, TEXT_KEYS, at, is_pair, joined_pieces, messages_in, opened, text_of


def reworded(run: Run, place: Place, text: str) -> Run:
    """A copy of the run. The place must hold some text already."""
    value = place.value(run)
    if place.reader == "last_reply":
        new = _with_last_reply(value, text)
    elif place.reader == "joined_pieces":
        new = _with_one_piece(value, text)
    elif place.reader == "text_of":
        new = _with_text(value, text)
    else:
        new = text
    return with_value(run, place, new)


def with_value(run: Run, place: Place, new: Any) -> Run:
    """Copies only what lies along the path, which the run must have."""
    copy: Run = _replaced(run, place.steps, new)
    return copy


def _replaced(value: Any, steps: Steps, new: Any) -> Any:
    if not steps:
        return new
    step, rest = steps[0], steps[1:]
    if step is OPEN:
        inner = _replaced(opened(value), rest, new)
        return json.dumps(inner, ensure_ascii=False) if isinstance(value, str) else inner
    copy = value.copy()
    copy[step] = _replaced(at(value, step), rest, new)
    return copy


def _with_last_reply(messages: Any, text: str) -> Any:
    replies = [fields for role, fields in messages_in(messages) if role == "assistant" and text_of(fields)]
    return _swapped(messages, replies[-1], _with_text(replies[-1], text))


def _with_one_piece(chunks: Any, text: str) -> Any:
    """The first piece of the stream gets the whole text, and the later ones are dropped."""
    if not isinstance(chunks, list):
        return _with_text(chunks, text)
    kept = []
    is_written = False
    for chunk in chunks:
        if not joined_pieces([chunk]):
            kept.append(chunk)
        elif not is_written:
            kept.append(_piece_with_text(chunk, text))
            is_written = True
    return kept


def _piece_with_text(chunk: Any, text: str) -> Any:
    for key in PIECE_KEYS:
        if at(chunk, key):
            return chunk | {key: _with_text(chunk[key], text)}
    return _with_text(chunk, text)


def _with_text(value: Any, text: str) -> Any:
    """The first piece of text becomes all of it, and the other pieces become empty."""
    if isinstance(value, dict):
        return value | {key: _with_text(value[key], text) for key in TEXT_KEYS if text_of(value.get(key))}
    if not isinstance(value, list):
        return text
    parts = []
    for part in value:
        if text_of(part):
            parts.append(_with_text(part, text))
            text = ""
        else:
            parts.append(part)
    return parts


def _swapped(value: Any, old: dict[str, Any], new: dict[str, Any]) -> Any:
    """Finds the old message's fields by identity, at any depth."""
    if value is old:
        return new
    if isinstance(value, dict):
        swapped = {key: _swapped(item, old, new) for key, item in value.items()}
        if "text" in value and swapped.get("message") != value.get("message"):
            swapped["text"] = text_of(new)  # a LangChain generation has its words twice
        return swapped
    if is_pair(value) and value[1] is old.get("content"):
        return [value[0], new["content"]]
    if isinstance(value, list):
        return [_swapped(item, old, new) for item in value]
    return value
