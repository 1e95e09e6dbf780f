import json

import pytest
from message_formats import FORMATS, rendered

from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.catalogue.example import Example, Exchange, ToolUse
from evalsmith.evaluators.generation.entry_cases import entry_cases
from evalsmith.evaluators.generation.fitting import fit
from evalsmith.evaluators.generation.staging import DoesNotFit, Stage
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise

REAL = Example(
    "pass",
    "real",
    request="PRIVATE request",
    answer="PRIVATE answer",
    tools=(ToolUse("PRIVATE_tool", "PRIVATE result", {"PRIVATE": 1}),),
    context="PRIVATE context",
    instructions="PRIVATE instructions",
    reference="PRIVATE reference",
    expected_tools=("PRIVATE_tool",),
)
PLAIN = Reader([normalise({"id": "1", "inputs": {"question": "Why?"}, "outputs": {"answer": "Because."}})])


def verdicts(name, reader, strictness=0):
    cases = entry_cases(BY_NAME[name], reader, strictness)
    results = score_runs(fit(BY_NAME[name], name, reader, strictness), [case.as_run("case") for case in cases])
    return [case.expect for case in cases], [result.outcome for result in results]


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_entry_gets_cases_of_both_verdicts_with_nothing_from_the_traces(format_name):
    reader = Reader([rendered(REAL, format_name)])
    for entry in BY_NAME.values():
        cases = entry_cases(entry, reader)
        assert {case.expect for case in cases} == {"pass", "fail"}, entry.name
        assert "PRIVATE" not in json.dumps([case.model_dump() for case in cases])


@pytest.mark.parametrize("name", [name for name, entry in BY_NAME.items() if entry.kind == "code"])
def test_code_is_right_on_its_own_cases(name):
    expected, given = verdicts(name, Reader([rendered(REAL)]))
    assert given == expected and expected.count("fail") >= 3


@pytest.mark.parametrize("strictness", [-1, 1, 3])
@pytest.mark.parametrize("name", [name for name, entry in BY_NAME.items() if getattr(entry, "limit", None)])
def test_cases_suit_the_limit(name, strictness):
    expected, given = verdicts(name, PLAIN, strictness)
    assert given == expected and set(expected) == {"pass", "fail"}


@pytest.mark.parametrize("part", [{"tools": (ToolUse("track"),)}, {"context": "Text"}, {"is_cut_off": True}])
def test_what_the_shape_cannot_hold_is_refused(part):
    with pytest.raises(DoesNotFit):
        Stage(PLAIN).case(Example("pass", "why", **part))


def test_an_applications_own_message_form_is_kept():
    chat = [{"sender": "customer", "text": "Hello there", "id": "m1"}, {"sender": "bot", "text": "Hi", "id": "m2"}]
    reader = Reader([normalise({"id": "1", "inputs": {"chat": chat[:1]}, "outputs": {"chat": chat}})])
    case = Stage(reader).case(Example("pass", "why", request="A", answer="B"))
    assert case.outputs == {"chat": [{"sender": "customer", "text": "A"}, {"sender": "bot", "text": "B"}]}


def test_earlier_turns_are_on_both_sides_where_the_runs_are_sent_and_return_the_history():
    history = [{"role": role, "content": "Words."} for role in ("user", "assistant", "user", "assistant")]
    run = normalise({"id": "1", "inputs": {"messages": history[:3]}, "outputs": {"messages": history}})
    case = Stage(Reader([run])).case(Example("pass", "", earlier=(Exchange(request="First?"),)))
    assert [len(side["messages"]) for side in (case.inputs, case.outputs)] == [3, 4]
