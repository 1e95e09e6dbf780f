"""A function, an async function or a graph as a run function whose output has the dataset's shape."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from langsmith import get_current_run_tree

from ..common.records import Json
from ..errors import BadInput
from ..evaluators.fields import TRAJECTORY, trajectory_key
from ..traces.reading.calls import listed_calls
from ..traces.reading.roles import Reading
from .loading import load_object, settled
from .trajectory import as_json, langchain_tools, stream_graph, traced_tools


class Agent:
    def __init__(self, spec: str, folder: Path, references: Sequence[Json]) -> None:
        self.spec, self.folder = spec, folder
        target = load_object(spec, folder)
        self._target = target.compile() if hasattr(target, "add_node") else target
        self._is_graph = hasattr(self._target, "get_subgraphs")
        if not (callable(self._target) or hasattr(self._target, "invoke")):
            raise BadInput(f"{spec} is a {type(target).__name__}, not a function or a graph.")
        self._parameters = {} if hasattr(self._target, "invoke") else inspect.signature(self._target).parameters
        self.expected_trajectory = trajectory_key(references)
        reference = next(filter(None, references), {})
        answer = _reading({}, reference).answer
        self._answer_key = next((key for key, value in reference.items() if answer and value == answer), None)

    def run(self, inputs: Json) -> tuple[Json, list[str]]:
        """What it returned, and the tools that it called."""
        streamed: list[str] = []
        try:
            with langchain_tools() as started:
                if self._is_graph:
                    returned, streamed = settled(stream_graph(self._target, self._graph_inputs(inputs)))
                else:
                    returned = settled(self._call(inputs))
        except SystemExit as stop:
            raise RuntimeError(f"it called sys.exit({stop.code})").with_traceback(stop.__traceback__) from None
        returned = as_json(returned)
        outputs = returned if isinstance(returned, dict) else {"output": returned}
        own = _own_tools(inputs, outputs) if self.expected_trajectory and not streamed else []
        return outputs, streamed or own or started or traced_tools(get_current_run_tree())

    def shaped(self, inputs: Json, outputs: Json, tools: list[str]) -> Json:
        """Adds the dataset's fields where the output holds the same under other names. Nothing is taken away."""
        added: Json = {}
        if self._answer_key and self._answer_key not in outputs:
            added[self._answer_key] = _reading(inputs, outputs).answer or ""
        if tools or self.expected_trajectory:
            added[self.expected_trajectory or TRAJECTORY] = tools
        return outputs | {key: value for key, value in added.items() if key not in outputs}

    def _call(self, inputs: Json) -> Any:
        if hasattr(self._target, "invoke"):
            return self._target.invoke(inputs)
        named = {name: inputs[name] for name in self._parameters if name in inputs}
        return self._target(**named) if next(iter(self._parameters), None) in named else self._target(inputs)

    def _graph_inputs(self, inputs: Json) -> Json:
        channels = self._target.channels
        if "messages" in channels and not inputs.keys() & channels.keys():
            return {"messages": [{"role": "user", "content": _reading(inputs, {}).request or ""}]}
        return inputs


def _own_tools(inputs: Json, outputs: Json) -> list[str]:
    """In an agent's output, unlike in a trace, a list under a name such as `tools` is of those that it called."""
    key = trajectory_key([outputs])
    return _reading(inputs, outputs).tools or [call["name"] for call in listed_calls(outputs[key] if key else [])]


def _reading(inputs: Json, outputs: Json) -> Reading:
    return Reading({"inputs": inputs, "outputs": outputs, "run_type": "chain"})
