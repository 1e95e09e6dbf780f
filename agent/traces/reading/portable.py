"""The readers that generated evaluators carry with them.

Their modules keep to Python 3.11 and the standard library, and never raise. They are joined into one file, so they
import from one another by name, and no two of them define the same name.
"""

from .calls import (
    RESULT_KEYS,
    call_record,
    has_failed,
    is_bare_call,
    listed_calls,
    nested_calls,
    results_text,
    tool_calls,
    tool_traffic,
    was_rejected,
)
from .messages import (
    PIECE_KEYS,
    TEXT_KEYS,
    Message,
    is_pair,
    joined_pieces,
    last_reply,
    last_request,
    messages_in,
    since,
    speaker_of,
    system_text,
    text_of,
    user_text,
)
from .values import PRINTED, as_text, at, documents_text, first, opened, parsed, plain_text

__all__ = [
    "PIECE_KEYS",
    "PRINTED",
    "RESULT_KEYS",
    "TEXT_KEYS",
    "Message",
    "as_text",
    "at",
    "call_record",
    "documents_text",
    "first",
    "has_failed",
    "is_bare_call",
    "is_pair",
    "joined_pieces",
    "last_reply",
    "last_request",
    "listed_calls",
    "messages_in",
    "nested_calls",
    "opened",
    "parsed",
    "plain_text",
    "results_text",
    "since",
    "speaker_of",
    "system_text",
    "text_of",
    "tool_calls",
    "tool_traffic",
    "user_text",
    "was_rejected",
]
