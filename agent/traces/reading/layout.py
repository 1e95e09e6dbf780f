"""Writes the settled places down for code and for a judge. Each expression gives what `Settlement` reads."""

from collections import Counter

from ..records import ChildRun, Layout, Role, Run
from . import scores
from .children import children_of
from .judge_paths import enclosing_steps, exact_steps, judge_path
from .places import Place
from .roles import Reading
from .settlement import Settlement
from .survey import Survey

MAX_RIVALS = 4
CALLERS_COUNTED = 50
"""Runs with tool calls that decide which list of messages a judge is shown."""
CHILDREN_SEARCHED = 20
"""Traces whose model calls are searched for a role that the roots lack."""

_CHILD_TYPES = {"request": "llm", "answer": "llm", "context": "retriever", "tools": "tool"}


def layout_from(settled: Settlement) -> Layout:
    layout = Layout(
        request=_text_role(settled, "request"),
        answer=_text_role(settled, "answer"),
        context=_text_role(settled, "context"),
        instructions=_text_role(settled, "instructions"),
        tools=_tools_role(settled),
    )
    traces = [survey.run for survey in settled.surveys if survey.run.get("children")]
    for role in _CHILD_TYPES:
        if getattr(layout, role) is None and (child := _child_with(role, traces)):
            layout.only_in_children[role] = child
    return layout


def _text_role(settled: Settlement, role: str) -> Role | None:
    places = settled.places(role)
    if not places:
        return None
    main = places[0]
    exact = exact_steps(main, [(survey.run, settled.text(survey, role)) for survey in settled.surveys])
    steps = exact or enclosing_steps(places)
    is_just_the_documents = places == [Place(steps, "documents_text")]
    return Role(
        path=main.path,
        expression=_text_expression(settled, role),
        judge_path=judge_path(steps),
        json_field=main.json_field,
        enclosing=not exact and not is_just_the_documents,
        alternatives=_rivals(settled, role) if role in ("request", "answer") else [],
    )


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
    """The outputs win a tie."""
    places = reversed(settled.call_places[0])
    return max(places, key=lambda place: sum(bool(survey.calls_in((place,))) for survey in callers))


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


def _child_with(role: str, traces: list[Run]) -> ChildRun | None:
    """The most usual kind of child run that holds the role."""
    run_type = _CHILD_TYPES[role]
    if run_type == "llm":
        calls = [child for trace in traces[:CHILDREN_SEARCHED] for child in children_of(trace, run_type)]
        holders = [child for child in calls if Reading(child).text(role)]
    else:
        holders = [child for trace in traces for child in children_of(trace, run_type)]
    if not holders:
        return None
    name, _ = Counter(child["name"] for child in holders).most_common(1)[0]
    return ChildRun(name=name, run_type=run_type)
