"""What the order of a run's messages shows. Generated evaluators carry this: Python 3.11, standard library only."""

from typing import Any

from .reading.portable import messages_in, since, text_of, tool_calls, tool_traffic


def ends_on_a_call(outputs: Any) -> bool:
    """Whether the run stopped for a tool to be approved, or to be run by its caller."""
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
            results += [(call["name"], call["failed"], reply) for call in tool_calls(messages[start:end])]
    return results


def listed_results(calls: list[dict[str, Any]], answer: str) -> list[tuple[str, bool, str]]:
    """With no messages to say more, the answer is known to follow only the last call."""
    return [(call["name"], call["failed"], answer if call is calls[-1] else "") for call in calls]
