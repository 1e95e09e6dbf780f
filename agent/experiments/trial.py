"""Runs the agent once before anything relies on what it returns."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from langsmith import trace, tracing_context

from ..common import progress
from ..common.records import Json
from ..errors import BadInput
from ..settings import Settings
from ..workspace.experiments import sdk_client
from .agents import Agent
from .loading import described

EXAMPLES_TRIED = 5


@dataclass(frozen=True)
class Trial:
    example: Json
    returned: Json
    tools: list[str]
    outputs: Json
    """As evaluators will see them."""

    @property
    def mismatches(self) -> list[str]:
        notes = []
        for key, expected in (self.example["outputs"] or {}).items():
            if key not in self.outputs:
                notes.append(f"The dataset has {key}, which the output lacks; it has {', '.join(self.returned)}.")
            elif key not in self.returned and self.outputs[key] == []:
                notes.append(f"The dataset has {key}, which the output lacks. No tool call was seen, so it is empty.")
            elif key not in self.returned:
                source = "the tools that it called" if self.outputs[key] == self.tools else "its reply"
                notes.append(f"The dataset has {key}, which the output lacks, so that is filled in from {source}.")
            elif _kind(self.outputs[key]) != _kind(expected):
                notes.append(
                    f"{key} is {_kind(expected)} in the dataset, but {_kind(self.outputs[key])} in the output."
                )
        return notes


def first_trial(agent: Agent, examples: Sequence[Json], settings: Settings) -> Trial:
    """Nothing of it is uploaded. One bad example does not condemn the agent, so a few are tried, far apart."""
    progress.report(f"Running {agent.spec} on one example")
    failure = ""
    tried = examples[:: math.ceil(len(examples) / EXAMPLES_TRIED)]
    for example in tried:
        try:
            # LangChain uploads even under "local", hence a client that samples nothing.
            with (
                sdk_client(settings, uploads=False) as client,
                tracing_context(enabled="local", client=client),
                trace("trial", client=client),
            ):
                returned, tools = agent.run(deepcopy(example["inputs"]))
            return Trial(example, returned, tools, agent.shaped(example["inputs"], returned, tools))
        except Exception as error:
            failure = f"{described(error, agent.folder)}. Its inputs were: {', '.join(example['inputs'])}."
    raise BadInput(f"{agent.spec} failed on each example tried ({len(tried)} of {len(examples)}): {failure}")


def _kind(value: Any) -> str:
    kinds = {str: "text", bool: "a bool", int: "a number", float: "a number", list: "a list", dict: "an object"}
    return kinds.get(type(value), "null")
