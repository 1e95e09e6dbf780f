"""Finds the fields of a run that could hold each role, and ranks them by name and content."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ..records import Run
from . import portable
from .portable import PIECE_KEYS, TEXT_KEYS, at, first, messages_in, parsed, text_of

OPEN = None
"""The step of a path that opens JSON held in a string."""
MAX_STEPS = 8
MAX_FIELDS = 60

# Scores. A name's score falls by one for each place down its list, and every score by DEPTH_COST for each level.
BEST_NAME, CONVERSATION, FAIR_NAME, NAME_IN_PART, UNFILLED, WHOLE_FIELD, UNKNOWN_NAME = 130, 105, 95, 65, 50, 28, 20
STATUS_MESSAGE = UNFILLED + 3
DEPTH_COST = 2
CONFIDENT = 42
"""A field with an unknown name stays below this, however much prose it holds."""

_NAMES = {
    "request": (
        "",
        "question user_message user_input user_query query user_prompt message input request prompt input_text task "
        "utterance text content msg q instruction messages prompts args topic goal body inquiry description inputs",
    ),
    "answer": (
        "final_answer final_response final_output answer response reply output_text output result completion "
        "generation assistant_message",
        "text content final_report summary message translation raw report outputs answers draft body",
    ),
    "context": (
        "",
        "context contexts documents docs source_documents source_nodes passages chunks retrieved sources "
        "search_results snippets evidence document transcript article knowledge",
    ),
    "instructions": ("", "system_prompt system system_instruction system_instructions system_message instructions"),
    "tools": ("", "tool_calls intermediate_steps tools_used tools_called tool_trace tool_history trajectory"),
}
_MESSAGE_READERS = {"request": "last_request", "answer": "last_reply", "instructions": "system_text"}
_SPEAKERS = {"request": "user", "answer": "assistant", "instructions": "system"}
_BOOKKEEPING = re.compile(
    r"(?:^|_)(?:ids?|uuid|model|status|type|role|usage|tokens?|metadata|meta|time|timestamp|at|ms|latency|version|key"
    r"|error|errors|reason|count|cost|headers|schema|format|language|lang|locale|fingerprint|temperature|info|mode)$"
    r"|^(?:self|cls|lc|object|created|tools|functions|tool_choice|config|options|llm_output|additional_kwargs|run"
    r"|logprobs|service_tier|provider|name|stream|reasoning|thinking|thought|interrupt)$"
)
_EARLIER = re.compile(r"history|previous|past|memory|examples?|expected|reference|scratchpad")
_ENVELOPE = {"status", "success", "code", "statusCode"}
_FIELD_NAME = re.compile(r"[\w .:-]{1,60}")

type Steps = tuple[str | int | None, ...]


class Place(NamedTuple):
    """A field, and the function of `portable.py` that reads a role from it."""

    steps: Steps
    reader: str

    @property
    def path(self) -> str:
        return path_text(self.steps)

    @property
    def holds_messages(self) -> bool:
        return self.reader in _MESSAGE_READERS.values()

    def value(self, run: Run) -> Any:
        value: Any = run
        for step in self.steps:
            value = parsed(value) if step is OPEN else at(value, step)
        return value

    def read(self, run: Run) -> Any:
        reader: Callable[[Any], Any] = getattr(portable, self.reader)
        return reader(messages_in(self.value(run)) if self.holds_messages else self.value(run))

    @property
    def source(self) -> str:
        """Python for what the reader is given."""
        code, pending = "run", []
        for step in (*self.steps, OPEN):
            if step is not OPEN:
                pending.append(json.dumps(step, ensure_ascii=False))
                continue
            value = f"at({code}, {', '.join(pending)})" if pending else code
            code, pending = f"parsed({value})", []
        return f"messages_in({value})" if self.holds_messages else value


def path_text(steps: Steps) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps if step is not OPEN)[1:]


def ranked(run: Run, role: str, *sides: str) -> dict[Place, float]:
    """Candidates among the run's inputs or outputs, best first."""
    found: dict[Place, float] = {}
    for side in sides:
        fields = run.get(side)
        if role == "answer" and isinstance(fields, dict):
            # A graph's final state repeats what it was given.
            fields = {k: v for k, v in fields.items() if not (v and isinstance(v, str) and v == at(run, "inputs", k))}
        if fields:
            found.update(_candidates(fields, (side,), role, 0))
    scores = {place: score - DEPTH_COST * (len(place.steps) - 2) for place, score in found.items()}
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _candidates(value: Any, steps: Steps, role: str, named: int) -> Iterator[tuple[Place, float]]:
    """`named` is the score of the name that this value goes by."""
    if len(steps) > MAX_STEPS:
        return
    if isinstance(value, str) and value[:1] in ("{", "[") and (opened := parsed(value)) is not value:
        inner = [found for found in _candidates(opened, (*steps, OPEN), role, 0) if found[1] > UNFILLED]
        if inner:
            yield from inner
            return
    if named and role in ("context", "tools"):
        reader = "documents_text" if role == "context" else "listed_calls"
        if isinstance(value, str | list):
            yield Place(steps, reader), named
            return
    if isinstance(value, dict) and not _is_message(value):
        yield from _in_fields(value, steps, role, named)
    elif isinstance(value, dict | list):
        if role in _SPEAKERS:
            yield from _in_sequence(value, steps, role, named)
    elif named and role in _SPEAKERS:
        unfilled = value is None or isinstance(value, bool) or (role != "answer" and not isinstance(value, str))
        if role == "answer" or value:
            yield Place(steps, "as_text"), (UNFILLED if role == "answer" else WHOLE_FIELD) if unfilled else named
    elif isinstance(value, str) and (role == "answer" or (role == "request" and value)):
        yield Place(steps, "as_text"), UNKNOWN_NAME + min(value.count(" "), 18) + len(value) / (len(value) + 100)


