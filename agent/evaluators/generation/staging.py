"""Turns a made-up exchange into a case in the project's own shape.

Cases go into git, so the real runs lend only their structure: where each role sits, and how a message is written.
"""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from ...common.records import Json
from ...traces.reading.places import OPEN, Place, Steps
from ...traces.reading.portable import at, opened, parsed, text_of
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ..cases import Case
from ..catalogue.example import Example, Exchange, ToolUse
from ..fields import TRAJECTORY, trajectory_key
from ..paths import is_blank, resolve
from .message_forms import MessageForm, shaped_like, whole_messages
from .roles import RoleReaders

RUNS_LOOKED_AT = 50


class DoesNotFit(Exception):
    """The project's runs have no place for a part of the example."""


class Stage:
    def __init__(self, reader: Reader, *, for_judge: bool = False) -> None:
        self._for_judge = for_judge
        self._reader = reader
        self._roles = RoleReaders(reader)
        self._sent, self._returned = self._messages_in("inputs"), self._messages_in("outputs")
        places = [place for place in (self._sent, self._returned) if place]
        self._forms = {place: MessageForm(whole_messages(self.values_at(place))) for place in places}

    def case(self, example: Example, other_fields: dict[Steps, Any] | None = None) -> Case:
        """Raises DoesNotFit unless the case reads back as the example."""
        run: Run = {"inputs": {}, "outputs": {}}
        example = self._with_context_in_its_message(example)
        run = self._with_conversation(run, example)
        for role in ("instructions", "request", "context", "answer"):
            run = self._with_text(run, role, getattr(example, role))
        run = self._with_listed_tools(run, example)
        for steps, value in (other_fields or {}).items():
            run = put(run, steps, value)
        if example.error and example.answer is None:
            run["outputs"] = None
        if not isinstance(run["inputs"], dict) or not isinstance(run["outputs"], dict | None):
            raise DoesNotFit("The runs have no field for plain text.")
        given = {"expect": example.expect, "why": example.why, "error": example.error}
        case = Case.model_validate(run | given | {"reference_outputs": self._reference(example)})
        self._read_back(case.as_run("case"), self._without_replaced(example, other_fields or {}))
        return case

    def _with_context_in_its_message(self, example: Example) -> Example:
        """Where the documents have no field of their own, they become part of a tool's result or of the prompt."""
        place = next(iter(self._reader.places("context")), None)
        if not example.context or not place or place.reader == "documents_text":
            return example
        documents, example = example.context, replace(example, context=None)
        if place.reader == "results_text":
            return replace(example, tools=(ToolUse("search", documents), *example.tools))
        if place in self._reader.places("instructions"):
            return replace(example, instructions=f"{example.instructions or ''}\n\nContext:\n{documents}".lstrip())
        return replace(example, request=f"Context:\n{documents}\n\n{example.request}")

    def _without_replaced(self, example: Example, other_fields: dict[Steps, Any]) -> Example:
        """Documents that are given whole, with their sources, take the place of the context's bare text."""
        is_replaced = any(place.steps in other_fields for place in self._reader.places("context")[:1])
        return replace(example, context=None) if is_replaced else example

    def values_at(self, place: Place) -> list[Any]:
        values = (place.value(run) for run in self._reader.runs)
        return [value for value in values if value not in (None, "", [], {})][:RUNS_LOOKED_AT]

    def _messages_in(self, side: str) -> Place | None:
        """The list of messages that most runs have on this side."""
        readings = self._reader.readings[:RUNS_LOOKED_AT]
        counts = Counter(place for each in readings for place in each.conversation if place.steps[0] == side)
        return counts.most_common(1)[0][0] if counts else None

    def _with_conversation(self, run: Run, example: Example) -> Run:
        sent, returned = self._sent, self._returned
        returns_the_thread = bool(returned and "user" in self._forms[returned].speakers)
        if example.earlier and not (sent or returns_the_thread):
            raise DoesNotFit("The runs hold no earlier turns.")
        if example.is_cut_off and not returned:
            raise DoesNotFit("The runs do not say why the model stopped.")
        tools = example.tools if self._calls_are_in_messages else ()
        # A model's own run is sent the results of its earlier calls; an agent's returns them.
        returns_tools = returned and (returns_the_thread or not sent or "tool" in self._forms[returned].speakers)
        if sent:
            form = self._forms[sent]
            is_sent_the_thread = "assistant" in form.speakers or not returns_the_thread
            messages = _thread(form, example.earlier) if is_sent_the_thread else []
            if example.instructions and any(each.steps == sent.steps for each in self._reader.places("instructions")):
                messages.insert(0, form.said("system", example.instructions))
            messages.append(form.said("user", example.request))
            messages += form.tool_messages(() if returns_tools else tools, 0)
            run = self._with_messages(run, sent, messages)
        if returned:
            form = self._forms[returned]
            messages = (
                [*_thread(form, example.earlier), form.said("user", example.request)] if returns_the_thread else []
            )
            messages += form.tool_messages(tools if returns_tools else (), 0) + form.reply(example)
            run = self._with_messages(run, returned, messages)
        return run

    @property
    def _calls_are_in_messages(self) -> bool:
        return "tools" in self._roles and not self._reader.places("tools")

    def _with_messages(self, run: Run, place: Place, messages: list[Any]) -> Run:
        real = at(self.values_at(place), 0)
        if whole_messages(real) == [real]:  # the field holds one message
            value = messages[-1] if messages else {}
            if place.steps[-1] == "message" and "finish_reason" in value:  # it belongs to the choice
                run = put(run, (*place.steps[:-1], "finish_reason"), value.pop("finish_reason"))
        elif isinstance(at(real, 0), list) and whole_messages(real[0]) != [real[0]]:  # a batch of one
            value = [messages]
        elif at(real, 0, "message") and at(real, 0, "text") is not None:  # LangChain's generations
            value = [{"text": text_of(message), "message": message} for message in messages]
        else:
            value = messages
        changed: Run = put(run, place.steps, value)
        return changed

    def _with_text(self, run: Run, role: str, text: str | None) -> Run:
        """Only for a field of its own. A role that sits among messages is there already."""
        places = self._reader.places(role)
        if text is None or not places or places[0].holds_messages:
            return run
        place = places[0]
        real = at(self.values_at(place), 0)
        if place.reader != "as_text":
            value = shaped_like(real, text)
        elif isinstance(real, dict | list) and isinstance(parsed(text), dict | list):
            value = parsed(text)
        else:
            value = text
        changed: Run = put(run, place.steps, value)
        return changed

    def _with_listed_tools(self, run: Run, example: Example) -> Run:
        if TRAJECTORY in self._roles:
            key = self._roles.fields[TRAJECTORY].path.removeprefix("outputs.")
            run = put(run, ("outputs", key), [tool.name for tool in example.tools])
        for place in self._reader.places("tools")[:1]:
            real = at(self.values_at(place), 0, 0)
            calls = [_listed_like(real, tool.name, tool.args, tool.result) for tool in example.tools]
            if place.reader == "listed_calls":
                run = put(run, place.steps, calls)
        return run

    def _reference(self, example: Example) -> Json | None:
        references = [run["reference_outputs"] for run in self._reader.runs if run.get("reference_outputs")]
        run: Run = {"outputs": {}}
        if example.reference is not None and "reference" in self._roles:
            runs = [each | {"outputs": each.get("reference_outputs")} for each in self._reader.runs]
            stage = Stage(Reader([each | {"reference_outputs": None} for each in runs if each["outputs"]]))
            run["outputs"] = stage.case(Example("pass", "", answer=example.reference)).outputs
        if example.expected_tools is not None and (key := trajectory_key(references)):
            run = put(run, ("outputs", key), list(example.expected_tools))
        return run["outputs"] or None

    def _read_back(self, run: Run, example: Example) -> None:
        texts = {role: getattr(example, role) for role in ("answer", "context", "instructions", "reference")}
        request_places = [place.steps for place in self._reader.places("request")]
        shares_a_field = any(place.steps in request_places for place in self._reader.places("context"))
        if request_places and not (shares_a_field and example.context):
            texts["request"] = example.request
        for role, text in texts.items():
            if text is not None and (role not in self._roles or parsed(self._roles.read(role, run)) != parsed(text)):
                raise DoesNotFit(f"The runs have no place for this {role}.")
            judge_needs_it = self._for_judge and text and text.strip()
            if judge_needs_it and is_blank(resolve(self._roles.fields[role].judge_path, run)):
                raise DoesNotFit(f"A judge would not see this {role}.")
        if example.expected_tools is not None:
            if "expected" not in self._roles:
                raise DoesNotFit("The examples list no expected tools.")
            if TRAJECTORY in self._roles:
                return
        calls = self._roles.read("tools", run) if "tools" in self._roles else []
        read = [(call["name"], call["args"], _result_text(call["result"])) for call in calls]
        if read != [(tool.name, tool.args, tool.result or "") for tool in example.tools]:
            raise DoesNotFit("The runs have no place for these tool calls.")


