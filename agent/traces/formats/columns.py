"""What the columns of a table, or the fields of a log's record, hold."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from ..reading.names import name_score, words_of

RUN_KEYS = frozenset({"inputs", "outputs", "run_type", "dotted_order"})
SPEAKER_KEYS = (
    *("role", "sender_type", "sender_role", "author_type", "author_role", "speaker_type", "participant_type"),
    *("from", "sender", "speaker", "author", "actor", "participant", "sent_by", "direction", "type", "message_type"),
)
CONTENT_KEYS = (
    *("content", "value", "text", "message", "parts", "body", "utterance", "msg", "blocks"),
    *("message_text", "message_body", "message_content", "comment_text", "comment_body"),
)
MESSAGE_ID_KEYS = ("message_id", "msg_id", "comment_id")
CONVERSATION_KEYS = ("messages", "conversations", "conversation", "dialogue", "dialog", "chat", "turns")

ASKERS = ("user", "human", "customer", "you")
_ANSWERERS = ("assistant", "bot", "chatbot", "ai", "agent", "gpt", "a", "prediction", "predicted", "generated")
_REFERENCE = re.compile("expected|^reference|_reference_|ground_truth|gold|ideal|^correct_(answer|response)")
_LONGEST_NAME = 60
_MOST_WORDS_IN_NAME = 4


@lru_cache(maxsize=1024)
def snake_case(name: str) -> str:
    return "_".join(words_of(name[:_LONGEST_NAME]))


def names_a_reference(key: str) -> bool:
    return bool(_REFERENCE.search(snake_case(key)))


def has_message_columns(names: Collection[str]) -> bool:
    return any(key in names for key in SPEAKER_KEYS) and any(key in names for key in CONTENT_KEYS)


def can_head_a_table(names: Collection[str]) -> bool:
    has_conversations = any(key in names for key in CONVERSATION_KEYS)
    has_runs = not RUN_KEYS.isdisjoint(names)
    return has_message_columns(names) or has_conversations or has_runs or bool(exchange_keys(names))


def exchange_keys(keys: Iterable[str]) -> tuple[str, str] | None:
    """The likeliest to hold the request and the answer, if there is one for each."""
    names = list(keys)
    answer = max(names, key=_fit_as_answer, default="")
    request = max((name for name in names if name != answer), key=fit_as_request, default="")
    return (request, answer) if _fit_as_answer(answer) and fit_as_request(request) else None


def answer_key(keys: Iterable[str]) -> str | None:
    """The likeliest to hold the answer to a list of messages. Beside one, `agent` is someone's name."""
    answer = max((key for key in keys if snake_case(key) != "agent"), key=_fit_as_answer, default="")
    return answer if _fit_as_answer(answer) else None


@lru_cache(maxsize=1024)
def fit_as_request(key: str) -> int:
    """0 for none."""
    if snake_case(key) in ASKERS:
        return 1
    return 0 if _fit_as_answer(key) else _score(key, "request")


@lru_cache(maxsize=1024)
def _fit_as_answer(key: str) -> int:
    """A name such as `text` or `message` suits either side, so it is an answer only with a speaker: `bot_message`."""
    name = snake_case(key)
    if name in _ANSWERERS:
        return 1
    speaker, score = name.partition("_")[0], _score(key, "answer")
    if speaker in ASKERS or name in CONTENT_KEYS:
        return 0
    if names_a_reference(key):  # the right answer is read only where no other was given
        return int(score > _score(key, "request"))
    return score if speaker in _ANSWERERS or score > _score(key, "request") else 0


def _score(key: str, role: str) -> int:
    """A title that only mentions a question or an answer names neither."""
    name = snake_case(key)
    if name.count("_") >= _MOST_WORDS_IN_NAME:
        return 0
    return max(name_score(name, role) or name_score(name.removesuffix("s"), role) or 0, 0)
