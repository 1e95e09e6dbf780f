"""The messages of a chat log, and the turns that they make."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...common.records import Json
from ..reading.messages import ROLES
from ..reading.portable import is_pair, messages_in, speaker_of, text_of
from .columns import CONTENT_KEYS, SPEAKER_KEYS

_LOG_ROLES = {
    **ROLES,
    **dict.fromkeys(["client", "visitor", "prompter"], "user"),
    **dict.fromkeys(["gpt", "chatgpt", "chatbot", "support"], "assistant"),
    "observation": "tool",
}
_FRAMEWORK_KEYS = ("tool_calls", "call_id", "kwargs")
_MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id", "status", "finish_reason")


class LoggedTurn(NamedTuple):
    asked: list[Json]
    answered: list[Json]
    unanswered: tuple[Json, ...] = ()
    """What the user said after it, to which the log has no reply."""


def role_of(value: Any) -> str | None:
    """None for what is no message."""
    if not isinstance(value, dict):
        return None
    is_wrapped = isinstance(value.get("data"), dict) and "content" in value["data"]
    if not is_wrapped and not any(key in value for key in (*CONTENT_KEYS, *_FRAMEWORK_KEYS)):
        return None
    named = (value[key].strip().lower() for key in SPEAKER_KEYS if isinstance(value.get(key), str))
    return next((_LOG_ROLES[name] for name in named if name in _LOG_ROLES), None) or speaker_of(value)


def is_conversation(value: Any) -> bool:
    """Some items, such as a model's reasoning, have no speaker."""
    if not isinstance(value, list) or not all(isinstance(item, dict) or is_pair(item) for item in value):
        return False
    return any(role_of(in_known_form(item)) == "user" for item in value)


def turns_of(messages: Iterable[Json]) -> Iterator[LoggedTurn]:
    """Each turn holds its own messages. Last words that got no reply make none: they may be only thanks."""
    finished: LoggedTurn | None = None
    turn, has_request = LoggedTurn([], []), False
    for message in messages:
        # Anthropic's tool results come from the user too, but hold no words.
        is_request = role_of(message) == "user" and (not turn.answered or bool(_words_in(message)))
        if is_request and turn.answered:
            if finished:
                yield finished
            finished, turn = turn, LoggedTurn([], [])
            while role_of(finished.answered[-1]) == "system":  # new instructions are for the turn that follows
                turn.asked.insert(0, finished.answered.pop())
        has_request = has_request or is_request
        is_reply = has_request and not is_request and (bool(turn.answered) or role_of(message) != "system")
        (turn.answered if is_reply else turn.asked).append(message)
    if finished and not turn.answered:
        yield finished._replace(unanswered=tuple(turn.asked))
    elif has_request:
        if finished:
            yield finished
        yield turn


def in_known_form(message: Json | list[Any], *, is_row: bool = False) -> Json:
    """A framework's message stays as it is. A log's own becomes OpenAI's, which LangSmith can assemble."""
    if isinstance(message, list):
        return {"role": ROLES[message[0]], "content": message[1]}
    if role_of(message.get("message")):
        return in_known_form(message["message"])
    role = role_of(message)
    has_known_fields = any(key in message for key in ("content", "data", *_FRAMEWORK_KEYS))
    has_known_speaker = message.get("role") == role or (speaker_of(message) and "role" not in message)
    names_it_otherwise = "sender" in message or "speaker" in message
    if not role or (has_known_fields and has_known_speaker and not names_it_otherwise and not is_row):
        return message
    kept = {key: message[key] for key in _MESSAGE_KEYS if message.get(key)}
    return kept | {"role": role, "content": _content_of(message)}


def _content_of(message: Json) -> Any:
    key = next((key for key in CONTENT_KEYS if message.get(key)), "content")
    return text_of(message[key]) if key == "parts" else message.get(key) or ""


def _words_in(message: Json) -> str:
    return text_of(_content_of(message)) or "".join(text_of(fields) for _, fields in messages_in(message))
