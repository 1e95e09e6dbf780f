"""Makes a graph node of a step: a function that changes the state in place and returns an outcome."""

from collections.abc import Callable
from typing import Any

from langgraph.types import Command

from .asking import Detour
from .services import Services
from .state import State
from .upgrades import FORMAT

type Step = Callable[[State, Services], str]


def as_node(node_id: str, step: Step, services: Services, edges: dict[str, str]) -> Callable[..., Command[Any]]:
    def node(state: State) -> Command[Any]:
        turn = state.turn
        # What an earlier release stored is written anew, whole.
        before = state.model_dump(mode="json") if state.format == FORMAT else {}
        state.format = FORMAT
        try:
            outcome = step(state, services)
        except Detour as detour:
            outcome = detour.outcome
        if state.turn > turn:
            state.last_asker = node_id
        # Plain JSON, so that no stored conversation depends on the names of our classes.
        changed = {
            field: value
            for field, value in state.model_dump(mode="json").items()
            if field not in before or value != before[field]
        }
        goto = state.last_asker if outcome == "back" else edges[outcome]
        return Command(update=changed, goto=goto)

    return node
