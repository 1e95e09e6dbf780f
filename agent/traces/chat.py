"""Messages of any framework in OpenAI's chat form, and a conversation built up from turns that may overlap."""

import json
from collections.abc import Iterator
from typing import Any

from ..common.records import Json
from .reading.calls import CALL_ID_KEYS, CALL_KEYS
from .reading.portable import RESULT_KEYS, as_text, call_record, first, messages_in, parsed, text_of, tool_traffic


def chat_messages(value: Any) -> list[Json]:
    """Each has `role` and `content`, and may have `tool_calls`, `tool_call_id` or `reasoning`."""
    return [message for role, fields in messages_in(value) for message in _converted(role, fields)]


def call_message(call_id: str, name: str, arguments: Any) -> Json:
    return {"role": "assistant", "content": "", "tool_calls": [_call(call_id, name, arguments)]}


def result_message(call_id: str, result: Any) -> Json:
    content = text_of(result) if isinstance(result, list) else ""
    return {"role": "tool", "content": content or as_text(result), "tool_call_id": call_id}


class Chat:
    """LangSmith says that it removes overlaps, but not how. Here only history is dropped, never what a turn adds."""

    def __init__(self) -> None:
        self.messages: list[Json] = []

    def add_turn(self, given: list[Json], returned: list[Json]) -> None:
        reply = self.add_request(given, returned)
        self.messages += reply

    def add_request(self, given: list[Json], returned: list[Json]) -> list[Json]:
        """Adds what leads up to a turn's reply, and returns the messages of that reply."""
        self._add_instructions([*given, *returned])
        given, reply = _split(_spoken(given), _spoken(returned))
        replies = [place for place, message in enumerate(given) if message["role"] == "assistant"]
        history_length = replies[-1] + 1 if replies else 0
        self._add_unseen(given[:history_length])
        request = given[history_length:]
        self.messages += request[self._already_waiting(request) :]
        return reply

    def add_step(self, given: list[Json], returned: list[Json]) -> None:
        """A model call within a turn, where a request that comes again is not the user repeating it."""
        self._add_instructions(given)
        self._add_unseen(_spoken(given))
        self.messages += _spoken(returned)

    def _add_instructions(self, messages: list[Json]) -> None:
        """Each once, ahead of the request that it came with."""
        place = len(self.messages)
        while place and self.messages[place - 1]["role"] == "user":
            place -= 1
        for message in reversed(messages):
            if message["role"] == "system" and message not in self.messages:
                self.messages.insert(place, message)

    def _add_unseen(self, history: list[Json]) -> None:
        """A history may be whole, a window on the latest messages, or without its tool calls."""
        known = [_identity(message) for message in self.messages]
        merged: list[Json] = []
        unseen: list[Json] = []
        done = 0
        for message in history:
            try:
                place = known.index(_identity(message), done)
            except ValueError:
                unseen.append(message)
                continue
            merged += [*self.messages[done:place], *unseen, self.messages[place]]
            unseen, done = [], place + 1
        self.messages = [*merged, *self.messages[done:], *unseen]

    def _already_waiting(self, request: list[Json]) -> int:
        """How many of its messages an earlier turn left unanswered. The last one is always new."""
        spoken = _spoken(self.messages)
        for length in range(len(request) - 1, 0, -1):
            if _identities(spoken[-length:]) == _identities(request[:length]):
                return length
        return 0


def _split(given: list[Json], returned: list[Json]) -> tuple[list[Json], list[Json]]:
    """What came before the reply, and the reply. A graph returns its whole state, which repeats the request."""
    identities = _identities(returned)
    if not given or _identity(given[-1]) not in identities:
        return given, returned
    end = len(identities) - identities[::-1].index(_identity(given[-1]))
    return max(given, returned[:end], key=len), returned[end:]


def _spoken(messages: list[Json]) -> list[Json]:
    return [message for message in messages if message["role"] != "system"]


def _identities(messages: list[Json]) -> list[tuple[object, ...]]:
    return [_identity(message) for message in messages]


def _identity(message: Json) -> tuple[object, ...]:
    calls = [(call["id"], call["function"]["name"]) for call in message.get("tool_calls", ())]
    return message["role"], message["content"].strip(), message.get("tool_call_id"), calls


def _converted(role: str, fields: Any) -> Iterator[Json]:
    """Anthropic puts tool results inside a user's message, so one message can become several."""
    calls, has_results = [], False
    for kind, part in tool_traffic(role, fields):
        inner = first(part, *CALL_KEYS, *RESULT_KEYS) or part
        call_id = str(first(part, *CALL_ID_KEYS) or first(inner, *CALL_ID_KEYS) or "")
        if kind == "call":
            record = call_record(inner)
            calls.append(_call(call_id, record["name"], record["args"]))
        else:
            has_results = True
            yield result_message(call_id, first(inner, "content", "output", "result", "response"))
    text = "" if role == "tool" else text_of(fields)
    if has_results and not (text or calls):
        return
    message: Json = {"role": "assistant" if calls else role, "content": text}
    if calls:
        message["tool_calls"] = calls
    if reasoning := _reasoning(fields):
        message["reasoning"] = reasoning
    yield message


def _call(call_id: str, name: str, arguments: Any) -> Json:
    written = json.dumps(parsed(arguments), ensure_ascii=False, default=str)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": written}}


def _reasoning(fields: Any) -> str:
    blocks = first(fields, "content")
    if not isinstance(blocks, list):
        return ""
    return "".join(text_of(first(block, "reasoning", "thinking")) for block in blocks)
