"""The messages of a chat log, and the turns that they make."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...common.records import Json
from ..reading.messages import ROLES
from ..reading.portable import as_text, is_pair, messages_in, speaker_of, text_of, tool_traffic
from .columns import CONTENT_KEYS
from .log_notes import LogNotes
from .speakers import (
    ASIDES_LEFT_OUT,
    FRAMEWORK_KEYS,
    is_aside,
    note_if_staff,
    role_of,
    role_of_strangers,
    speaker_named_in,
    with_a_role,
)

MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id", "status", "finish_reason")
DETAILS = "details of its record"
"""The key under which a message carries its record's other fields, until its turn becomes a run."""


class LoggedTurn(NamedTuple):
    asked: list[Json]
    answered: list[Json]
    unanswered: tuple[Json, ...] = ()
    """What the user said after it, to which the log has no reply."""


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


def with_one_request(asked: list[Json]) -> list[Json]:
    """The request is all that the user said since the assistant last spoke."""
    start = max((place + 1 for place, message in enumerate(asked) if role_of(message) == "assistant"), default=0)
    return asked[:start] + _joined(asked[start:], "user")


def with_one_reply(answered: list[Json]) -> list[Json]:
    """The reply is all that the assistant said. Where it said nothing, the reply is empty and the turn still counts."""
    return _joined(answered, "assistant") or as_messages("assistant", "")


def listed_messages(items: list[Any], notes: LogNotes) -> list[Json]:
    """Of a conversation that is one list, in which a user speaks."""
    messages = []
    for item in items:
        if isinstance(item, dict):
            if is_aside(item):
                notes.count(ASIDES_LEFT_OUT, "message")
                continue
            speaker = speaker_named_in(item)
            note_if_staff(speaker, notes)
            if speaker and content_of(item) and not role_of(item) and not role_of(item.get("message")):
                item = item | {"role": role_of_strangers([speaker], ["user"], notes)}
        messages.append(in_known_form(item))
    return messages


def as_messages(role: str, value: Any) -> list[Json]:
    if isinstance(value, list) and value and all(map(role_of, value)):
        return [in_known_form(message) for message in value]
    return [{"role": role, "content": text_of(value) or as_text(value)}]


def in_known_form(message: Json | list[Any], *, is_row: bool = False) -> Json:
    """A framework's message stays as it is. A log's own becomes OpenAI's, which LangSmith can assemble."""
    if isinstance(message, list):
        return {"role": ROLES[message[0]], "content": message[1]}
    if role_of(message.get("message")):
        return in_known_form(message["message"])
    message = with_a_role(message)
    role = role_of(message)
    has_known_fields = any(key in message for key in ("content", "data", *FRAMEWORK_KEYS))
    has_known_speaker = message.get("role") == role or (speaker_of(message) and "role" not in message)
    names_it_otherwise = "sender" in message or "speaker" in message
    if not role or (has_known_fields and has_known_speaker and not names_it_otherwise and not is_row):
        return message
    kept = {key: message[key] for key in MESSAGE_KEYS if message.get(key)}
    known = kept | {"role": role, "content": content_of(message)}
    if not text_of(known) and not _involves_a_tool(known):  # such as a reply that is a number, or JSON
        known["content"] = as_text(known["content"])
    return known


def content_of(message: Json) -> Any:
    key = next((key for key in CONTENT_KEYS if message.get(key)), "content")
    return text_of(message[key]) if key in ("parts", "blocks") else message.get(key) or ""


def _joined(messages: list[Json], role: str) -> list[Json]:
    """An evaluator reads a speaker's last message, so that one takes the words of the others."""
    own = [place for place, message in enumerate(messages) if role_of(message) == role]
    spoken = [place for place in own if not _involves_a_tool(messages[place])] if len(own) > 1 else own
    if len(spoken) < 2:
        return messages
    words = "\n\n".join(filter(None, (_words_in(messages[place]) for place in spoken)))
    last = messages[spoken[-1]]
    whole = (last if "content" in last else {"role": role}) | {"content": words}
    absorbed = set(spoken[:-1])
    return [whole if place == spoken[-1] else each for place, each in enumerate(messages) if place not in absorbed]


def _involves_a_tool(message: Json) -> bool:
    return any(list(tool_traffic(role, fields)) for role, fields in messages_in(message))


def _words_in(message: Json) -> str:
    return text_of(content_of(message)) or "".join(text_of(fields) for _, fields in messages_in(message))
