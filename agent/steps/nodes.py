"""Makes a graph node of a step: a function that changes the state in place and returns an outcome."""

from collections.abc import Callable
from typing import Any

from langgraph.types import Command

from .asking import Detour
from .services import Services
from .state import Paused, State, known
from .upgrades import FORMAT

_TURN = set(Paused.model_fields) - {"step"}

type Step = Callable[[State, Services], str]


def as_node(node_id: str, step: Step, services: Services, edges: dict[str, str]) -> Callable[..., Command[Any]]:
    def node(state: State) -> Command[Any]:
        turn = state.turn
        as_found = Paused(step=node_id, **{field: getattr(state, field) for field in _TURN})
        # What an earlier release stored is written anew, whole.
        before = state.model_dump(mode="json") if state.format == FORMAT else {}
        state.format = FORMAT
        try:
            outcome = step(state, services)
        except Detour as detour:
            outcome = detour.outcome
        if state.turn > turn:
            state.last_asker = node_id
        if outcome == "permission":
            state.paused = as_found
        goto = _next_node(state, outcome, edges)
        # Plain JSON, so that no stored conversation depends on the names of our classes.
        changed = {
            field: value
            for field, value in state.model_dump(mode="json").items()
            if field not in before or value != before[field]
        }
        return Command(update=changed, goto=goto)

    return node


def _next_node(state: State, outcome: str, edges: dict[str, str]) -> str:
    if outcome == "back":
        return state.last_asker
    if outcome != "resume":
        return edges[outcome]
    paused, state.paused = known(state.paused), None
    for field in _TURN:
        setattr(state, field, getattr(paused, field))
    return paused.step
