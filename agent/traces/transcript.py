"""One run as it reads from top to bottom, masked. The terminal, the model, IDEs, reports and labelling all use it."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from ..common.records import Data, Json
from .masking import mask, masked, masked_field
from .reading.calls import CALL_KEYS, call_record, tool_calls, tool_traffic
from .reading.messages import Message, messages_in, text_of
from .reading.places import Place
from .reading.roles import Reading
from .reading.values import as_text, at, documents_text, first

type Part = Literal["system", "user", "assistant", "tool", "document", "input", "output", "reference", "steps", "error"]

SHORT_FIELD = 60
"""Fields up to this long share one passage."""

_ROLES = ("request", "answer", "context", "instructions", "tools")


class Passage(Data):
    part: Part
    title: str = ""
    """A tool's name, a document's source or a field's name."""
    text: str
    """For a tool, its arguments."""
    result: str | None = None
    failed: bool = False

    @property
    def heading(self) -> str:
        return f"{self.part} {self.title}".strip()

    @property
    def body(self) -> str:
        if self.part != "tool":
            return self.text or "(empty)"
        if self.result is None:
            return f"{self.text}\n-> (no result)"
        return f"{self.text}\n-> {'FAILED: ' if self.failed else ''}{self.result}"


def transcript_of(reading: Reading) -> list[Passage]:
    """Whole: what is neither a turn, a call nor a document appears as a field."""
    run = reading.run
    if not any(reading.places(role) for role in _ROLES):
        reading = Reading(run)  # it has another shape than its group
    passages = [*_other_fields(reading, "inputs", "input"), *_exchange(reading)]
    passages += _other_fields(reading, "outputs", "output")
    if run["error"]:
        passages.append(Passage(part="error", text=mask(run["error"]), failed=True))
    if run.get("reference_outputs"):
        passages.append(Passage(part="reference", text=_text(run["reference_outputs"])))
    if children := run.get("children"):
        passages.append(Passage(part="steps", text="\n".join(map(_step, children))))
    return passages


def numbered(passages: Sequence[Passage], start: int = 1) -> dict[str, str]:
    """Each passage's text under its heading, as a Facts block holds them."""
    lines = {}
    for number, passage in enumerate(passages, start):
        if passage.part == "document" and passage.title:  # a source is often a long address
            lines[f"{number} document"] = f"{passage.title}\n{passage.body}"
        else:
            lines[f"{number} {passage.heading}"] = passage.body
    return lines


def _exchange(reading: Reading) -> list[Passage]:
    """The messages, with the roles that lie outside them put where they belong."""
    passages = list(_spoken(_messages(reading)))
    parts = {passage.part for passage in passages}
    opening = []
    if "system" not in parts and (instructions := reading.text("instructions")):
        opening.append(Passage(part="system", text=mask(instructions)))
    request = mask(reading.request or "")
    is_request_spoken = any(passage.part == "user" and passage.text == request for passage in passages)
    if request and not is_request_spoken:
        # Messages that came in beside the request are the thread so far. Those that came out follow it.
        has_history = any(place.steps[0] == "inputs" for place in reading.conversation)
        (passages if has_history else opening).append(Passage(part="user", text=request))
    answer = mask(reading.answer or "")
    ends_on_answer = bool(passages) and passages[-1].part == "assistant" and passages[-1].text == answer
    closing = [passages.pop()] if ends_on_answer else []
    is_answer_spoken = any(passage.part == "assistant" and passage.text == answer for passage in passages + closing)
    if reading.places("answer") and not is_answer_spoken:
        closing.append(Passage(part="assistant", text=answer))
    shown_calls = [(passage.title, passage.result) for passage in passages if passage.part == "tool"]
    unspoken = [call for call in map(_call, reading.calls) if (call.title, call.result) not in shown_calls]
    return [*opening, *passages, *unspoken, *_documents(reading), *closing]


