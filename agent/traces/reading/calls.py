"""Reads tool calls and their results. Generated evaluators carry this code: see `portable.py`."""

import re
from typing import Any

from .messages import Message, text_of
from .values import as_list, as_text, at, documents_text, first, opened, parsed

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
REJECTION = r"(?i)user (rejected|denied|declined|doesn.t want)|tool (call|execution) was (rejected|denied|not approved)"


def has_failed(result: Any) -> bool:
    """Whether a tool's result, or the message that carries it, reports a failure."""
    result = opened(result)
    if not isinstance(result, dict):
        return bool(TOOL_FAILURE.match(text_of(result)))
    if first(result, "error", "is_error", "isError") or result.get("success") is False:
        return True
    if result.get("part_kind") == "retry-prompt":
        return True
    return str(result.get("status")).lower() in ("error", "failed", "failure")


def was_rejected(result: Any) -> bool:
    """A person would not let the call be made. Frameworks report that as an error, but no tool failed."""
    return bool(re.search(REJECTION, str(result)[:400]))


def is_bare_call(value: Any) -> bool:
    """A call that stands in no message, and has no result."""
    return bool(first(value, "toolCallId") and first(value, "toolName")) and not value.keys() & {"result", "output"}


def call_record(fields: Any) -> Call:
    name = first(fields, "name", "toolName", "tool_name", "tool")
    args = parsed(first(fields, "args", "arguments", "input", "tool_input", "tool_kwargs"))
    return {"name": as_text(name), "args": args or {}, "result": None, "failed": False}


def tool_traffic(role: str, message: Any) -> list[tuple[str, Any]]:
    """The parts of a message that are a "call" or a "result", in order."""
    if role in ("user", "system") and isinstance(message.get("content"), str):
        return []
    listed = as_list(first(message, "tool_calls") or at(message, "additional_kwargs", "tool_calls"))
    traffic = [("call", part) for part in listed]
    for part in [*as_list(first(message, "content", "parts")), message]:
        kind = str(first(part, "type", "part_kind") or "")
        is_its_result = role == "tool" and (part is message or first(part, "call_id"))
        if "approval" in kind:
            continue
        if first(part, *CALL_KEYS) or CALL_BLOCK.search(kind) or (not kind and first(part, "arguments")):
            # LangChain lists a provider's calls, and repeats them in the content blocks.
            if not listed:
                traffic.append(("call", part))
        elif is_its_result or first(part, *RESULT_KEYS) or "tool" in kind or kind == "retry-prompt":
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
                    is_an_error = has_failed(fields) or has_failed(call["result"])
                    call["failed"] = is_an_error and not was_rejected(call["result"])
            elif record["name"]:
                calls.append(record)
                waiting[call_id] = record
    return calls


def results_text(messages: list[Message]) -> str:
    return documents_text([call["result"] for call in tool_calls(messages)])


def listed_calls(steps: Any) -> list[Call]:
    """Calls that an application lists itself: names, records or (action, observation) pairs."""
    calls = []
    for step in as_list(steps):
        step = first(step, "payload") or step
        action = {"name": step} if isinstance(step, str) else at(step, 0) or step
        call = call_record(first(action, "kwargs", "function") or action)
        call["result"] = at(step, 1) or first(step, "result", "output", "observation", "tool_output")
        call["failed"] = has_failed(call["result"]) or has_failed(step)
        if call["name"]:
            calls.append(call)
    return calls


def numbered_calls(fields: dict[str, Any]) -> list[Call]:
    """DSPy's trajectory: `tool_name_0`, `tool_name_1` and so on, ending with "finish"."""
    names = [name for key, name in fields.items() if key.startswith("tool_name_") and key[-1].isdigit()]
    return listed_calls([name for name in names if name != "finish"])


def nested_calls(value: Any) -> list[Call]:
    """Calls at any depth, known by having a tool's name and its arguments."""
    if isinstance(value, list):
        return [call for item in value for call in nested_calls(item)]
    if not isinstance(value, dict):
        return []
    if value.keys() & {"args", "arguments", "tool_input"} or value.get("type") == "tool_use" or is_bare_call(value):
        call = call_record(value)
        if call["name"]:
            return [call]
    inside = [item for key, item in value.items() if key != "origin" and isinstance(item, (dict, list))]
    return numbered_calls(value) or nested_calls(inside)
