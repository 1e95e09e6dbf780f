"""Tells what kind of value a field holds: a message, content blocks, or a reply that was streamed."""

from typing import Any

from .portable import (
    PIECE_KEYS,
    PRINTED,
    TEXT_KEYS,
    at,
    first,
    is_pair,
    joined_pieces,
    messages_in,
    speaker_of,
    text_of,
)

_BODY_KEYS = frozenset({*TEXT_KEYS, "tool_calls", "call_id"})
_SENTENCE_ENDS = (".", "!", "?", "\u3002", "\uff01", "\uff1f")


def may_open(text: str) -> bool:
    """Whether it begins as JSON or a printed object does."""
    return text.startswith(("{", "[")) or bool(PRINTED.match(text))


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return is_pair(value)
    if not speaker_of(value):
        return False
    _, fields = messages_in(value)[0]
    return _has_body(fields)


def is_message_list(items: list[Any]) -> bool:
    return bool(items) and (is_message(items[0]) or is_message(items[-1]))


def speakers_in(value: Any) -> set[str]:
    return {speaker for speaker, fields in messages_in(value) if _has_body(fields)}


def is_text_blocks(items: list[Any]) -> bool:
    return all(first(item, "type", "text") for item in items) and bool(text_of(items))


def is_blocks(items: list[Any]) -> bool:
    return all(isinstance(item, dict) and "type" in item for item in items)


def is_text_with_extras(items: list[Any]) -> bool:
    """A returned tuple, such as an answer and its sources."""
    return len(items) > 1 and isinstance(items[0], str) and not any(isinstance(item, str) for item in items[1:])


def is_token_stream(value: Any) -> bool:
    """Strings cut from one text. Unlike the items of a list, some are empty or have a space at an end.

    Where a script has no spaces, or the cuts all fell inside words, only the last piece ends a sentence.
    """
    if not isinstance(value, list) or len(value) < 2 or is_pair(value):
        return False
    if not all(isinstance(item, str) for item in value):
        return False
    if any(not item or item != item.strip() for item in value):
        return True
    if any(item[0].isupper() for item in value[1:]):
        return False
    endings = [item.endswith(_SENTENCE_ENDS) for item in value]
    return endings[-1] and not endings[0] and sum(endings) * 2 <= len(endings)


def is_resume(inputs: dict[str, Any]) -> bool:
    """What a paused graph is given to go on with: a person's decision, and no request."""
    command = inputs.get("input") or inputs.get("command") or inputs
    if isinstance(command, str):
        return command.startswith("Command(") and "resume=" in command
    return isinstance(command, dict) and command.get("resume") is not None and _is_command(command)


def _is_command(fields: dict[str, Any]) -> bool:
    """A field named `resume` may also be someone's CV."""
    if fields.keys() & {"goto", "lg_name"}:
        return True
    return len(fields) == 1 and not isinstance(fields["resume"], str)


def is_chunk_stream(value: Any) -> bool:
    """The chunks or deltas of a model's reply, as LangChain, OpenAI and Anthropic stream them."""
    if not isinstance(value, list) or len(value) < 2 or is_pair(value):
        return False
    return any(_is_chunk(item) for item in value) or at(value, 0, "choices", 0, "delta") is not None


def is_piece_stream(value: Any) -> bool:
    """Dicts that each hold one piece of a reply, as opposed to a list of whole results."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return False
    if _is_ollama_stream(value):
        return bool(joined_pieces(value))
    return _is_bedrock_stream(value) or _is_chain_stream(value)


def _has_body(fields: Any) -> bool:
    return not _BODY_KEYS.isdisjoint(fields)


def _is_chunk(item: Any) -> bool:
    kind = str(at(item, "id", -1) or first(item, "object", "type")).lower()
    return "chunk" in kind or "delta" in kind


def _is_ollama_stream(items: list[dict[str, Any]]) -> bool:
    return at(items, 0, "done") is False and at(items, -1, "done") is True


def _is_bedrock_stream(items: list[dict[str, Any]]) -> bool:
    return any(item.keys() == {"contentBlockDelta"} for item in items)


def _is_chain_stream(items: list[dict[str, Any]]) -> bool:
    """A chain streams one field at a time: its other fields whole, and its answer in pieces."""
    pieces = [item[key] for item in items if len(item) == 1 for key in item if key in PIECE_KEYS]
    texts = [piece for piece in pieces if isinstance(piece, str)]
    has_other_fields = len(pieces) < len(items)
    return len(texts) > 1 and (has_other_fields or is_token_stream(texts))
