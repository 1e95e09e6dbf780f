"""Reads messages in any framework's form. Generated evaluators carry this code: see `portable.py`."""

import re
from typing import Any

from .values import first

Message = tuple[str, Any]  # who spoke, and the message's fields
ROLES = {
    **dict.fromkeys(["user", "human", "customer", "request"], "user"),
    **dict.fromkeys(["assistant", "ai", "model", "bot", "agent", "response"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function", "function_call", "function_call_output"], "tool"),
}
TEXT_KEYS = ("text", "content", "parts", "blocks", "refusal", "message", "delta", "choices", "kwargs", "value")
PIECE_KEYS = ("answer", "response", "output", "token", "contentBlockDelta")
UNSPOKEN_BLOCK = re.compile("tool|function|reason|think|system-|retry-")


def text_of(value: Any) -> str:
    """The words in a message, content blocks or streamed chunks, without reasoning or tool traffic."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "".join(text_of(part) for part in value)
    if not isinstance(value, dict) or value.get("thought"):
        return ""
    if UNSPOKEN_BLOCK.search(str(first(value, "type", "part_kind", "block_type"))):
        return ""
    for key in TEXT_KEYS:
        text = text_of(value[key]) if key in value else ""
        if text:
            return text
    return ""


def joined_pieces(chunks: Any) -> str:
    """A reply that was streamed as dicts, each with one piece of it."""
    if not isinstance(chunks, list):
        return text_of(chunks)
    return text_of([first(chunk, *PIECE_KEYS) or chunk for chunk in chunks])


def is_pair(value: Any) -> bool:
    """Whether this is a message written as ["user", "Hello"]."""
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and value[0] in ROLES


def speaker_of(value: dict[str, Any]) -> str | None:
    """The role that a message names. A serialised LangChain message has its class at the end of its id."""
    path = value.get("id")
    kind = path[-1] if path and isinstance(path, list) else first(value, "role", "sender", "speaker", "type", "kind")
    if not kind:
        return None
    if "source" in value and str(kind).endswith(("Message", "Event")):
        return speaker_in_a_team(str(kind), value["source"])
    return ROLES.get(str(kind).lower().removesuffix("chunk").removesuffix("message"))


def speaker_in_a_team(kind: str, source: Any) -> str | None:
    """Where several agents talk, as in AutoGen, a message has the name of its source in place of a role."""
    if kind.endswith("Event"):
        return {"ToolCallRequestEvent": "assistant", "ToolCallExecutionEvent": "tool"}.get(kind)
    return "user" if source == "user" else "assistant"


def messages_in(value: Any) -> list[Message]:
    """Every message as (role, fields), whichever framework wrote it."""
    if isinstance(value, dict):
        role = speaker_of(value)
        if role:
            inner = first(value, "kwargs", "data", "message")
            is_wrapped = isinstance(inner, dict) and "content" in inner
            return [(role, inner if is_wrapped else value)]
        inside = [item for item in value.values() if isinstance(item, (dict, list))]
        return [message for item in inside for message in messages_in(item)]
    if not isinstance(value, list):
        return []
    if is_pair(value):
        return [(ROLES[value[0]], {"content": value[1]})]
    return [message for item in value for message in messages_in(item)]


def last_reply(messages: list[Message]) -> str:
    """The assistant's last message, passing over those that only called a tool."""
    next_role = None
    for role, fields in reversed(messages):
        if role == "assistant":
            text = text_of(fields)
            if text or next_role != "tool":
                return text
        next_role = role
    return ""


def last_request(messages: list[Message]) -> str:
    for role, fields in reversed(messages):
        if role == "user" and text_of(fields):
            return text_of(fields)
    return ""


def system_text(messages: list[Message]) -> str:
    return "\n\n".join(text_of(fields) for role, fields in messages if role == "system")


def user_text(messages: list[Message]) -> str:
    return "\n\n".join(text_of(fields) for role, fields in messages if role == "user")


def since(request: str, messages: list[Message]) -> list[Message]:
    """Leaves out a thread's earlier turns."""
    for index in reversed(range(len(messages))):
        role, fields = messages[index]
        if request and role == "user" and text_of(fields) == request:
            return messages[index:]
    return messages
