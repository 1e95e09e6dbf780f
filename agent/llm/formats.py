"""The ways to ask an endpoint for a JSON object, and how to find the object in its reply."""

import json
from dataclasses import dataclass, field
from typing import Any

from ..common import texts
from ..common.records import Json
from .schemas import ITEM_COUNTS, VALUE_BOUNDS, strict_schema

type Messages = list[tuple[str, str]]

REPLY_NAME = "reply"


@dataclass(frozen=True)
class ReplyFormat:
    options: Json = field(default_factory=dict)
    """Added to the request."""
    carries_schema: bool = True
    """If not, the prompt has to."""


def reply_formats(schema: Json) -> list[ReplyFormat]:
    """From the one that holds a model to the schema best, to the one that every endpoint takes."""
    # Item counts stop a small model from listing without end, but some endpoints refuse them.
    counted = strict_schema(schema)
    uncounted = strict_schema(schema, VALUE_BOUNDS + ITEM_COUNTS)
    function = {"name": REPLY_NAME, "description": "Give your reply.", "parameters": uncounted, "strict": True}
    forced_call = {"type": "function", "function": {"name": REPLY_NAME}}
    return [
        _json_schema(counted),
        _json_schema(uncounted),
        ReplyFormat({"tools": [{"type": "function", "function": function}], "tool_choice": forced_call}),
        ReplyFormat({"response_format": {"type": "json_object"}}, carries_schema=False),
        ReplyFormat(carries_schema=False),
    ]


def with_schema(messages: Messages, schema: Json) -> Messages:
    """In the first message, since some chat templates allow only one from the system."""
    (role, text), *rest = messages
    return [(role, f"{text}\n\n{texts.prompt('reply_schema', schema=json.dumps(schema))}"), *rest]


def object_in(text: str) -> Json | None:
    """The JSON object that a reply consists of, perhaps in a code fence or after a <think> block."""
    from langchain_core.utils.json import parse_json_markdown

    if _thinks_first(text.lstrip()):
        text = text.partition("</think>")[2]
    try:
        value = parse_json_markdown(text, parser=_leading_json)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _thinks_first(text: str) -> bool:
    """Some chat templates write the opening tag themselves, so that the reply has only the closing one."""
    if "<think>" in text:
        return text.startswith("<think>")
    return "</think>" in text and not text.startswith(("{", "```"))


def _leading_json(text: str) -> Any:
    """In place of LangChain's default parser, which would complete a reply that was cut off."""
    return json.JSONDecoder(strict=False).raw_decode(text)[0]


def _json_schema(schema: Json) -> ReplyFormat:
    described = {"name": REPLY_NAME, "strict": True, "schema": schema}
    return ReplyFormat({"response_format": {"type": "json_schema", "json_schema": described}})
