"""The readers that generated evaluators carry with them.

Their modules keep to Python 3.11 and the standard library, and never raise. They are joined into one file, so they
import from one another by name, and no two of them define the same name.
"""

from .calls import RESULT_KEYS, call_record, has_failed, listed_calls, nested_calls, tool_calls, tool_traffic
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
)
from .values import as_text, at, documents_text, first, parsed

__all__ = [
    "PIECE_KEYS",
    "RESULT_KEYS",
    "TEXT_KEYS",
    "Message",
    "as_text",
    "at",
    "call_record",
    "documents_text",
    "first",
    "has_failed",
    "is_pair",
    "joined_pieces",
    "last_reply",
    "last_request",
    "listed_calls",
    "messages_in",
    "nested_calls",
    "parsed",
    "since",
    "speaker_of",
    "system_text",
    "text_of",
    "tool_calls",
    "tool_traffic",
]