def _in_fields(fields: dict[str, Any], steps: Steps, role: str, named: int) -> Iterator[tuple[Place, float]]:
    has_data = False
    for key, value in list(fields.items())[:MAX_FIELDS]:
        score = _name_score(key, role)
        if key in ("data", "value"):
            score = score or named
        elif key == "message" and role == "answer" and isinstance(value, str) and fields.keys() & _ENVELOPE:
            score = STATUS_MESSAGE
        if score is not None:
            has_data = has_data or value not in (None, "", [], {})
            yield from _candidates(value, (*steps, key), role, score)
    if role in ("request", "answer") and (has_data or named):
        yield Place(steps, "as_text"), WHOLE_FIELD if named else 0


def _in_sequence(value: Any, steps: Steps, role: str, named: int) -> Iterator[tuple[Place, float]]:
    """A message, or a list of anything."""
    if steps[-1] in ("choices", "candidates", "generations") and isinstance(value, list):
        yield from _candidates(at(value, 0), (*steps, 0), role, named)
        return
    if role == "answer" and _is_stream(value, named):
        yield Place(steps, "text_of"), CONVERSATION
        return
    if role == "answer" and _is_in_pieces(value):
        yield Place(steps, "joined_pieces"), CONVERSATION
        return
    speakers = {speaker for speaker, fields in messages_in(value) if _has_body(fields)}
    if speakers or steps[-1] == "messages":
        spoke = _SPEAKERS[role] in speakers
        if spoke or (role == "answer" and (speakers or not value)):
            earlier = _EARLIER.search(str(steps[-1]))
            yield Place(steps, _MESSAGE_READERS[role]), CONVERSATION if spoke and not earlier else UNFILLED
    if isinstance(value, dict) or any(_is_message(item) for item in value[:1] + value[-1:]) or _is_pair(value):
        return
    if named and value and all(first(item, "type") or at(item, "text") for item in value) and text_of(value):
        yield Place(steps, "text_of"), named
    elif named and all(isinstance(item, dict) and "type" in item for item in value):
        yield Place(steps, "text_of"), UNFILLED if role == "answer" else 0
    elif value and role != "instructions":
        # Positional arguments lead with the request; a stream of updates ends with the answer.
        is_tuple = isinstance(value[0], str) and len(value) > 1 and not any(isinstance(v, str) for v in value[1:])
        positional = steps[-1] in ("args", "prompts") or is_tuple
        index = (
            next((i for i, item in enumerate(value) if isinstance(item, str | dict | list)), 0) if positional else -1
        )
        single = positional or len(value) == 1 or steps[-1] == "messages"
        if single or (named and not isinstance(value[index], str)) or speakers:
            yield from _candidates(value[index], (*steps, index), role, named if single else 0)
        yield Place(steps, "as_text"), WHOLE_FIELD + 14 if named and not single else UNKNOWN_NAME


