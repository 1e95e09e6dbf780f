"""Who said each message of a log."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from ...common.records import Json
from ..reading.messages import ROLES
from ..reading.names import words_of
from ..reading.portable import speaker_of
from .columns import CONTENT_KEYS, SPEAKER_KEYS, snake_case
from .log_notes import LogNotes

FRAMEWORK_KEYS = ("tool_calls", "call_id", "kwargs")
_PART_KEYS = ("part_type", "event_type", "comment_type")
_FLAG_KEYS = ("public", "is_public", "private", "is_private", "internal", "is_internal")
VISIBILITY_KEYS = (*_PART_KEYS, *_FLAG_KEYS)
ASIDES_LEFT_OUT = "private notes and events were left out: {}."

_LOG_ROLES = {
    **ROLES,
    **dict.fromkeys(["client", "visitor", "prompter", "contact", "guest", "requester", "lead", "you"], "user"),
    **dict.fromkeys(["gpt", "chatgpt", "chatbot", "support", "operator", "admin", "staff"], "assistant"),
    **dict.fromkeys(["inbound", "incoming"], "user"),
    **dict.fromkeys(["outbound", "outgoing"], "assistant"),
    "question": "user",
    "answer": "assistant",
    "observation": "tool",
}
_QUALIFIERS = ("end", "live", "virtual", "chat", "web", "website", "api", "reply")
_PRODUCT_WORDS = ("bot", "chatbot", "assistant", "support")
_STAFF_WORDS = frozenset({"human", "live", "operator", "admin", "staff"})
_KIND_KEYS = ("type", "message_type")
_ASIDES = frozenset({"note", "internal", "internal_note", "private_note", "whisper", "event", "activity"})
_ACTIONS = frozenset({"assignment", "open", "close", "snoozed", "transfer", "join", "leave", "typing"})
"""One of these is a reply too, if it has words."""
_SPEAKER_FLAGS = {"is_user": "user", "isUser": "user", "is_bot": "assistant", "isBot": "assistant"}
_YES, _NO = ("true", "t", "yes", "1"), ("false", "f", "no", "0")

_READ_AS = {
    "user": "these speakers were read as the user: {}. If that is wrong, call them assistant or note.",
    "assistant": "these speakers were read as the assistant: {}. If that is wrong, call them user or note.",
}
_UNKNOWN = (
    "conversations were left out because these speakers are not known: {}. "
    "Call each user, assistant, system or tool. Customer, visitor, bot and agent work too."
)


def role_of(value: Any) -> str | None:
    """None for what is no message."""
    if not isinstance(value, dict):
        return None
    value = with_a_role(value)
    if isinstance(value.get("message"), dict) and not any(key in value for key in SPEAKER_KEYS):
        return role_of(value["message"])  # a database's row
    is_wrapped = isinstance(value.get("data"), dict) and "content" in value["data"]
    if not is_wrapped and not any(key in value for key in (*CONTENT_KEYS, *FRAMEWORK_KEYS)):
        return None
    roles = (role_called(value[key]) for key in SPEAKER_KEYS if isinstance(value.get(key), str))
    return next(filter(None, roles), None) or speaker_of(value)


def with_a_role(message: Json) -> Json:
    """The speaker may be a flag, as in `is_user`, or the key that holds the words, as in `{"bot": "Hello"}`."""
    if "role" in message:
        return message
    for flag, role in _SPEAKER_FLAGS.items():
        if isinstance(message.get(flag), bool):
            other = "assistant" if role == "user" else "user"
            return message | {"role": role if message[flag] else other}
    if len(message) == 1:
        [(name, words)] = message.items()
        if isinstance(words, str) and role_called(name):
            return {"role": role_called(name), "content": words}
    return message


def speaker_named_in(message: Json, *, is_row: bool = False) -> str:
    """As it was written. Outside a table, a `type` may be of something that nobody said."""
    keys = (key for key in SPEAKER_KEYS if is_row or key not in _KIND_KEYS)
    names = (message[key].strip() for key in keys if isinstance(message.get(key), str))
    return next(filter(None, names), "")


def is_aside(message: Json) -> bool:
    """A help desk's private note or event, which the user never saw."""
    kinds = {snake_case(str(message[key])) for key in (*SPEAKER_KEYS, *_PART_KEYS) if key in message}
    if kinds & _ASIDES or (kinds & _ACTIONS and not any(map(message.get, CONTENT_KEYS))):
        return True
    flags = {key: str(message[key]).lower() for key in _FLAG_KEYS if key in message}
    return any(flag in (_NO if key.endswith("public") else _YES) for key, flag in flags.items())


def note_if_staff(speaker: str, notes: LogNotes) -> None:
    """A person's reply is scored as the assistant's, which the user may not want."""
    if role_called(speaker) == "assistant" and not _STAFF_WORDS.isdisjoint(words_of(speaker)):
        notes.name(_READ_AS["assistant"], speaker)


def role_of_strangers(strangers: Collection[str], roles: Collection[str | None], notes: LogNotes) -> str | None:
    """Of a conversation's speakers that have no known role. Whoever talks with its user is on the assistant's side."""
    role = None
    if "user" in roles:
        role = "assistant"
    elif "assistant" in roles and len(set(strangers)) == 1:
        role = "user"
    for stranger in strangers:
        notes.name(_READ_AS[role] if role else _UNKNOWN, stranger)
    return role


@lru_cache(maxsize=1024)
def role_called(name: str) -> str | None:
    """In "human agent" and "Visitor 12", the last word that is a role tells. "Ai Tanaka" is someone's name."""
    words = [word for word in snake_case(name).split("_") if word not in _QUALIFIERS and not word.isdecimal()]
    if words and all(word in _LOG_ROLES for word in words):
        return _LOG_ROLES[words[-1]]
    if " " in name.strip() and words and words[-1] in _PRODUCT_WORDS:  # "Acme Bot"
        return "assistant"
    return _LOG_ROLES.get(name.strip().lower())
