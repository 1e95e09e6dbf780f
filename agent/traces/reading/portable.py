"""Readers that generated evaluators carry with them: Python 3.11, standard library only, and they never raise."""

import json
import re
from typing import Any

ROLES = {
    **dict.fromkeys(["user", "human", "customer", "request"], "user"),
    **dict.fromkeys(["assistant", "ai", "model", "bot", "agent", "response"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function", "function_call", "function_call_output"], "tool"),
}
TEXT_KEYS = ("text", "content", "parts", "blocks", "refusal", "message", "delta", "choices", "kwargs")
PIECE_KEYS = ("answer", "response", "output", "token", "contentBlockDelta")
CALL_KEYS = ("function", "function_call", "functionCall", "toolUse")
RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
TOOL_FAILURE = re.compile(
    r"\W{0,9}(?:(?:tool )?(?:[\w.]{0,60}(?:error|exception))(?::|\]| \d| [a-z]+ing\b| in\b|$)|failed\b|traceback \("
    r"|an error occurred|tool_use_error)",
    re.IGNORECASE,
)


def at(value: Any, *path: Any) -> Any:
    """The value at this path, or None."""
    for step in path:
        if isinstance(value, list) and isinstance(step, int) and value:
            value = value[step] if step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def first(value: Any, *keys: str) -> Any:
    """The first of these fields that holds something."""
    return next(filter(None, map(value.get, keys)), None) if isinstance(value, dict) else None


def parsed(value: Any) -> Any:
    """Opens JSON that was stored as a string."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def as_text(value: Any) -> str:
    if value in (None, [], {}):
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def text_of(value: Any) -> str:
    """The words in a message, content blocks or streamed chunks, without reasoning or tool traffic."""
    if isinstance(value, list):
        return "".join(text_of(part) for part in value)
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    kind = str(first(value, "type", "part_kind", "block_type"))
    if value.get("thought") or re.search("tool|function|reason|think|system-", kind):
        return ""
    return next(filter(None, (text_of(value.get(key)) for key in TEXT_KEYS)), "")


def joined_pieces(chunks: Any) -> str:
    """A reply that was streamed as dicts, each with one piece of it."""
    return text_of([first(chunk, *PIECE_KEYS) or chunk for chunk in chunks] if isinstance(chunks, list) else chunks)


def messages_in(value: Any) -> list[tuple[str, Any]]:
    """Every message as (role, fields), whichever framework wrote it."""
    if isinstance(value, list):
        if len(value) == 2 and isinstance(value[0], str) and value[0] in ROLES:
            return [(ROLES[value[0]], {"content": value[1]})]
        return [message for item in value for message in messages_in(item)]
    if not isinstance(value, dict):
        return []
    kind = at(value, "id", -1) or first(value, "role", "sender", "speaker", "type", "kind")
    role = ROLES.get(str(kind).lower().removesuffix("chunk").removesuffix("message"))
    inner = first(value, "kwargs", "data", "message")
    if role:
        return [(role, inner if isinstance(inner, dict) and "content" in inner else value)]
    return [message for item in value.values() for message in messages_in(item)]


def last_reply(messages: list[tuple[str, Any]]) -> str:
    """The assistant's last message, passing over those that only called a tool."""
    for index, (role, fields) in reversed(list(enumerate(messages))):
        if role == "assistant" and (text_of(fields) or "tool" not in dict(messages[index : index + 2])):
            return text_of(fields)
    return ""


def last_request(messages: list[tuple[str, Any]]) -> str:
    return next(filter(None, (text_of(fields) for role, fields in reversed(messages) if role == "user")), "")


def system_text(messages: list[tuple[str, Any]]) -> str:
    return "\n\n".join(text_of(fields) for role, fields in messages if role == "system")


def since(request: str, messages: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Leaves out a thread's earlier turns."""
    asked = [
        i for i, (role, fields) in enumerate(messages) if request and role == "user" and text_of(fields) == request
    ]
    return messages[asked[-1] :] if asked else messages


def documents_text(value: Any) -> str:
    if isinstance(value, list):
        return "\n\n".join(filter(None, map(documents_text, value)))
    fields = first(value, "kwargs", "node") or value
    return as_text(first(fields, "page_content", "pageContent", "content", "text") or fields)


def has_failed(result: Any) -> bool:
    """Whether a tool's result, or the message that carries it, reports a failure."""
    result = parsed(result)
    if not isinstance(result, dict):
        return bool(TOOL_FAILURE.match(text_of(result)))
    flagged = first(result, "error", "is_error", "isError") or result.get("success") is False
    return bool(flagged) or str(result.get("status")).lower() in ("error", "failed", "failure")


def call_record(fields: Any) -> dict[str, Any]:
    name = first(fields, "name", "toolName", "tool_name", "tool")
    args = parsed(first(fields, "args", "arguments", "input", "tool_input"))
    return {"name": as_text(name), "args": args or {}, "result": None, "failed": False}


def tool_calls(messages: list[tuple[str, Any]]) -> list[dict[str, Any]]:
    """The calls in order, each with name, args, result and failed."""
    calls: list[dict[str, Any]] = []
    waiting: dict[str, dict[str, Any]] = {}
    for role, message in messages:
        listed = first(message, "tool_calls") or at(message, "additional_kwargs", "tool_calls")
        listed = listed if isinstance(listed, list) else []
        blocks = first(message, "content", "parts")
        for item in [*listed, *(blocks if isinstance(blocks, list) else []), message]:
            fields = first(item, *CALL_KEYS, *RESULT_KEYS) or item
            kind = str(first(item, "type", "part_kind"))
            ids = ("tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")
            key = str(first(item, *ids) or first(fields, *ids) or len(calls))
            call = call_record(fields)
            if item in listed or first(item, *CALL_KEYS) or re.search("(tool|function).(use|call)$", kind):
                # LangChain repeats a provider's call in the content blocks.
                if call["name"] and (item in listed or not listed):
                    calls.append(call)
                    waiting[key] = call
            elif waiting and (first(item, *RESULT_KEYS) or "tool" in kind or (item is message and role == "tool")):
                unnamed = [other for other in waiting if waiting[other]["name"] == call["name"] or key.isdigit()]
                answered = waiting.pop(key if key in waiting else next(iter(unnamed), ""), {})
                result = first(fields, "content", "output", "result", "response", "error")
                answered.update(result=result, failed=has_failed(fields) or has_failed(result))
    return calls


def listed_calls(steps: Any) -> list[dict[str, Any]]:
    """Calls that an application lists itself: names, records or (action, observation) pairs."""
    calls = []
    for step in steps if isinstance(steps, list) else []:
        action = at(step, 0) or step
        call = call_record({"name": step} if isinstance(step, str) else first(action, "kwargs", "function") or action)
        result = at(step, 1) or first(step, "result", "output", "observation")
        calls.append(call | {"result": result, "failed": has_failed(result) or has_failed(step)})
    return [call for call in calls if call["name"]]


def nested_calls(value: Any) -> list[dict[str, Any]]:
    """Calls at any depth, known by having a tool's name and its arguments."""
    if not isinstance(value, dict):
        return [call for item in value for call in nested_calls(item)] if isinstance(value, list) else []
    call = call_record(value)
    if call["name"] and (value.keys() & {"args", "arguments", "tool_input"} or value.get("type") == "tool_use"):
        return [call]
    numbered = [name for key, name in value.items() if re.fullmatch(r"tool_name_\d+", key) and name != "finish"]
    return listed_calls(numbered) or nested_calls([item for key, item in value.items() if key != "origin"])
