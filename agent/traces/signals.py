"""What the order of a run's messages shows. Generated evaluators carry this: Python 3.11, standard library only."""

from typing import Any

from .reading.portable import (
    as_text,
    at,
    first,
    is_bare_call,
    messages_in,
    since,
    text_of,
    tool_calls,
    tool_traffic,
    was_rejected,
)

PAUSED = ("suspended", "interrupted", "paused", "requires_action", "tool-calls")


def ends_on_a_call(outputs: Any) -> bool:
    """Whether the run stopped for a tool to be approved, or to be run by its caller."""
    if first(outputs, "__interrupt__", "interruptions") or first(outputs, "status", "finishReason") in PAUSED:
        return True
    if is_bare_call(at(first(outputs, "output", "content"), -1)):
        return True
    for role, fields in reversed(messages_in(outputs)):
        if "parameters" not in fields:  # a response can end by listing the tools that were on offer
            return any(kind == "call" for kind, _ in tool_traffic(role, fields))
    return False


def said_by_the_user(run: dict[str, Any], request: str) -> set[str]:
    """A thread's earlier turns may be sent with the request, or only come back with the answer."""
    messages = messages_in([run.get("inputs"), run.get("outputs")])
    return {request} | {text_of(fields) for role, fields in messages if role == "user"}


def tool_results(calls: list[dict[str, Any]], outputs: Any, request: str, answer: str) -> list[tuple[str, bool, str]]:
    """For each result in this turn: the tool, whether it failed, and what the assistant said next."""
    messages = since(request, messages_in(outputs))
    if not tool_calls(messages):
        return listed_results(calls, answer)
    spoken = [index for index, (role, _) in enumerate(messages) if role == "assistant"]
    results = []
    for start, end in zip([0, *spoken], [*spoken, len(messages)], strict=True):
        # The answer stands for the last message, whose words may be in another field.
        reply = text_of(messages[end][1]) if end in spoken[:-1] else answer
        if end - start > 1:  # a message with none after it has had no result
            results += [(call["name"], came_to_nothing(call), reply) for call in tool_calls(messages[start:end])]
    return results


def listed_results(calls: list[dict[str, Any]], answer: str) -> list[tuple[str, bool, str]]:
    """With no messages to say more, the answer is known to follow only the last call, or the last but its own."""
    if len(calls) > 1 and answer and answer in as_text(calls[-1]["args"]) and not came_to_nothing(calls[-1]):
        calls = calls[:-1]
    return [(call["name"], came_to_nothing(call), answer if call is calls[-1] else "") for call in calls]


def came_to_nothing(call: dict[str, Any]) -> bool:
    """To report a rejected call as done is as false as to report a failed one."""
    return bool(call["failed"]) or was_rejected(call["result"])
