"""Captures the tools that an agent calls while it runs."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from pydantic_core import to_jsonable_python

from ..common.records import Json
from ..traces.reading.portable import call_record, messages_in


def as_json(value: Any) -> Any:
    return to_jsonable_python(value, fallback=str, bytes_mode="base64")


async def stream_graph(graph: Any, inputs: Json) -> tuple[Any, list[str]]:
    """The final state, and the tools called in order, also inside nested graphs."""
    from langgraph.checkpoint.memory import InMemorySaver

    if graph.checkpointer:  # examples must not land among the application's real threads
        graph = graph.copy({"checkpointer": InMemorySaver()})
    earlier = _calls_in(inputs)
    state, calls = None, dict[str, str]()
    config = {"configurable": {"thread_id": str(uuid.uuid4())}}
    stream = graph.astream(
        inputs, config, stream_mode=["debug", "values"], subgraphs=True, output_keys=graph.output_channels
    )
    async for namespace, mode, event in stream:
        if mode == "values" and not namespace:
            state = event
        elif mode == "debug" and event["type"] == "task_result":
            calls |= _calls_in(event["payload"]["result"])
    return state, [name for key, name in calls.items() if key not in earlier]


@contextmanager
def langchain_tools() -> Iterator[list[str]]:
    """The LangChain tools that start inside this block, through callbacks."""
    started: list[str] = []
    if "langchain_core.tools" not in sys.modules:
        yield started
        return
    variable, recorder = _callback_hook()
    token = variable.set(recorder(started))
    try:
        yield started
    finally:
        variable.reset(token)


def traced_tools(run: Any) -> list[str]:
    """From a RunTree, for tools marked with `@traceable`."""
    children = sorted(run.child_runs, key=lambda child: child.start_time) if run else []
    names = []
    for child in children:
        if child.run_type == "tool":
            names.append(child.name)
        names += traced_tools(child)
    return names


def _calls_in(value: Any) -> dict[str, str]:
    """Keyed so that a call counts once, though a subgraph hands all its messages on to its parent."""
    listed = (call for _, message in messages_in(as_json(value)) for call in message.get("tool_calls") or [])
    records = ((call.get("id"), call_record(call.get("function") or call)) for call in listed)
    return {f"{call_id} {record}": record["name"] for call_id, record in records}


@cache
def _callback_hook() -> tuple[ContextVar[Any], type]:
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.tracers.context import register_configure_hook

    class Recorder(BaseCallbackHandler):
        run_inline = True

        def __init__(self, started: list[str]) -> None:
            self.started = started

        def on_tool_start(self, serialized: Json, input_str: str, **details: Any) -> None:
            self.started.append(details.get("name") or serialized["name"])

    variable: ContextVar[Any] = ContextVar("evalsmith_tools", default=None)
    register_configure_hook(variable, inheritable=True)
    return variable, Recorder
