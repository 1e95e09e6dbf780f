"""Writes the settled places down for code and for a judge. Each expression gives what `Settlement` reads."""

from collections import Counter

from ..records import Layout, Role
from . import scores
from .holders import holders_of_the_rest
from .judge_paths import enclosing_steps, exact_steps, judge_path
from .places import Place
from .settlement import Settlement
from .survey import Survey

MAX_RIVALS = 4
CALLERS_COUNTED = 50
"""Runs with tool calls that decide which list of messages a judge is shown."""


def layout_from(settled: Settlement) -> Layout:
    layout = Layout(
        request=_text_role(settled, "request"),
        answer=_text_role(settled, "answer"),
        context=_text_role(settled, "context"),
        instructions=_text_role(settled, "instructions"),
        tools=_tools_role(settled),
    )
    layout.only_in_children = holders_of_the_rest(layout, settled)
    return layout


def _text_role(settled: Settlement, role: str) -> Role | None:
    places = settled.places(role)
    if not places:
        return None
    main = places[0]
    texts = [(survey.run, settled.text(survey, role)) for survey in settled.surveys]
    # A prompt or a tool's result holds more than the documents, and other messages may hold more of them.
    is_among_other_text = role == "context" and main.reader != "documents_text"
    exact = None if is_among_other_text else exact_steps(main, texts)
    steps = exact or enclosing_steps(_fullest_side(settled, places))
    is_just_the_documents = places == [Place(steps, "documents_text")]
    return Role(
        path=main.path,
        expression=_text_expression(settled, role),
        judge_path=judge_path(steps),
        json_field=main.json_field,
        enclosing=not exact and not is_just_the_documents,
        alternatives=_rivals(settled, role) if role in ("request", "answer") else [],
    )


def _fullest_side(settled: Settlement, places: list[Place]) -> list[Place]:
    """A judge's path goes into the inputs or the outputs. A resumed run has its request only in the outputs."""
    if len({place.steps[0] for place in places}) == 1:
        return places
    fullest = max(places, key=lambda place: sum(bool(survey.text_at(place)) for survey in settled.surveys))
    return [place for place in places if place.steps[0] == fullest.steps[0]]


def _tools_role(settled: Settlement) -> Role | None:
    listed = settled.places("tools")
    expressions = [f"{place.reader}({place.source})" for place in listed]
    callers = [survey for survey in settled.surveys if settled.calls_in_messages(survey)]
    if not callers and not listed:
        return None
    in_messages = []
    for places in settled.call_places:
        messages = " + ".join(place.source for place in places)
        in_messages.append(f"tool_calls({_this_turn(settled, messages)})")
    shown = _messages_with_most_calls(settled, callers[:CALLERS_COUNTED]) if callers else listed[0]
    return Role(
        path=shown.path,
        expression=_first_of(in_messages + expressions),
        judge_path=judge_path(enclosing_steps([shown])),
        json_field=shown.json_field,
        enclosing=bool(callers),
    )


def _messages_with_most_calls(settled: Settlement, callers: list[Survey]) -> Place:
    """Calls with their results count first, since a model's own run returns only calls. The outputs win a tie."""

    def runs_with_results_and_calls(place: Place) -> tuple[int, int]:
        each_run = [survey.calls_in((place,)) for survey in callers]
        return sum(any(call["result"] for call in calls) for calls in each_run), sum(map(bool, each_run))

    return max(reversed(settled.call_places[0]), key=runs_with_results_and_calls)


def _text_expression(settled: Settlement, role: str) -> str:
    expressions = []
    for place in settled.places(role):
        source = _this_turn(settled, place.source) if settled.holds_earlier_replies(place) else place.source
        expressions.append(f"{place.reader}({source})")
    return _first_of(expressions)


def _this_turn(settled: Settlement, messages: str) -> str:
    if not settled.places("request"):
        return messages
    return f"since({_text_expression(settled, 'request')}, {messages})"


def _first_of(expressions: list[str]) -> str:
    return expressions[0] if len(expressions) == 1 else f"({' or '.join(expressions)})"


def _rivals(settled: Settlement, role: str) -> list[str]:
    """Other fields that score nearly as well, and say something else, in most runs."""
    main = settled.places(role)[0]
    voters = [survey for survey in settled.voters if main in survey.candidates(role)]
    counts = Counter(path for survey in voters for path in _rivals_in(survey, settled, role))
    return [path for path, count in counts.most_common(MAX_RIVALS) if count * 2 >= len(voters)]


def _rivals_in(survey: Survey, settled: Settlement, role: str) -> list[str]:
    places, candidates = settled.places(role), survey.candidates(role)
    main = places[0]
    paths = []
    for place, score in candidates.items():
        if score <= candidates[main] - scores.CLOSE or place in places:
            continue
        overlaps = place.contains(main) or main.contains(place)
        if not overlaps and settled.text_at(survey, place) not in ("", settled.text_at(survey, main)):
            paths.append(place.path)
    return list(dict.fromkeys(paths))