def _has_body(fields: Any) -> bool:
    return any(key in fields for key in (*TEXT_KEYS, "tool_calls", "call_id"))


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and value[0] in portable.ROLES


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return _is_pair(value)
    kind = at(value, "id", -1) or first(value, "role", "sender", "speaker", "type", "kind")
    if not kind or str(kind).lower().removesuffix("chunk").removesuffix("message") not in portable.ROLES:
        return False
    return _has_body(messages_in(value)[0][1])


def _is_stream(value: Any, named: int) -> bool:
    """Whether a list holds the pieces of one reply."""
    if not isinstance(value, list) or len(value) < 2 or _is_pair(value):
        return False
    if all(isinstance(item, str) for item in value):
        return bool(named) and any(item != item.strip() or not item for item in value)
    kinds = (str(at(item, "id", -1) or first(item, "object", "type")).lower() for item in value)
    return any("chunk" in kind or "delta" in kind for kind in kinds) or at(value, 0, "choices", 0, "delta") is not None


def _is_in_pieces(value: Any) -> bool:
    """Whether a list of dicts is a stream, and not a list of whole results."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return False
    if at(value, 0, "done") is False and at(value, -1, "done") is True:
        return bool(portable.joined_pieces(value))
    pieces = [item for item in value if item.keys() <= set(PIECE_KEYS) and len(item) == 1]
    is_delta = any("contentBlockDelta" in item for item in pieces)
    texts = [text for item in pieces for text in item.values() if isinstance(text, str)]
    return is_delta or (len(texts) > 1 and (len(pieces) < len(value) or _is_stream(texts, 1)))


def names_an_answer(key: str) -> bool:
    return key == "messages" or (_name_score(key, "answer") or 0) > NAME_IN_PART


@lru_cache(maxsize=4096)
def _name_score(key: str, role: str) -> int | None:
    """0 for a name that says nothing, and None for one that rules the field out."""
    if not _FIELD_NAME.fullmatch(key):
        return None
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower())
    name = "_".join(words)
    best, fair = (names.split() for names in _NAMES[role])
    if name in best + fair:
        return BEST_NAME - best.index(name) if name in best else FAIR_NAME - fair.index(name)
    if _BOOKKEEPING.search(name):
        return None
    if role in ("instructions", "tools"):
        return 0
    parts = [rank for rank, known in enumerate(best + fair) if known in words[-1:] or known == "retrieved" in words]
    if role != "context":
        if name in _NAMES["instructions"][1].split() or "system" in words or name in _NAMES["tools"][1].split():
            return None
        if (
            role == "answer"
            and not parts
            and _name_score(key, "context")
            and name not in ("article", "document", "transcript")
        ):
            return None
        if role == "answer" and words and words[-1] in ("question", "query", "input", "prompt", "request"):
            return 0
        parts = parts or [rank + 4 for rank, known in enumerate((best + fair)[:8]) if known in words]
    return max(NAME_IN_PART - parts[0] // 2, UNFILLED + 1) if parts and not _EARLIER.search(name) else 0
