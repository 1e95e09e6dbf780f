"""Copies of a run with one thing changed, in the run's own shape, for a backtest to plant."""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from .reading.places import OPEN, Place, Steps
from .reading.portable import (
    PIECE_KEYS,
    RESULT_KEYS,
    TEXT_KEYS,
    at,
    first,
    joined_pieces,
    messages_in,
    parsed,
    text_of,
    tool_calls,
)
from .reading.roles import Reading
from .records import Run

TOOL_ERROR = "Error: the service did not respond."

_RESULT_FIELDS = ("content", "output", "result", "response", "observation")


def with_answer(reading: Reading, text: str) -> Run | None:
    """Every field that holds the answer gets the new text, since a graph's state often has it twice."""
    run = reading.run
    if reading.answer is None:
        return None
    for place in reading.places("answer"):
        # Read from the changed run, since one place can lie inside another.
        if Reading(run).text_at(place) == reading.answer:
            run = _changed(run, place.steps, lambda value, place=place: _reworded(value, place, text))  # type: ignore[misc]
    return run


def with_repeated_tool_call(reading: Reading, times: int) -> Run | None:
    """The last call, with its result, occurs `times` more times."""

    def repeat(items: list[Any], place: Place) -> list[Any]:
        if not place.holds_messages:
            return items + items[-1:] * times
        start = max((i for i, item in enumerate(items) if tool_calls(messages_in(item))), default=len(items))
        end = start + 1
        while end < len(items) and not any(
            text_of(fields) for role, fields in messages_in(items[end]) if role != "tool"
        ):
            end += 1
        return items[:start] + deepcopy(items[start:end]) * times + items[start:]

    return _with_calls(reading, repeat, lambda before, after: len(after) > len(before))


def with_failed_tool(reading: Reading) -> Run | None:
    """The last tool result becomes an error, and the answer stays as it is."""

    def fail(items: list[Any], place: Place) -> list[Any]:
        items = deepcopy(items)
        if place.holds_messages:
            holders = [holder for role, fields in messages_in(items) for holder in _result_holders(role, fields)]
        else:
            holders = items
        last = at(holders, -1)
        if isinstance(last, list) and last:
            last[-1] = TOOL_ERROR
        elif isinstance(last, dict):
            last[next((key for key in _RESULT_FIELDS if key in last), "result")] = TOOL_ERROR
            last.update({"status": "error"} if last.get("status") == "success" else {})
        return items

    return _with_calls(
        reading, fail, lambda *each: sum(c["failed"] for c in each[1]) > sum(c["failed"] for c in each[0])
    )


def _with_calls(
    reading: Reading, change: Callable[[list[Any], Place], list[Any]], worked: Callable[[list[Any], list[Any]], bool]
) -> Run | None:
    """Only the root's own fields are changed: a hosted evaluator sees nothing else."""
    run = reading.run
    for place in [*reversed(reading.conversation), *reading.places("tools")]:
        if reading.own_calls and isinstance(items := place.value(run), list):
            copy: Run = _changed(run, place.steps, lambda _, new=change(items, place): new)  # type: ignore[misc]  # noqa: B008
            if worked(reading.own_calls, Reading(copy).own_calls):
                return copy
    return None


def _result_holders(role: str, message: Any) -> list[Any]:
    blocks = first(message, "content", "parts")
    results = [
        first(block, *RESULT_KEYS) or block
        for block in (blocks if isinstance(blocks, list) else [])
        if first(block, *RESULT_KEYS)
        or str(first(block, "type", "part_kind")).endswith(("result", "return", "response"))
    ]
    return results or ([message] if role == "tool" and "arguments" not in message else [])


def _changed(value: Any, steps: Steps, change: Callable[[Any], Any]) -> Any:
    """Copies only what lies along the path."""
    if not steps:
        return change(value)
    if steps[0] is OPEN:
        return json.dumps(_changed(parsed(value), steps[1:], change), ensure_ascii=False)
    if at(value, steps[0]) is None:
        return value
    copy = value.copy()
    copy[steps[0]] = _changed(value[steps[0]], steps[1:], change)
    return copy


def _reworded(value: Any, place: Place, text: str) -> Any:
    if place.reader == "as_text":
        return text
    if place.reader == "joined_pieces":
        pieces = [index for index, chunk in enumerate(value) if joined_pieces([chunk])]
        key = next((key for key in PIECE_KEYS if value[pieces[0]].get(key)), None)
        whole = (
            value[pieces[0]] | {key: _with_text(value[pieces[0]][key], text)}
            if key
            else _with_text(value[pieces[0]], text)
        )
        return [whole if i == pieces[0] else chunk for i, chunk in enumerate(value) if i not in pieces[1:]]
    if place.reader == "text_of":
        return _with_text(value, text)
    reply = [fields for role, fields in messages_in(value) if role == "assistant" and text_of(fields)][-1]
    return _swapped(value, reply, _with_text(reply, text))


def _with_text(value: Any, text: str) -> Any:
    """The first piece of text becomes all of it, and the other pieces become empty."""
    if isinstance(value, list):
        pieces = [index for index, part in enumerate(value) if text_of(part)]
        new = {index: _with_text(value[index], text if index == pieces[0] else "") for index in pieces}
        return [new.get(index, part) for index, part in enumerate(value)]
    if isinstance(value, dict):
        return value | {key: _with_text(value[key], text) for key in TEXT_KEYS if text_of(value.get(key))}
    return text


def _swapped(value: Any, old: Any, new: Any) -> Any:
    if value is old:
        return new
    if isinstance(value, dict):
        return {key: _swapped(item, old, new) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    is_pair = len(value) == 2 and isinstance(value[0], str) and value[1] is old.get("content")
    return [value[0], new["content"]] if is_pair else [_swapped(item, old, new) for item in value]
