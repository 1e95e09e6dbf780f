"""Writes made-up messages the way an application writes its real ones.

From a real message it takes only the keys that lead to the text, and the fixed words that name a speaker or a block.
"""

import json
from collections.abc import Sequence
from typing import Any

from ...common.records import Json
from ...traces.reading.portable import PIECE_KEYS, TEXT_KEYS, at, is_pair, messages_in, speaker_of, text_of
from ..catalogue.example import Exchange, ToolUse

_KIND_KEYS = ("role", "sender", "speaker", "type", "kind", "part_kind", "block_type")
_BLOCK_KINDS = ("message", "text", "input_text", "output_text", "user-prompt", "Document")
_KEYS_TO_TEXT = (*TEXT_KEYS, *PIECE_KEYS, "page_content", "pageContent", "node", "data")
_LANGCHAIN_TYPES = {"user": "human", "assistant": "ai", "system": "system", "tool": "tool"}
_LANGCHAIN_CLASSES = {"human": "HumanMessage", "ai": "AIMessage", "system": "SystemMessage", "tool": "ToolMessage"}


def shaped_like(real: Any, text: str) -> Any:
    """The text, in as much of the real value's wrapping as leads to its own text."""
    if is_pair(real):
        return [real[0], text]
    if isinstance(real, list):
        return [shaped_like(next(filter(_has_text, real), ""), text)]
    if not isinstance(real, dict):
        return text
    kinds = {key: real[key] for key in _KIND_KEYS if real.get(key) in _BLOCK_KINDS or speaker_of({key: real.get(key)})}
    if "source" in real and not speaker_of(kinds) and speaker_of(real):  # the source is an agent's own name
        kinds = {"type": "TextMessage", "source": speaker_of(real)}
    key = next((key for key in _KEYS_TO_TEXT if _has_text(real.get(key))), "content")
    return kinds | {key: shaped_like(real.get(key), text)}


def _has_text(value: Any) -> bool:
    if isinstance(value, dict) and not text_of(value) and value.get("type") in (None, "Document", "constructor"):
        return any(_has_text(value.get(key)) for key in _KEYS_TO_TEXT)
    return any(map(_has_text, value)) if isinstance(value, list) else bool(text_of(value))


def whole_messages(value: Any) -> list[Any]:
    """As `messages_in` finds them, but each with its wrapping."""
    if is_pair(value) or (isinstance(value, dict) and speaker_of(value)):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    return [message for item in value for message in whole_messages(item)] if isinstance(value, list) else []


class MessageForm:
    """How the messages in one field are written."""

    def __init__(self, seen: Sequence[Any]) -> None:
        self._is_serialised = any(at(message, "lc") for message in seen)
        self._provider = _provider_of(seen)
        self._spoken: dict[str, Any] = {}
        self.speakers = set()
        for message in seen:
            [(speaker, fields)] = messages_in(message)
            self.speakers.add(speaker)
            if text_of(fields):
                self._spoken.setdefault(speaker, message)

    def said(self, speaker: str, text: str) -> Any:
        if speaker in self._spoken and not self._is_serialised:
            return shaped_like(self._spoken[speaker], text)
        if self._provider == "langchain":
            return self._langchain(speaker, content=text)
        return {"role": speaker, "content": text}

    def reply(self, turn: Exchange) -> list[Any]:
        if turn.answer is None:
            return []
        if not turn.is_cut_off:
            return [self.said("assistant", turn.answer)]
        if self._provider == "langchain":
            return [self._langchain("assistant", content=turn.answer, response_metadata={"finish_reason": "length"})]
        marks: dict[str, Json] = {
            "responses": {"incomplete_details": {"reason": "max_output_tokens"}},
            "anthropic": {"stop_reason": "max_tokens"},
        }
        message = self.said("assistant", turn.answer)
        return [] if is_pair(message) else [message | marks.get(self._provider, {"finish_reason": "length"})]

    def tool_messages(self, tools: Sequence[ToolUse], turn_number: int) -> list[Json]:
        messages = []
        for number, tool in enumerate(tools, start=1):
            call, result = self._call_and_result(tool, f"call_{turn_number}_{number}")
            messages += [call] if tool.result is None else [call, result]
        return messages

    def _call_and_result(self, tool: ToolUse, call_id: str) -> tuple[Json, Json]:
        name, args, result = tool.name, tool.args, tool.result
        match self._provider:
            case "langchain":
                return (
                    self._langchain("assistant", content="", tool_calls=[{"name": name, "args": args, "id": call_id}]),
                    self._langchain("tool", name=name, content=result, tool_call_id=call_id),
                )
            case "responses":
                return (
                    {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(args)},
                    {"type": "function_call_output", "call_id": call_id, "output": result},
                )
            case "anthropic":
                use = {"type": "tool_use", "id": call_id, "name": name, "input": args}
                outcome = {"type": "tool_result", "tool_use_id": call_id, "content": result}
                return {"role": "assistant", "content": [use]}, {"role": "user", "content": [outcome]}
            case "gemini":
                response = {"name": name, "response": {"result": result}}
                return (
                    {"role": "model", "parts": [{"function_call": {"name": name, "args": args}}]},
                    {"role": "user", "parts": [{"function_response": response}]},
                )
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        return (
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "name": name, "content": result, "tool_call_id": call_id},
        )

    def _langchain(self, speaker: str, **fields: Any) -> Json:
        message = {"type": _LANGCHAIN_TYPES[speaker], **fields}
        if not self._is_serialised:
            return message
        path = ["langchain", "schema", "messages", _LANGCHAIN_CLASSES[message["type"]]]
        return {"lc": 1, "type": "constructor", "id": path, "kwargs": message}


def _provider_of(messages: Sequence[Any]) -> str:
    for message in messages:
        kind = at(message, "type")
        if at(message, "lc") or kind in ("human", "ai"):
            return "langchain"
        if at(message, "stop_reason") or at(message, "content", -1, "type") in ("tool_use", "tool_result"):
            return "anthropic"
        if kind == "function_call" or at(message, "content", 0, "type") == "output_text":
            return "responses"
        if at(message, "parts") and at(message, "role"):
            return "gemini"
    return "chat completions"
