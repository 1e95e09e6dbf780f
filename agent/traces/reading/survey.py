"""What one run shows when it is looked at alone: the evidence from which a group's places are settled."""

from collections.abc import Iterable
from functools import cached_property

from ...common.records import Json
from ..records import Run
from . import scores
from .kinds import is_resume
from .places import Place, Steps
from .portable import Message, last_reply, messages_in, since, tool_calls
from .ranking import ranked

CALLS_AT_ANY_DEPTH = Place(("outputs",), "nested_calls")

type MessagePlaces = tuple[Place, ...]
"""Where the messages went in, then where they came out. A run may have both, one or neither."""


class Survey:
    """Remembers what it finds, so that settling the places and then reading the run do the work once."""

    def __init__(self, run: Run, answer_path: str | None) -> None:
        self.run = run
        self._answer_path = answer_path
        self._ranked: dict[str, dict[Place, float]] = {}
        self._messages: dict[Steps, list[Message]] = {}
        self._texts: dict[tuple[Place, str], str] = {}
        self._calls: dict[tuple[MessagePlaces, str], list[Json]] = {}

    def candidates(self, role: str) -> dict[Place, float]:
        """The fields that could hold this role, with their scores, best first."""
        found = self._rank(role)
        if role == "answer" and self._answer_path:
            return {place: scores.BEST_NAME for place in found if place.path == self._answer_path}
        return found

    def best(self, role: str) -> Place | None:
        return next(iter(self.candidates(role)), None)

    def messages_at(self, places: Iterable[Place]) -> list[Message]:
        messages = []
        for place in places:
            if place.steps not in self._messages:
                self._messages[place.steps] = messages_in(place.value(self.run))
            messages += self._messages[place.steps]
        return messages

    def text_at(self, place: Place, request: str = "") -> str:
        """Given a request, a reply is looked for only after it."""
        key = place, request
        if key not in self._texts:
            if request:
                self._texts[key] = last_reply(since(request, self.messages_at([place])))
            elif place.holds_messages:
                self._texts[key] = place.function(self.messages_at([place]))
            else:
                self._texts[key] = place.read(self.run)
        return self._texts[key]

    def calls_in(self, places: MessagePlaces, request: str = "") -> list[Json]:
        """Given a request, only the calls that follow it."""
        key = places, request
        if key not in self._calls:
            self._calls[key] = tool_calls(since(request, self.messages_at(places)))
        return self._calls[key]

    @cached_property
    def conversation(self) -> MessagePlaces:
        by_field = {}
        for role in ("request", "answer"):
            for place in self._rank(role):
                if place.holds_messages:
                    by_field[place.steps] = place
                    break
        return tuple(by_field.values())

    def _rank(self, role: str) -> dict[Place, float]:
        if role not in self._ranked:
            self._ranked[role] = _candidates(self.run, role)
        return self._ranked[role]


def _candidates(run: Run, role: str) -> dict[Place, float]:
    if role == "answer":
        return ranked(run, role, "outputs")
    if role == "request" and is_resume(run.get("inputs") or {}):
        return _requests_in_final_state(run)
    if role == "request":
        return ranked(run, role, "inputs") or _requests_in_final_state(run)
    if role == "tools":
        found = ranked(run, role, "outputs") | {CALLS_AT_ANY_DEPTH: scores.LAST_RESORT}
    else:
        found = ranked(run, role, "outputs", "inputs")
    return {place: score for place, score in found.items() if place.read(run)}


def _requests_in_final_state(run: Run) -> dict[Place, float]:
    """A streamed or resumed graph may show the request nowhere else."""
    return {place: score for place, score in ranked(run, "request", "outputs").items() if place.holds_messages}
