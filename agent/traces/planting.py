"""Copies of a run with one thing changed, in the run's own shape, for a backtest to plant.

Only the root's own fields are changed, since a hosted evaluator sees nothing else. Each function returns None where
the change does not fit the run.
"""

from copy import deepcopy
from typing import Any

from .reading.places import Place
from .reading.portable import RESULT_KEYS, first, messages_in, text_of, tool_calls, tool_traffic
from .reading.rewording import reworded, with_value
from .reading.roles import Reading
from .records import Run

TOOL_ERROR = "Error: the service did not respond."

_RESULT_FIELDS = ("content", "output", "result", "response", "observation")


def with_answer(reading: Reading, text: str) -> Run | None:
    """Every field that holds the answer gets the new text, since a graph's state often has it twice."""
    answer = reading.answer
    if answer is None:
        return None
    run = reading.run
    for place in dict.fromkeys([*reading.places("answer"), *reading.candidates("answer")]):
        # Read from the changed run, since one place can lie inside another.
        if reading.of(run).text_at(place) == answer:
            run = reworded(run, place, text)
    return run


def with_repeated_tool_call(reading: Reading, times: int) -> Run | None:
    """The last call, with its result, occurs `times` more times."""
    for place, items in _lists_with_calls(reading):
        start, end = _last_call_span(items) if place.holds_messages else (len(items) - 1, len(items))
        repeats = deepcopy(items[start:end]) * times
        copy = with_value(reading.run, place, items[:start] + repeats + items[start:])
        if len(reading.of(copy).own_calls) > len(reading.own_calls):
            return copy
    return None


def with_failed_tool(reading: Reading) -> Run | None:
    """The last tool result becomes an error, and the answer stays as it is."""
    for place, original in _lists_with_calls(reading):
        items = deepcopy(original)
        results = _results_in(items) if place.holds_messages else items
        if not results:
            continue
        _make_error(results[-1])
        copy = with_value(reading.run, place, items)
        if _failures(reading.of(copy)) > _failures(reading):
            return copy
    return None


def _lists_with_calls(reading: Reading) -> list[tuple[Place, list[Any]]]:
    """The lists that may hold the run's last call, the likeliest first."""
    if not reading.own_calls:
        return []
    places = [*reversed(reading.conversation), *reading.places("tools")]
    values = [(place, place.value(reading.run)) for place in places]
    return [(place, value) for place, value in values if isinstance(value, list)]


def _last_call_span(messages: list[Any]) -> tuple[int, int]:
    """From the last message that calls a tool, up to the next in which someone speaks."""
    calling = [index for index, message in enumerate(messages) if tool_calls(messages_in(message))]
    if not calling:
        return 0, 0
    end = calling[-1] + 1
    while end < len(messages) and not _someone_speaks(messages[end]):
        end += 1
    return calling[-1], end


def _someone_speaks(message: Any) -> bool:
    return any(text_of(fields) for role, fields in messages_in(message) if role != "tool")


def _results_in(messages: list[Any]) -> list[Any]:
    """The objects that hold the tools' results. A result block counts before the message around it."""
    results = []
    for role, message in messages_in(messages):
        parts = [part for kind, part in tool_traffic(role, message) if kind == "result"]
        blocks = [part for part in parts if part is not message]
        results += [first(part, *RESULT_KEYS) or part for part in blocks or parts]
    return results


def _make_error(result: Any) -> None:
    """The result is an (action, observation) pair or a record."""
    if isinstance(result, list) and result:
        result[-1] = TOOL_ERROR
    elif isinstance(result, dict):
        field = next((key for key in _RESULT_FIELDS if key in result), "result")
        result[field] = TOOL_ERROR
        if result.get("status") == "success":
            result["status"] = "error"


def _failures(reading: Reading) -> int:
    return sum(call["failed"] for call in reading.own_calls)
