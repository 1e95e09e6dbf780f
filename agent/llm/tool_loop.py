"""The model reads with tools until it has a reply: a LangGraph loop, with limits on steps, reading and spend."""

import contextvars
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypedDict

from ..common import progress, texts
from ..common.records import Json
from ..settings import Settings
from .budget import Budget
from .client import tokens_of
from .formats import object_in
from .tool_calling import call_with_tools

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

MOST_STEPS = 10
MOST_CALLS_A_STEP = 6
MOST_CHARACTERS_READ = 120_000
SUBMIT = "submit"


class Toolbox(Protocol):
    """Nothing in it can write, approve or move the conversation."""

    @property
    def schemas(self) -> list[Json]: ...

    @property
    def sample(self) -> str:
        """A few real runs, so that even a model that calls no tool has read some."""

    @property
    def trace_texts(self) -> list[str]:
        """The customers' words in the runs that the model has been shown."""

    @property
    def seen(self) -> set[str]:
        """The ids of those runs."""

    def call(self, name: str, arguments: Json) -> str:
        """A mistaken call gives the reason as its result."""

    def trial_of(self, draft: str) -> str | None:
        """What this draft flags, or None if the model has seen that already."""


class _Round(TypedDict):
    reply: Any


@dataclass
class ToolLoop:
    """Its messages stay in memory, so no checkpoint holds what the model read."""

    settings: Settings
    toolbox: Toolbox
    budget: Budget
    system: str
    request: str
    schema: Json | None = None
    """Of the reply. With none, the reply is prose."""
    steps: int = 0
    results: list[str] = field(default_factory=list)
    has_used_tools: bool = False
    _later: list["BaseMessage"] = field(default_factory=list)
    _submission: str | None = None
    """The id of the call that awaits its answer."""

    def run(self) -> Json | str | None:
        """What was submitted or said. None if a limit came first."""
        if not self._has_room():
            return None
        # An empty context, so that the conversation's graph does not lend this one its checkpoints.
        reply = contextvars.Context().run(self._invoke, progress.listener())
        if submitted := _submitted(reply):
            self._submission = submitted["id"]
            return dict(submitted["args"])
        if _calls(reply):
            return None
        return (self.schema and object_in(reply.text)) or str(reply.text)

    def respond(self, text: str) -> None:
        """To the last reply, before the loop is run again."""
        from langchain_core.messages import HumanMessage, ToolMessage

        self._later.append(ToolMessage(text, tool_call_id=self._submission) if self._submission else HumanMessage(text))
        self._submission = None

    def _invoke(self, listener: Callable[[str], None]) -> "AIMessage":
        from langsmith import tracing_context

        with tracing_context(enabled=False), progress.listening(listener):
            reply: AIMessage = self._graph.invoke({"reply": None}, {"recursion_limit": 2 * MOST_STEPS + 2})["reply"]
        return reply

    @cached_property
    def _graph(self) -> Any:
        from langgraph.graph import END, START, StateGraph

        graph = StateGraph(_Round)
        graph.add_node("think", self._think)
        graph.add_node("use_tools", self._use_tools)
        graph.add_edge(START, "think")
        graph.add_conditional_edges("think", lambda state: "use_tools" if _calls(state["reply"]) else END)
        graph.add_conditional_edges("use_tools", lambda state: "think" if self._goes_on(state["reply"]) else END)
        return graph.compile(checkpointer=False, name="read_traces")

    def _think(self, state: _Round) -> _Round:
        from langchain_core.messages import HumanMessage, SystemMessage

        self.steps += 1
        progress.report(f"Asking {self.settings.model} (step {self.steps} of at most {MOST_STEPS})")
        messages = [SystemMessage(self.system), HumanMessage(self.request), *self._later]
        reply = call_with_tools(self.settings, messages, self._tools)
        self.budget.record(self._sent, *tokens_of(reply))
        self._later.append(reply)
        self.has_used_tools = self.has_used_tools or bool(reply.tool_calls)
        return {"reply": reply}

    def _use_tools(self, state: _Round) -> _Round:
        from langchain_core.messages import ToolMessage

        submitted = _submitted(state["reply"])
        for number, call in enumerate(_calls(state["reply"]), start=1):
            if call is not submitted:
                result = self._result_of(call, number)
                self._later.append(ToolMessage(result, tool_call_id=call["id"] or ""))
        return state

    def _result_of(self, call: Any, number: int) -> str:
        if call["type"] == "invalid_tool_call":
            return "The arguments were not a JSON object."
        if number > MOST_CALLS_A_STEP or self._has_read_enough:
            return "Not run: that is more than can be read at once."
        result = self.toolbox.call(call["name"], call["args"])
        self.results.append(f"{call['name']} {json.dumps(call['args'])}\n{result}")
        return result

    def _goes_on(self, reply: "AIMessage") -> bool:
        return not _submitted(reply) and self._has_room()

    def _has_room(self) -> bool:
        """One more call is kept in reserve, in which a model that is cut short can give its reply."""
        return self.steps < MOST_STEPS and not self._has_read_enough and self.budget.affords(self._sent, calls=2)

    @property
    def _has_read_enough(self) -> bool:
        return sum(map(len, self.results)) > MOST_CHARACTERS_READ

    @property
    def _tools(self) -> list[Json]:
        if not self.schema:
            return self.toolbox.schemas
        submit = {"name": SUBMIT, "description": texts.prompt("submit"), "parameters": self.schema}
        return [*self.toolbox.schemas, {"type": "function", "function": submit}]

    @property
    def _sent(self) -> str:
        later = [f"{message.text} {getattr(message, 'tool_calls', '')}" for message in self._later]
        return "\n".join([self.system, self.request, json.dumps(self._tools), *later])


def _calls(reply: "AIMessage") -> Sequence[Any]:
    return [*reply.tool_calls, *reply.invalid_tool_calls]


def _submitted(reply: "AIMessage") -> Any:
    return next((call for call in reply.tool_calls if call["name"] == SUBMIT), None)
