"""One run as it reads from top to bottom, masked. The terminal, the model, IDEs, reports and labelling all use it."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from ..common.records import Data, Json
from .masking import masked_field, preview
from .reading.calls import CALL_KEYS, call_record, tool_calls, tool_traffic
from .reading.messages import Message, messages_in, text_of
from .reading.places import Place
from .reading.roles import Reading
from .reading.values import as_text, at, documents_text, first
from .thread import is_whole

type Part = Literal["system", "user", "assistant", "tool", "document", "input", "output", "reference", "steps", "error"]
type Hiding = Callable[[str, Any], Any]
"""What stands for a value, given the name of its field."""

SHORT_FIELD = 60
"""Fields up to this long share one passage."""
STEP_ERROR = 200
"""A child step is one line. It has a transcript of its own."""

_ROLES = ("request", "answer", "context", "instructions", "tools")


class Passage(Data):
    part: Part
    title: str = ""
    """A tool's name, a document's source or a field's name."""
    text: str
    """For a tool, its arguments."""
    result: str | None = None
    failed: bool = False

    def heading(self, index: int) -> str:
        """`index` is its place in the transcript."""
        return f"{index + 1} {self.part}"

    @property
    def body(self) -> str:
        if self.part != "tool":
            return f"{self.title}:\n{self.text}" if self.title else self.text or "(empty)"
        outcome = "(no result)" if self.result is None else self.result
        if self.failed:
            outcome = f"FAILED: {outcome}"
        return f"{self.title} {self.text}\n-> {outcome}".strip()


def transcript_of(reading: Reading) -> list[Passage]:
    """Whole: what is neither a turn, a call nor a document appears as a field."""
    return _passages(reading, masked_field)


def unmasked_transcript_of(reading: Reading) -> list[Passage]:
    """Far quicker to make. It is for ruling a run out of a search, and is never to be shown."""
    return _passages(reading, lambda _, value: value)


def _passages(reading: Reading, hide: Hiding) -> list[Passage]:
    run = reading.run
    if not any(reading.places(role) for role in _ROLES):
        reading = Reading(run)  # it has another shape than its group
    passages = [*_other_fields(reading, "inputs", "input", hide), *_exchange(reading, hide)]
    passages += _other_fields(reading, "outputs", "output", hide)
    if run["error"]:
        passages.append(Passage(part="error", text=hide("", run["error"]), failed=True))
    if run.get("reference_outputs"):
        passages.append(Passage(part="reference", text=_text(run["reference_outputs"], hide)))
    if children := run.get("children"):
        passages.append(Passage(part="steps", text="\n".join(_step(child, hide) for child in children)))
    return passages


def numbered(passages: Sequence[Passage]) -> dict[str, str]:
    """Each passage's text under its heading, as a Facts block holds them."""
    return {passage.heading(index): passage.body for index, passage in enumerate(passages)}


def masked_role(reading: Reading, role: str) -> str:
    """The request, answer or instructions. Its field's name can be the only sign that it is private."""
    return _role(reading, role, masked_field)


def _role(reading: Reading, role: str, hide: Hiding) -> str:
    text = reading.shown(role)
    if not text:
        return ""
    places = reading.places(role) or Reading(reading.run).places(role)
    keys = [step for place in places[:1] for step in place.steps if isinstance(step, str)]
    return str(hide(keys[-1] if keys else "", text))


def _exchange(reading: Reading, hide: Hiding) -> list[Passage]:
    """The messages, with the roles that lie outside them put where they belong."""
    spoken = list(_spoken(_messages(reading), hide))
    instructions, request, answer = (_own_text(reading, role, hide) for role in ("instructions", "request", "answer"))
    opening = []
    if instructions and not any(passage.part == "system" for passage in spoken):
        opening.append(Passage(part="system", text=instructions))
    asking = Passage(part="user", text=request)
    if request and asking not in spoken:
        # Messages that came in beside the request are the thread so far. Those that came out follow it.
        if any(place.steps[0] == "inputs" for place in reading.conversation):
            spoken.append(asking)
        else:
            opening.append(asking)
    reply = Passage(part="assistant", text=answer)
    closing = []
    if spoken[-1:] == [reply]:
        closing.append(spoken.pop())
    elif reading.places("answer") and reply not in spoken:
        closing.append(reply)
    return [*opening, *spoken, *_unspoken_calls(reading, spoken, hide), *_documents(reading, hide), *closing]


