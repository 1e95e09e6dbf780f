"""Cases for a judge of threads or trajectories. LangSmith rewrites those in one form, so they need no project's own."""

import json
from collections.abc import Callable
from typing import Any

from ..common.records import Json
from ..traces.reading.places import Steps
from ..traces.reading.reader import Reader
from .aims import Aim
from .cases import Case
from .catalogue import Entry
from .catalogue.example import Example, Exchange
from .generation.entry_cases import entry_cases
from .generation.staging import Stage
from .units import RUN


def case_maker(aim: Aim, *, for_judge: bool = False) -> Callable[[Example, dict[Steps, Any]], Case]:
    """What turns an example, and any further fields, into a case for this aim. It raises DoesNotFit."""
    if aim.unit is RUN:
        return Stage(aim.reader, for_judge=for_judge).case
    return lambda example, _: conversation_case(example)


def cases_of_entry(entry: Entry, reader: Reader, strictness: int = 0) -> list[Case]:
    """A ready-made evaluator's examples, whatever its unit."""
    if entry.unit is RUN:
        return entry_cases(entry, reader, strictness)
    return [conversation_case(example) for example in entry.examples]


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
