"""Reads tool calls and their results. Generated evaluators carry this code: see `portable.py`."""

import re
from typing import Any

from .messages import Message, text_of
from .values import PRINTED, as_list, as_text, at, documents_text, first, opened, parsed

Call = dict[str, Any]  # name, args, result and failed
CALL_KEYS = ("function", "function_call", "functionCall", "toolUse")
RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
CALL_ID_KEYS = ("tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")
CALL_BLOCK = re.compile("(tool|function).(use|call)$")
TOOL_FAILURE = re.compile(
    r"""\W{0,9} (?:
        (?:tool\ |execution\ )? [\w.]{0,60} (?:error|exception)  # "Error" or a class such as "ValueError", and then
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
    if first(result, "error", "is_error", "isError", "tool_call_error") or result.get("success") is False:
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


def outcome_of(fields: Any) -> Call:
    """What a tool's reply adds to the record of its call."""
    result = first(fields, "content", "output", "result", "response", "value", "error")
    is_an_error = has_failed(fields) or has_failed(result)
    return {"result": result, "failed": is_an_error and not was_rejected(result)}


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
                    call.update(outcome_of(fields))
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


def numbered_steps(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """DSPy's trajectory: `tool_name_0`, `tool_args_0`, `observation_0` and so on, ending with "finish"."""
    steps = []
    for key, name in fields.items():
        number = key.removeprefix("tool_name_")
        if number != key and number.isdigit() and name != "finish":
            args, result = fields.get(f"tool_args_{number}"), fields.get(f"observation_{number}")
            steps.append({"name": name, "args": args, "result": result})
    return steps


def is_call(value: dict[str, Any]) -> bool:
    """Known by having a tool's name and its arguments."""
    has_arguments = value.keys() & {"args", "arguments", "tool_input"} or value.get("type") == "tool_use"
    return bool((has_arguments or is_bare_call(value)) and call_record(value)["name"])


def nested_traffic(value: Any) -> list[dict[str, Any]]:
    """Calls at any depth, and whatever names a call by its id."""
    if isinstance(value, str) and PRINTED.match(value):
        value = opened(value)
    if isinstance(value, list):
        return [found for item in value for found in nested_traffic(item)]
    if not isinstance(value, dict):
        return []
    if is_call(value):
        return [value]
    inside = numbered_steps(value) or nested_traffic([item for key, item in value.items() if key != "origin"])
    return inside or ([value] if first(value, "call_id", "tool_call_id") else [])


def nested_calls(value: Any) -> list[Call]:
    traffic = nested_traffic(value)
    replies = {str(first(found, *CALL_ID_KEYS)): found for found in traffic if not is_call(found)}
    calls = []
    for found in filter(is_call, traffic):
        reply = replies.get(str(first(found, *CALL_ID_KEYS)), found)
        calls.append(call_record(found) | outcome_of(reply))
    return calls