def _own_text(reading: Reading, role: str, hide: Hiding) -> str:
    return _role(reading, role, hide) if reading.text(role) else ""


def _unspoken_calls(reading: Reading, spoken: Sequence[Passage], hide: Hiding) -> list[Passage]:
    """Those that only child runs or a list of steps show."""
    shown = [passage for passage in spoken if passage.part == "tool"]
    unspoken = []
    for call in (_call(record, hide) for record in reading.calls):
        # A child run and a message can word the arguments or the result of one call differently.
        same = [
            each
            for each in shown
            if each.title == call.title and (each.text == call.text or each.result == call.result)
        ]
        if same:
            shown.remove(same[0])
        else:
            unspoken.append(call)
    return unspoken


def _messages(reading: Reading) -> list[Message]:
    """Those that went in, then those that came out, which often begin by repeating them."""
    if is_whole(reading.run):  # a whole thread, in which a repeat is something said twice
        return messages_in([at(reading.run, side, "messages") for side in ("inputs", "outputs")])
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


def _spoken(messages: Sequence[Message], hide: Hiding) -> Iterator[Passage]:
    calls = tool_calls(list(messages))
    remaining = iter(calls)
    for role, fields in messages:
        traffic = tool_traffic(role, fields)
        if role != "tool" and (text_of(fields) or not traffic):
            yield Passage.model_validate({"part": role, "text": hide("", text_of(fields))})
        for kind, part in traffic:
            if kind == "call" and call_record(first(part, *CALL_KEYS) or part)["name"]:
                yield _call(next(remaining), hide)
            elif kind == "result" and not calls:
                yield Passage(part="tool", text="", result=_text(first(part, "content", "output") or part, hide))


def _call(call: Json, hide: Hiding) -> Passage:
    result = call["result"]
    if result is not None:
        result = _text(result if isinstance(result, dict) else text_of(result) or result, hide)
    name, arguments = hide("", call["name"]), _text(call["args"], hide)
    return Passage(part="tool", title=name, text=arguments, result=result, failed=call["failed"])


def _documents(reading: Reading, hide: Hiding) -> Iterator[Passage]:
    places = reading.places("context")[:1]
    if any(place.reader != "documents_text" for place in places):
        return  # they are in a message, which is shown already
    found = [place.value(reading.run) for place in places]
    found = found or [first(child["outputs"], "documents", "output") for child in reading.children("retriever")]
    for value in filter(None, found):
        if documents_text(value) == reading.request:
            continue
        for document in value if isinstance(value, list) else [value]:
            fields = first(document, "kwargs", "node") or document
            source = first(at(fields, "metadata") or fields, "source", "url", "title", "id")
            yield Passage(part="document", title=_text(source, hide), text=hide("", documents_text(document)))


def _other_fields(reading: Reading, side: str, part: Part, hide: Hiding) -> Iterator[Passage]:
    shown = [*reading.conversation, *(place for role in _ROLES for place in reading.places(role)[:1])]
    fields = _without(reading.run.get(side) or {}, [place for place in shown if place.steps[0] == side], depth=1)
    known = [reading.request, reading.answer, reading.text("instructions")]
    short = []
    for key, value in fields.items():
        is_repeated = value in known or (side == "outputs" and value == reading.run["inputs"].get(key))
        if value in (None, "", [], {}) or is_repeated:
            continue
        name, text = hide("", str(key)), _as_text(hide(str(key), value))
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


def _step(child: Json, hide: Hiding) -> str:
    line = f"{child['id']} {hide('', child['name'])} ({hide('', child['run_type'])})"
    return f"{line} FAILED: {preview(child['error'], STEP_ERROR)}" if child["error"] else line


def _text(value: Any, hide: Hiding) -> str:
    return _as_text(hide("", value))


def _as_text(value: Any) -> str:
    return json.dumps(value) if value == {} else as_text(value)
