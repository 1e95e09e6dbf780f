"""Turns the readings of many runs into one way to read them all, for code and for a judge."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from ..records import ChildRun, Layout, Role
from .places import CONFIDENT, OPEN, Place, Steps, path_text
from .portable import as_text, messages_in, since, tool_calls
from .roles import Reading

CLOSE_SCORE = 12
MAX_PLACES = 3
CHILDREN_SEARCHED = 20
"""Traces whose child runs are searched for a role that the roots lack."""


def layout_from(readings: Sequence[Reading]) -> Layout:
    request = _text_role(readings, "request")
    layout = Layout(
        request=request,
        answer=_text_role(readings, "answer", request),
        context=_text_role(readings, "context"),
        instructions=_text_role(readings, "instructions"),
        tools=_tools_role(readings, request),
    )
    traces = [reading for reading in readings if reading.run.get("children")]
    for role in ("request", "answer", "context", "tools"):
        if getattr(layout, role) is None and (child := _child_with(role, traces)):
            layout.only_in_children[role] = child
    return layout


def chosen_places(readings: Sequence[Reading], role: str) -> list[Place]:
    """The place that most runs use, then any sure place of the runs that lack that one."""
    best = [(reading, *next(iter(reading.places(role).items()))) for reading in readings if reading.places(role)]
    votes = Counter(place for _, place, _ in best)
    if not votes:
        return []
    main = votes.most_common(1)[0][0]
    others = Counter(p for reading, p, score in best if p != main and score > CONFIDENT and not reading.text_at(main))
    places = [main, *(place for place, _ in others.most_common(MAX_PLACES - 1))]
    # `as_text` prints anything, so where one field takes two forms it must come last.
    return sorted(places, key=lambda p: p.reader == "as_text" and any(_holds(p, other) for other in places))


def _holds(outer: Place, inner: Place) -> bool:
    return outer != inner and inner.steps[: len(outer.steps)] == outer.steps


def _text_role(readings: Sequence[Reading], role: str, request: Role | None = None) -> Role | None:
    places = chosen_places(readings, role)
    if not places:
        return None
    texts = [next(filter(None, map(reading.text_at, places)), "") for reading in readings]
    exact = _exact_path(readings, places[0], texts)
    holder = exact or _judge_steps(places)
    expression = " or ".join(_expression(place, readings, request) for place in places)
    return Role(
        path=places[0].path,
        expression=f"({expression})" if len(places) > 1 else expression,
        judge_path=_judge_path(holder),
        enclosing=not exact and (len(places) > 1 or holder != places[0].steps or places[0].reader != "documents_text"),
        alternatives=_rivals(readings, role, places) if role in ("request", "answer") else [],
    )


def _expression(place: Place, readings: Sequence[Reading], request: Role | None) -> str:
    source = place.source
    if place.reader == "last_reply" and request and any(_has_history(reading, [place]) for reading in readings):
        source = f"since({request.expression}, {source})"
    return f"{place.reader}({source})"


def _has_history(reading: Reading, places: Sequence[Place]) -> bool:
    messages = [message for place in places for message in messages_in(place.value(reading.run))]
    earlier = messages[: len(messages) - len(since(reading.request or "", messages))]
    return any(role in ("assistant", "tool") for role, _ in earlier)


def _tools_role(readings: Sequence[Reading], request: Role | None) -> Role | None:
    calling = [reading for reading in readings if reading.own_calls]
    if not calling:
        return None
    if spoken := [reading for reading in calling if reading.message_calls]:
        places = list(Counter(tuple(reading.conversation) for reading in spoken).most_common(1)[0][0])
        if all(tool_calls(since(r.request or "", messages_in(places[-1].value(r.run)))) == r.own_calls for r in spoken):
            places = places[-1:]
        source = " + ".join(place.source for place in places)
        if request and any(_has_history(reading, places) for reading in readings):
            source = f"since({request.expression}, {source})"
        expression = f"tool_calls({source})"
        shown = max(
            reversed(places), key=lambda p: sum(bool(tool_calls(messages_in(p.value(r.run)))) for r in spoken[:50])
        )
    else:
        shown = chosen_places(calling, "tools")[0]
        expression = f"{shown.reader}({shown.source})"
    return Role(
        path=shown.path, expression=expression, judge_path=_judge_path(_judge_steps([shown])), enclosing=bool(spoken)
    )


def _exact_path(readings: Sequence[Reading], place: Place, texts: Sequence[str]) -> Steps | None:
    """A fixed path that gives just the text on every run, if there is one."""
    if _judge_steps([place]) != place.steps:
        return None
    value, text = next(
        ((place.value(r.run), text) for r, text in zip(readings, texts, strict=True) if text), (None, "")
    )
    for steps in [()] if place.reader == "as_text" else _paths_to(text, value):
        leaf = Place((*place.steps, *steps), "as_text")
        fits = (as_text(leaf.value(reading.run)) == text for reading, text in zip(readings, texts, strict=True))
        if _judge_steps([leaf]) == leaf.steps and all(fits):
            return leaf.steps
    return None


def _paths_to(text: str, value: Any) -> Iterator[Steps]:
    """Counting from the end of a list first, since conversations grow there."""
    if isinstance(value, dict):
        yield from ((key, *rest) for key, item in value.items() for rest in _paths_to(text, item))
    elif isinstance(value, list):
        for index in dict.fromkeys([-1, 0] if value else []):
            yield from ((index, *rest) for rest in _paths_to(text, value[index]))
    elif value == text:
        yield ()


def _judge_steps(places: Sequence[Place]) -> Steps:
    """The longest path that holds all these places and that a judge can follow: it cannot open JSON in a string."""
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*(place.steps for place in places), strict=False))
    shared = tuple(column[0] for column in columns) or places[0].steps
    stops = (index for index, step in enumerate(shared) if step is OPEN or re.search(r"[.\[\]]", str(step)))
    return shared[: next(stops, len(shared))]


def _judge_path(steps: Steps) -> str:
    return path_text((str(steps[0]).removesuffix("s"), *steps[1:]))


def _rivals(readings: Sequence[Reading], role: str, places: Sequence[Place]) -> list[str]:
    """Other fields that score nearly as well, and say something else, in most runs."""
    main, counts, seen = places[0], Counter[str](), 0
    for reading in readings:
        scores = reading.places(role)
        if main in scores:
            seen += 1
            close = (p for p, score in scores.items() if score > scores[main] - CLOSE_SCORE and p not in places)
            apart = (place for place in close if not _holds(place, main) and not _holds(main, place))
            counts.update({place.path for place in apart if reading.text_at(place) not in ("", reading.text_at(main))})
    return [path for path, count in counts.most_common(4) if count * 2 >= seen]


def _child_with(role: str, traces: Sequence[Reading]) -> ChildRun | None:
    if role in ("context", "tools"):
        holders = [child for trace in traces for child in trace.children("retriever" if role == "context" else "tool")]
    else:
        calls = [child for trace in traces[:CHILDREN_SEARCHED] for child in trace.children("llm")]
        holders = [child for child in calls if Reading(child).text(role)]
    kinds = Counter((child["name"], child["run_type"]) for child in holders).most_common(1)
    return next((ChildRun(name=name, run_type=run_type) for (name, run_type), _ in kinds), None)
