"""Cases for a judge of threads or trajectories. LangSmith rewrites those in one form, so they need no project's own."""

import json

from ..common.records import Json
from .cases import Case
from .catalogue.example import Example, Exchange


def conversation_case(example: Example) -> Case:
    given = [{"role": "system", "content": text} for text in (example.instructions, example.context) if text]
    for number, turn in enumerate(example.earlier):
        given += [{"role": "user", "content": turn.request}, *_response(turn, number)]
    given.append({"role": "user", "content": example.request})
    returned = _response(example, len(example.earlier))
    sides = {"inputs": {"messages": given}, "outputs": {"messages": returned}}
    return Case.model_validate({"expect": example.expect, "why": example.why} | sides)


def _response(turn: Exchange, turn_number: int) -> list[Json]:
    messages: list[Json] = []
    for number, tool in enumerate(turn.tools):
        call_id = f"call_{turn_number}_{number}"
        call = {"id": call_id, "type": "function", "function": {"name": tool.name, "arguments": json.dumps(tool.args)}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call_id, "content": tool.result or ""})
    return [*messages, {"role": "assistant", "content": turn.answer or ""}]
