"""What one run says: its request, answer, context and tool calls."""

from functools import cached_property

from ...common.records import Json
from ..records import Run
from .calls import tool_calls
from .children import (
    call_of_tool_run,
    calls_of_children,
    children_of,
    delegates,
    retrieved_text,
    unrecovered_error,
    witness_of_calls,
)
from .places import Place
from .settlement import Settlement


class Reading:
    """Reads from the places that were settled for the run's group, and so gives what an evaluator would be given.

    A run that is read alone is a group of one. Texts are whole and unmasked, and None where there is none.
    """

    def __init__(self, run: Run, settlement: Settlement | None = None) -> None:
        self.run = run
        self._settlement = settlement or Settlement([run])
        self._survey = self._settlement.survey_of(run)

    def of(self, other: Run) -> "Reading":
        """Another run, such as a changed copy of this one, read from the same places."""
        return Reading(other, self._settlement)

    def text(self, role: str) -> str | None:
        return self._settlement.text(self._survey, role) or None

    def shown(self, role: str) -> str | None:
        """The text to show a person. A run of some other shape than its group's is read alone."""
        was_chosen = role == "answer" and self._settlement.answer_path
        if was_chosen or self.places(role):
            return self.text(role)
        return Reading(self.run).text(role)

    def places(self, role: str) -> list[Place]:
        """The settled places that this run has."""
        return [place for place in self._settlement.places(role) if place.value(self.run) is not None]

    def candidates(self, role: str) -> list[Place]:
        """Every field of this run that could hold the role, best first."""
        return list(self._survey.candidates(role))

    def text_at(self, place: Place) -> str:
        return self._settlement.text_at(self._survey, place)

    @property
    def request(self) -> str | None:
        return self.text("request")

    @property
    def answer(self) -> str | None:
        return self.text("answer")

    @cached_property
    def context(self) -> str | None:
        """From the root's own fields, or else from its retrievers."""
        return self.text("context") or retrieved_text(self.run) or None

    @property
    def tools(self) -> list[str]:
        return [call["name"] for call in self.calls]

    @cached_property
    def calls(self) -> list[Json]:
        """From the root's own fields, unless its child runs show more."""
        if self.run.get("run_type") == "tool":
            return [call_of_tool_run(self.run)]
        own, of_children = self.own_calls, calls_of_children(self.run)
        if _how_much_is_shown(of_children) > _how_much_is_shown(own):
            return of_children
        names = {call["name"] for call in own}
        delegated = [call for call in of_children if call["name"] not in names]
        return own + delegated if delegated and delegates(own) else own

    @cached_property
    def earlier_calls(self) -> list[Json]:
        """In the history that it was given. Each belongs to the run of its own turn."""
        sent = self._survey.messages_at(place for place in self.conversation if place.steps[0] == "inputs")
        if len(sent) < 2:
            return []
        last_request = max((index for index, (role, _) in enumerate(sent) if role == "user"), default=0)
        return tool_calls(sent[:last_request])

    @cached_property
    def own_calls(self) -> list[Json]:
        """Those that a hosted evaluator can see, which is given no child runs."""
        return self._settlement.calls(self._survey)

    @cached_property
    def conversation(self) -> list[Place]:
        """The messages that went in, then those that came out."""
        for places in sorted(self._settlement.conversations, key=len, reverse=True):
            if all(self._survey.messages_at([place]) for place in places):
                return list(places)
        return list(self._survey.conversation)

    @cached_property
    def child_in_error(self) -> Run | None:
        return unrecovered_error(self.run, has_answer=bool(self.answer))

    @cached_property
    def child_with_calls(self) -> Run | None:
        return witness_of_calls(self.run)

    def children(self, run_type: str) -> list[Run]:
        return children_of(self.run, run_type)


def _how_much_is_shown(calls: list[Json]) -> tuple[int, int]:
    """A root may list its calls and leave out that one failed."""
    return len(calls), sum(call["failed"] for call in calls)