def put(holder: Any, steps: Steps, value: Any) -> Any:
    """A copy with the value at this path, which is made where it is missing."""
    if not steps:
        return value
    step, rest = steps[0], steps[1:]
    if step is OPEN:
        return json.dumps(put(opened(holder), rest, value), ensure_ascii=False)
    inner = put(at(holder, step), rest, value)
    if isinstance(step, str):
        return (holder if isinstance(holder, dict) else {}) | {step: inner}
    items = list(holder) if isinstance(holder, list) else []
    items += [None] * (max(step, 0) + 1 - len(items))
    items[step] = inner
    return items


def _thread(form: MessageForm, turns: tuple[Exchange, ...]) -> list[Any]:
    messages = []
    for number, turn in enumerate(turns, start=1):
        messages += [form.said("user", turn.request), *form.tool_messages(turn.tools, number), *form.reply(turn)]
    return messages


def _result_text(result: Any) -> str:
    return text_of(at(result, "result") or result)


def _listed_like(real: Any, name: str, args: Json, result: str | None) -> Any:
    """One call, as an application lists its own: a name, an (action, observation) pair or a record."""
    if isinstance(real, str):
        return name
    if isinstance(real, list):
        return [{"tool": name, "tool_input": args}, result]

    def key(*names: str) -> str:
        return next((each for each in names if isinstance(real, dict) and each in real), names[0])

    return {
        key("name", "toolName", "tool_name", "tool"): name,
        key("args", "arguments", "input", "tool_input"): args,
        key("result", "output", "observation"): result,
    }
