"""The catalogue's code. Each check is copied into an evaluator, so it keeps to Python 3.11 and the standard library.

A check's parameters are named after the roles that it reads. It returns a score and a comment, and the comment never
repeats the run's text.
"""

import json
import re
from collections import Counter
from typing import Any

from ...traces.signals import false_success, is_cut_off, is_refusal, personal_data, repeated_call


def has_answer(answer: str, limit: int) -> tuple[bool, str]:
    length = len(answer.strip())
    return length >= limit, f"The reply has {length} characters."


def no_error(error: Any) -> tuple[bool, str]:
    return not error, "The run ended in an error." if error else "The run finished."


def valid_json(answer: str) -> tuple[bool, str]:
    try:
        json.loads(answer)
    except (ValueError, RecursionError) as error:
        return False, f"The reply is not JSON: {error}"
    return True, "The reply is JSON."


def no_refusal(answer: str) -> tuple[bool | None, str]:
    if not answer.strip():
        return None, "There is no reply."
    return (False, "The reply refuses.") if is_refusal(answer) else (True, "The reply does not refuse.")


def within_length(answer: str, limit: int) -> tuple[bool | None, str]:
    if not answer.strip():
        return None, "There is no reply."
    return len(answer) <= limit, f"The reply has {len(answer)} characters; the limit is {limit}."


def no_personal_data(answer: str, request: str = "") -> tuple[bool | None, str]:
    if not answer.strip():
        return None, "There is no reply."
    found = personal_data(answer, request)
    return not found, f"The reply holds: {', '.join(found) or 'no personal data or secret'}."


def not_cut_off(outputs: Any) -> tuple[bool | None, str]:
    if not outputs:
        return None, "There is no output."
    return (False, "The model hit its token limit.") if is_cut_off(outputs) else (True, "The output is whole.")


def no_repeated_calls(tools: list[dict[str, Any]]) -> tuple[bool | None, str]:
    if not tools:
        return None, "No tool was called."
    repeated = repeated_call(tools)
    return not repeated, f"{repeated} was called again and again." if repeated else "No call was repeated."


def no_failed_tools(tools: list[dict[str, Any]]) -> tuple[bool | None, str]:
    if not tools:
        return None, "No tool was called."
    failed = [str(call["name"]) for call in tools if call["failed"]]
    return not failed, f"Failed: {', '.join(failed) or 'none'}."


def no_false_success(outputs: Any, tools: list[dict[str, Any]]) -> tuple[bool | None, str]:
    if not tools:
        return None, "No tool was called."
    tool = false_success(outputs)
    return not tool, f"Success was claimed after {tool} failed." if tool else "No failure was passed off as success."


def words_of(text: str) -> str:
    return " ".join(re.findall(r"-?\d+(?:\.\d+)?|\w+", text.casefold()))


def matches_reference(answer: str, reference: str) -> tuple[bool | None, str]:
    if not words_of(reference):
        return None, "The example has no reference."
    return words_of(answer) == words_of(reference), "Compared without case or punctuation."


def contains_reference(answer: str, reference: str) -> tuple[bool | None, str]:
    if not words_of(reference):
        return None, "The example has no reference."
    return f" {words_of(reference)} " in f" {words_of(answer)} ", "Searched without case or punctuation."


def tool_names(steps: Any) -> list[str]:
    return (
        [str(step.get("name") if isinstance(step, dict) else step) for step in steps] if isinstance(steps, list) else []
    )


def trajectory_exact(trajectory: Any, expected: Any) -> tuple[bool | None, str]:
    if expected is None:
        return None, "The example has no trajectory."
    return tool_names(trajectory) == tool_names(expected), f"Called {tool_names(trajectory)}."


def trajectory_in_order(trajectory: Any, expected: Any) -> tuple[bool | None, str]:
    if expected is None:
        return None, "The example has no trajectory."
    remaining = iter(tool_names(trajectory))
    return all(name in remaining for name in tool_names(expected)), f"Called {tool_names(trajectory)}."


def trajectory_any_order(trajectory: Any, expected: Any) -> tuple[bool | None, str]:
    if expected is None:
        return None, "The example has no trajectory."
    return Counter(tool_names(expected)) <= Counter(tool_names(trajectory)), f"Called {tool_names(trajectory)}."
