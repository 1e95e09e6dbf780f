"""Readers that generated evaluators carry with them: Python 3.11, standard library only, and they never raise."""

import json
import re
from typing import Any


def at(value: Any, *path: Any) -> Any:
    """The value at this path, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def first(value: Any, *keys: str) -> Any:
    """The first of these fields that holds something."""
    if isinstance(value, dict):
        for key in keys:
            if value.get(key):
                return value[key]
    return None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def parsed(value: Any) -> Any:
    """Opens JSON that was stored as a string."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value in (None, [], {}) else json.dumps(value, ensure_ascii=False, default=str)


def documents_text(value: Any) -> str:
    if isinstance(value, list):
        texts = [documents_text(document) for document in value]
        return "\n\n".join(text for text in texts if text)
    fields = first(value, "kwargs", "node") or value
    return as_text(first(fields, "page_content", "pageContent", "content", "text") or fields)


Message = tuple[str, Any]  # who spoke, and the message's fields
ROLES = {
    **dict.fromkeys(["user", "human", "customer", "request"], "user"),
    **dict.fromkeys(["assistant", "ai", "model", "bot", "agent", "response"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function", "function_call", "function_call_output"], "tool"),
}
TEXT_KEYS = ("text", "content", "parts", "blocks", "refusal", "message", "delta", "choices", "kwargs")
PIECE_KEYS = ("answer", "response", "output", "token", "contentBlockDelta")
UNSPOKEN_BLOCK = re.compile("tool|function|reason|think|system-")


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
        text = text_of(value.get(key))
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
    kind = at(value, "id", -1) or first(value, "role", "sender", "speaker", "type", "kind")
    if not kind:
        return None
    return ROLES.get(str(kind).lower().removesuffix("chunk").removesuffix("message"))


def messages_in(value: Any) -> list[Message]:
    """Every message as (role, fields), whichever framework wrote it."""
    if isinstance(value, dict):
        role = speaker_of(value)
        if role:
            inner = first(value, "kwargs", "data", "message")
            is_wrapped = isinstance(inner, dict) and "content" in inner
            return [(role, inner if is_wrapped else value)]
        return [message for item in value.values() for message in messages_in(item)]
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


def since(request: str, messages: list[Message]) -> list[Message]:
    """Leaves out a thread's earlier turns."""
    for index in reversed(range(len(messages))):
        role, fields = messages[index]
        if request and role == "user" and text_of(fields) == request:
            return messages[index:]
    return messages


Call = dict[str, Any]  # name, args, result and failed
CALL_KEYS = ("function", "function_call", "functionCall", "toolUse")
RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
CALL_ID_KEYS = ("tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")
CALL_BLOCK = re.compile("(tool|function).(use|call)$")
TOOL_FAILURE = re.compile(
    r"""\W{0,9} (?:
        (?:tool\ )? [\w.]{0,60} (?:error|exception)  # "Error" or a class such as "ValueError", and then
            (?: : | \] | \ \d | \ [a-z]+ing\b | \ in\b | $ )  # a mark, a code, "fetching", "in" or nothing
        | failed\b | traceback\ \( | an\ error\ occurred | tool_use_error
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def has_failed(result: Any) -> bool:
    """Whether a tool's result, or the message that carries it, reports a failure."""
    result = parsed(result)
    if not isinstance(result, dict):
        return bool(TOOL_FAILURE.match(text_of(result)))
    if first(result, "error", "is_error", "isError") or result.get("success") is False:
        return True
    return str(result.get("status")).lower() in ("error", "failed", "failure")


def call_record(fields: Any) -> Call:
    name = first(fields, "name", "toolName", "tool_name", "tool")
    args = parsed(first(fields, "args", "arguments", "input", "tool_input"))
    return {"name": as_text(name), "args": args or {}, "result": None, "failed": False}


def tool_traffic(role: str, message: Any) -> list[tuple[str, Any]]:
    """The parts of a message that are a "call" or a "result", in order."""
    listed = as_list(first(message, "tool_calls") or at(message, "additional_kwargs", "tool_calls"))
    traffic = [("call", part) for part in listed]
    for part in [*as_list(first(message, "content", "parts")), message]:
        kind = str(first(part, "type", "part_kind"))
        if first(part, *CALL_KEYS) or CALL_BLOCK.search(kind):
            # LangChain lists a provider's calls, and repeats them in the content blocks.
            if not listed:
                traffic.append(("call", part))
        elif first(part, *RESULT_KEYS) or "tool" in kind or (part is message and role == "tool"):
            traffic.append(("result", part))
    return traffic


def answered_call(waiting: dict[str, Call], call_id: str, name: str) -> Call | None:
    """Takes out the call that a result belongs to: by its id, or else the oldest that it could be."""
    if call_id in waiting:
        return waiting.pop(call_id)
    for other_id, call in waiting.items():
        if call["name"] == name or call_id.isdigit():
            return waiting.pop(other_id)
    return None


def tool_calls(messages: list[Message]) -> list[Call]:
    """The calls in order, each with name, args, result and failed."""
    calls: list[Call] = []
    waiting: dict[str, Call] = {}
    for role, message in messages:
        for kind, part in tool_traffic(role, message):
            fields = first(part, *CALL_KEYS, *RESULT_KEYS) or part
            # Where a provider gives no ids, calls are numbered.
            call_id = str(first(part, *CALL_ID_KEYS) or first(fields, *CALL_ID_KEYS) or len(calls))
            record = call_record(fields)
            if kind == "result":
                call = answered_call(waiting, call_id, record["name"])
                if call:
                    call["result"] = first(fields, "content", "output", "result", "response", "error")
                    call["failed"] = has_failed(fields) or has_failed(call["result"])
            elif record["name"]:
                calls.append(record)
                waiting[call_id] = record
    return calls


def listed_calls(steps: Any) -> list[Call]:
    """Calls that an application lists itself: names, records or (action, observation) pairs."""
    calls = []
    for step in as_list(steps):
        action = {"name": step} if isinstance(step, str) else at(step, 0) or step
        call = call_record(first(action, "kwargs", "function") or action)
        call["result"] = at(step, 1) or first(step, "result", "output", "observation")
        call["failed"] = has_failed(call["result"]) or has_failed(step)
        if call["name"]:
            calls.append(call)
    return calls


def numbered_calls(fields: dict[str, Any]) -> list[Call]:
    """DSPy's trajectory: `tool_name_0`, `tool_name_1` and so on, ending with "finish"."""
    names = [name for key, name in fields.items() if re.fullmatch(r"tool_name_\d+", key)]
    return listed_calls([name for name in names if name != "finish"])


def nested_calls(value: Any) -> list[Call]:
    """Calls at any depth, known by having a tool's name and its arguments."""
    if isinstance(value, list):
        return [call for item in value for call in nested_calls(item)]
    if not isinstance(value, dict):
        return []
    if value.keys() & {"args", "arguments", "tool_input"} or value.get("type") == "tool_use":
        call = call_record(value)
        if call["name"]:
            return [call]
    return numbered_calls(value) or nested_calls([item for key, item in value.items() if key != "origin"])
