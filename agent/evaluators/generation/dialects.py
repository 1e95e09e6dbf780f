"""The message formats for which direct code can be written. Any other is read by the general readers."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from string import Template
from typing import Any

from ...common.records import Json


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """Its fields are what a template's `$names` stand for."""

    is_one_of_its: Callable[[Json], bool]
    speaker: str = "role"
    user: str = "user"
    assistant: str = "assistant"
    reply_body: str = 'replies[-1].get("content")'
    ends_on_a_call: str = 'bool(messages and messages[-1].get("tool_calls"))'
    call_name: str = ""
    """Empty where calls are not in a message's `tool_calls`, the only place that direct code looks."""
    call_args: str = ""

    def fill(self, template: str) -> str:
        return Template(template).substitute(asdict(self))


def _is_chat_completion(message: Json) -> bool:
    has_blocks = message.get("role") == "assistant" and isinstance(message.get("content"), list)
    return "role" in message and "type" not in message and not has_blocks


def _is_response_item(message: Json) -> bool:
    return "stop_reason" not in message and ("type" in message or message.get("role") in ("user", "system"))


LANGCHAIN = Dialect(
    is_one_of_its=lambda message: message.get("type") in ("human", "ai", "tool", "system"),
    speaker="type",
    user="human",
    assistant="ai",
    call_name='call["name"]',
    call_args='call.get("args")',
)
CHAT_COMPLETIONS = Dialect(
    is_one_of_its=_is_chat_completion,
    reply_body='replies[-1].get("content") or replies[-1].get("refusal")',
    call_name='call["function"]["name"]',
    call_args='parsed(call["function"].get("arguments"))',
)
RESPONSES = Dialect(
    is_one_of_its=_is_response_item,
    ends_on_a_call='bool(messages) and messages[-1].get("type") == "function_call"',
)
CONTENT_BLOCKS = Dialect(  # Anthropic's and Vercel's
    is_one_of_its=lambda message: "role" in message,
    ends_on_a_call="bool(messages) and calls_a_tool(messages[-1])",
)
DIALECTS = (LANGCHAIN, CHAT_COMPLETIONS, RESPONSES, CONTENT_BLOCKS)


def dialect_of(messages: Sequence[Any]) -> Dialect | None:
    if not messages or not all(isinstance(message, dict) for message in messages):
        return None
    return next((dialect for dialect in DIALECTS if all(map(dialect.is_one_of_its, messages))), None)
