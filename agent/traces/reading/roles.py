"""What one run says: its request, answer, context and tool calls."""

from functools import cached_property

from ...common.records import Json
from ..records import Run
from .places import Place, ranked
from .portable import at, documents_text, first, has_failed, last_reply, messages_in, since, tool_calls


class Reading:
    """Each role is found when it is first asked for. Texts are whole and unmasked, and None where there is none."""

    def __init__(self, run: Run, answer_path: str | None = None) -> None:
        self.run, self._answer_path = run, answer_path
        self._places: dict[str, dict[Place, float]] = {}

    def places(self, role: str) -> dict[Place, float]:
        """The fields of the run itself that could hold this role, best first."""
        if role not in self._places:
            self._places[role] = self._locate(role)
        return self._places[role]

    def text_at(self, place: Place) -> str:
        if place.reader == "last_reply":
            return last_reply(since(self.request or "", messages_in(place.value(self.run))))
        return str(place.read(self.run))

    def text(self, role: str) -> str | None:
        place = next(iter(self.places(role)), None)
        return self.text_at(place) or None if place else None

    @cached_property
    def request(self) -> str | None:
        return self.text("request")

    @cached_property
    def answer(self) -> str | None:
        return self.text("answer")

    @cached_property
    def context(self) -> str | None:
        found = [
            first(child["outputs"], "documents", "output") or child["outputs"] for child in self.children("retriever")
        ]
        return self.text("context") or documents_text(found) or None

    @property
    def tools(self) -> list[str]:
        return [call["name"] for call in self.calls]

    @cached_property
    def calls(self) -> list[Json]:
        """From the root's own fields, unless its child runs show more."""
        if self.run.get("run_type") == "tool":
            return [_call_of(self.run)]
        return max(self.own_calls, self._calls_of_children(), key=len)

    @cached_property
    def conversation(self) -> list[Place]:
        """The messages that went in, then those that came out."""
        sides = (
            self.places("request"),
            ranked(self.run, "answer", "outputs") if self._answer_path else self.places("answer"),
        )
        found = (next((place for place in side if place.holds_messages), None) for side in sides)
        return list({place.steps: place for place in found if place}.values())

    @cached_property
    def message_calls(self) -> list[Json]:
        messages = [message for place in self.conversation for message in messages_in(place.value(self.run))]
        return tool_calls(since(self.request or "", messages))

    @cached_property
    def own_calls(self) -> list[Json]:
        return self.message_calls or next((place.read(self.run) for place in self.places("tools")), [])

    def children(self, run_type: str) -> list[Run]:
        return [child for child in self.run.get("children", ()) if child["run_type"] == run_type]

    def _locate(self, role: str) -> dict[Place, float]:
        if role == "answer":
            places = ranked(self.run, role, "outputs")
            return {place: score for place, score in places.items() if self._answer_path in (None, place.path)}
        if role == "request":
            # A streamed or resumed graph may show the request only in its final state.
            return ranked(self.run, role, "inputs") or {
                place: score for place, score in ranked(self.run, role, "outputs").items() if place.holds_messages
            }
        places = ranked(self.run, role, *(("outputs",) if role == "tools" else ("outputs", "inputs")))
        # Calls in the messages may be those of earlier turns, which a search at any depth could not tell.
        if role == "tools" and not any(tool_calls(messages_in(p.value(self.run))) for p in self.conversation):
            places[Place(("outputs",), "nested_calls")] = 0
        return {place: score for place, score in places.items() if place.read(self.run)}

    def _calls_of_children(self) -> list[Json]:
        """Tool runs, and calls such as handoffs that have no run but whose result a model was given."""
        traced = {child["name"] for child in self.children("tool")}
        shown = (tool_calls(messages_in(child["inputs"])) for child in self.children("llm")[1:])
        answered = None
        calls = []
        for child in self.run.get("children", ()):
            if child["run_type"] == "tool":
                calls.append(_call_of(child))
            elif child["run_type"] == "llm":
                for call in tool_calls(messages_in(child["outputs"])):
                    if call["name"] not in traced:
                        if answered is None:
                            answered = {seen["name"] for each in shown for seen in each if seen["result"] is not None}
                        calls += [call] if call["name"] in answered else []
        return calls


def _call_of(run: Run) -> Json:
    output = first(run["outputs"], "output", "outputs") or run["outputs"]
    message = at(output, "kwargs") or output
    result = run["error"] or at(message, "content") or message
    failed = bool(run["error"]) or has_failed(message) or has_failed(result)
    return {
        "name": run["name"],
        "args": at(run["inputs"], "args", 0) or run["inputs"],
        "result": result,
        "failed": failed,
    }