def _messages(reading: Reading) -> list[Message]:
    """Those that went in, then those that came out, which often begin by repeating them."""
    messages: list[Message] = []
    for place in reading.conversation:
        more = messages_in(place.value(reading.run))
        messages = _not_repeated(messages, more) + more
    return messages


def _not_repeated(earlier: list[Message], later: list[Message]) -> list[Message]:
    before, after = ([(role, text_of(fields)) for role, fields in part] for part in (earlier, later))
    turns = [turn for turn in before if turn[0] != "system"]
    if turns and any(after[start : start + len(turns)] == turns for start in range(len(after))):
        return [message for message, turn in zip(earlier, before, strict=True) if turn not in after]
    overlap = next((size for size in range(len(before), 0, -1) if before[-size:] == after[:size]), 0)
    return earlier[: len(earlier) - overlap]


def _spoken(messages: Sequence[Message]) -> Iterator[Passage]:
    calls = tool_calls(list(messages))
    remaining = iter(calls)
    for role, fields in messages:
        traffic = tool_traffic(role, fields)
        if role != "tool" and (text_of(fields) or not traffic):
            yield Passage.model_validate({"part": role, "text": mask(text_of(fields))})
        for kind, part in traffic:
            if kind == "call" and call_record(first(part, *CALL_KEYS) or part)["name"]:
                yield _call(next(remaining))
            elif kind == "result" and not calls:
                yield Passage(part="tool", text="", result=_text(first(part, "content", "output") or part))


def _call(call: Json) -> Passage:
    result = None if call["result"] is None else _text(text_of(call["result"]) or call["result"])
    if isinstance(call["result"], dict):
        result = _text(call["result"])
    return Passage(
        part="tool", title=mask(call["name"]), text=_text(call["args"]), result=result, failed=call["failed"]
    )


def _documents(reading: Reading) -> Iterator[Passage]:
    found = [place.value(reading.run) for place in reading.places("context")[:1]]
    found = found or [first(child["outputs"], "documents", "output") for child in reading.children("retriever")]
    for value in filter(None, found):
        if documents_text(value) == reading.request:
            continue
        for document in value if isinstance(value, list) else [value]:
            fields = first(document, "kwargs", "node") or document
            source = first(at(fields, "metadata") or fields, "source", "url", "title", "id")
            yield Passage(part="document", title=_text(source), text=mask(documents_text(document)))


def _other_fields(reading: Reading, side: str, part: Part) -> Iterator[Passage]:
    shown = [*reading.conversation, *(place for role in _ROLES for place in reading.places(role)[:1])]
    fields = _without(reading.run.get(side) or {}, [place for place in shown if place.steps[0] == side], depth=1)
    known = [reading.request, reading.answer, reading.text("instructions")]
    short = []
    for key, value in fields.items():
        is_repeated = value in known or (side == "outputs" and value == reading.run["inputs"].get(key))
        if value in (None, "", [], {}) or is_repeated:
            continue
        name, text = mask(str(key)), _as_text(masked_field(str(key), value))
        if len(text) > SHORT_FIELD:
            yield Passage(part=part, title=name, text=text)
        else:
            short.append(f"{name}: {text}")
    if short:
        yield Passage(part=part, text=", ".join(short))


def _without(fields: Any, places: Sequence[Place], depth: int) -> Json:
    """What is left of an object once these places are taken out. A list that one leads through goes whole."""
    if not isinstance(fields, dict) or any(len(place.steps) == depth for place in places):
        return {}
    left = {}
    for key, value in fields.items():
        inside = [place for place in places if place.steps[depth] == key]
        if not inside:
            left[key] = value
        elif rest := _without(value, inside, depth + 1):
            left[key] = rest
    return left


def _step(child: Json) -> str:
    line = f"{child['id']} {child['name']} ({child['run_type']})"
    return mask(f"{line} FAILED: {child['error'].strip().splitlines()[0]}" if (child["error"] or "").strip() else line)


def _text(value: Any) -> str:
    return _as_text(masked(value))


def _as_text(value: Any) -> str:
    return json.dumps(value) if value == {} else as_text(value)
