"""What a thread's or a trajectory's judge is given, under each of LangSmith's names."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from ..common.records import Json
from ..traces.reading.portable import parsed
from ..traces.records import Run
from ..traces.thread import messages_of

_TRAJECTORY_ROLES = {"user": "human", "assistant": "ai"}


def all_messages(run: Run) -> str:
    return _as_json({key: value for key, value in each.items() if key != "reasoning"} for each in messages_of(run))


def human_ai_pairs(run: Run) -> str:
    return _in_tags(_said_by(run, "user", "assistant"))


def first_human_last_ai(run: Run) -> str:
    return _in_tags(_said_by(run, "user")[:1] + _said_by(run, "assistant")[-1:])


def trajectory(run: Run) -> str:
    return _as_json(map(_as_step, messages_of(run, with_steps=True)))


SOURCES: dict[str, Callable[[Run], str]] = {
    source.__name__: source for source in (all_messages, human_ai_pairs, first_human_last_ai, trajectory)
}


def _said_by(run: Run, *roles: str) -> list[Json]:
    return [message for message in messages_of(run) if message["role"] in roles and message["content"]]


def _in_tags(messages: Iterable[Json]) -> str:
    return "\n\n".join(f"<{each['role']}>\n{each['content']}\n</{each['role']}>" for each in messages)


def _as_json(messages: Iterable[Json]) -> str:
    return "\n\n".join(json.dumps(message, indent=2, ensure_ascii=False, default=str) for message in messages)


def _as_step(message: Json) -> Json:
    step: Json = {"role": _TRAJECTORY_ROLES.get(message["role"], message["role"]), "content": message["content"]}
    if message.get("tool_call_id"):
        step["tool_call_id"] = message["tool_call_id"]
    if message.get("reasoning") or message.get("tool_calls"):
        step["content"] = _blocks(message)
    return step


def _blocks(message: Json) -> list[Any]:
    blocks = []
    if message.get("reasoning"):
        blocks.append({"type": "reasoning", "reasoning": message["reasoning"]})
    if message["content"]:
        blocks.append({"type": "text", "text": message["content"]})
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], parsed(call["function"]["arguments"])
        blocks.append({"type": "tool_call", "id": call["id"], "name": name, "args": arguments})
    return blocks
