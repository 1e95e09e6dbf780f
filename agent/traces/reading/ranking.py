"""Walks one run's fields, and scores each that could hold a role.

Throughout, `named` is the score of the name that a value goes by, and 0 if that name says nothing.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..records import Run
from . import kinds, scores
from .names import name_score, names_another_exchange
from .places import MESSAGE_READERS, OPEN, Place, Steps
from .portable import at, is_bare_call, is_pair, opened

MAX_STEPS = 8
MAX_FIELDS = 60

_SPEAKERS = {"request": "user", "answer": "assistant", "instructions": "system"}
_LIST_READERS = {"context": "documents_text", "tools": "listed_calls"}
_WRAPPERS = ("data", "value")
"""Fields that go by the name of the object around them."""
_STATUS_KEYS = frozenset({"status", "success", "code", "statusCode"})
_ALTERNATIVE_REPLIES = ("choices", "candidates", "generations")
_STRUCTURED_REPLIES = ("structured_response", "structuredResponse", "structured_output")
_EMPTY: tuple[Any, ...] = (None, "", [], {})
_POSITIONAL = ("args", "prompts")

type Scored = Iterator[tuple[Place, float]]


def ranked(run: Run, role: str, *sides: str) -> dict[Place, float]:
    """Candidates among the run's inputs or outputs, best first."""
    found: dict[Place, float] = {}
    for side in sides:
        fields = run.get(side)
        if role == "answer" and isinstance(fields, dict):
            fields = {key: value for key, value in fields.items() if not _repeats_an_input(run, key, value)}
        if fields:
            for place, score in _in_value(fields, (side,), role, 0):
                depth = len(place.steps) - 2
                found[place] = score - scores.DEPTH_COST * depth
    if len(found) < 2:
        return found
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _repeats_an_input(run: Run, key: str, value: Any) -> bool:
    """A graph's final state repeats what it was given."""
    return isinstance(value, str) and value != "" and value == at(run, "inputs", key)


def _in_value(value: Any, steps: Steps, role: str, named: int) -> Scored:
    if len(steps) > MAX_STEPS:
        return
    if isinstance(value, str) and kinds.may_open(value):
        inside = _in_json_text(value, steps, role)
        if inside:
            yield from inside
            return
    if named and role in _LIST_READERS and isinstance(value, str | list):
        yield Place(steps, _LIST_READERS[role]), named
    elif isinstance(value, dict) and not kinds.is_message(value):
        yield from _in_fields(value, steps, role, named)
    elif role not in _SPEAKERS:
        return
    elif isinstance(value, list):
        yield from _in_list(value, steps, role, named)
    elif isinstance(value, dict):
        yield from _in_messages(value, steps, role, kinds.speakers_in(value))
    else:
        score = _scalar_score(value, role, named)
        if score is not None:
            yield Place(steps, "as_text"), score


def _in_json_text(text: str, steps: Steps, role: str) -> list[tuple[Place, float]]:
    """Only sure places count: otherwise the JSON as a whole is what was said."""
    value = opened(text)
    if value is text:
        return []
    return [(place, score) for place, score in _in_value(value, (*steps, OPEN), role, 0) if score > scores.UNFILLED]


def _scalar_score(value: Any, role: str, named: int) -> float | None:
    """An answer may be empty or a number. The other roles must say something."""
    if not value and role != "answer":
        return None
    if not named:
        return scores.prose_score(value) if isinstance(value, str) and role != "instructions" else None
    if role == "answer":
        return scores.UNFILLED if value is None or isinstance(value, bool) else named
    return named if isinstance(value, str) else scores.WHOLE_FIELD


def _in_fields(fields: dict[str, Any], steps: Steps, role: str, named: int) -> Scored:
    has_data = False
    for key, value in islice(fields.items(), MAX_FIELDS):
        score = name_score(key, role)
        if key in _WRAPPERS:
            score = score or named
        elif key == "message" and role == "answer" and isinstance(value, str) and fields.keys() & _STATUS_KEYS:
            score = scores.STATUS_MESSAGE
        if score is not None:
            has_data = has_data or value not in _EMPTY
            if score or role in ("request", "answer") or _may_have_fields(value):
                yield from _in_value(value, (*steps, key), role, score)
    if role == "answer" and steps[-1] in _STRUCTURED_REPLIES and fields:
        yield Place(steps, "as_text"), scores.STRUCTURED_REPLY
    elif role in ("request", "answer"):
        if named:
            yield Place(steps, "as_text"), scores.WHOLE_FIELD
        elif has_data:
            yield Place(steps, "as_text"), scores.LAST_RESORT


def _may_have_fields(value: Any) -> bool:
    return kinds.may_open(value) if isinstance(value, str) else isinstance(value, (dict, list))


def _in_list(items: list[Any], steps: Steps, role: str, named: int) -> Scored:
    if steps[-1] in _ALTERNATIVE_REPLIES:
        yield from _in_value(at(items, 0), (*steps, 0), role, named)
        return
    stream_reader = _stream_reader(items, named) if role == "answer" else None
    if stream_reader:
        yield Place(steps, stream_reader), scores.CONVERSATION
        return
    speakers = kinds.speakers_in(items)
    yield from _in_messages(items, steps, role, speakers)
    if kinds.is_message_list(items) or is_pair(items):
        return
    if named and kinds.is_text_blocks(items):
        yield Place(steps, "text_of"), named
    elif named and not items and len(steps) > 2:  # more likely a table with no rows than a blank reply
        yield Place(steps, "text_of"), scores.UNKNOWN_NAME
    elif named and (kinds.is_blocks(items) or all(map(is_bare_call, items))):
        yield Place(steps, "text_of"), scores.UNFILLED if role == "answer" else scores.LAST_RESORT
    elif items and role != "instructions":
        yield from _in_items(items, steps, role, named, has_messages=bool(speakers))


def _stream_reader(items: list[Any], named: int) -> str | None:
    if (named and kinds.is_token_stream(items)) or kinds.is_chunk_stream(items):
        return "text_of"
    return "joined_pieces" if kinds.is_piece_stream(items) else None


def _in_messages(value: Any, steps: Steps, role: str, speakers: set[str]) -> Scored:
    place, name = Place(steps, MESSAGE_READERS[role]), str(steps[-1])
    if _SPEAKERS[role] in speakers:
        yield place, scores.UNFILLED if names_another_exchange(name) else scores.CONVERSATION
    elif role == "answer" and (speakers or (name == "messages" and not value)):
        yield place, scores.UNFILLED


def _in_items(items: list[Any], steps: Steps, role: str, named: int, *, has_messages: bool) -> Scored:
    """Positional arguments lead with the request, and a stream of updates ends with the answer."""
    is_positional = steps[-1] in _POSITIONAL or kinds.is_text_with_extras(items)
    index = _first_with_words(items) if is_positional else -1
    one_item_counts = is_positional or len(items) == 1 or steps[-1] == "messages"
    if one_item_counts:
        yield from _in_value(items[index], (*steps, index), role, named)
    elif has_messages or (named and not isinstance(items[index], str)):
        yield from _in_value(items[index], (*steps, index), role, 0)
    yield Place(steps, "as_text"), scores.NAMED_LIST if named and not one_item_counts else scores.UNKNOWN_NAME


def _first_with_words(items: list[Any]) -> int:
    for index, item in enumerate(items):
        if isinstance(item, str | dict | list):
            return index
    return 0
