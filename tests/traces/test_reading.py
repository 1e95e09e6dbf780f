"""One reading everywhere: what `inspect` calls the answer is what code and a judge's mapping read."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import export, only, script, shop_runs

from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.catalogue.scanning import inspect_runs
from evalsmith.evaluators.fields import fields_of
from evalsmith.evaluators.generation.fitting import with_readers
from evalsmith.evaluators.paths import path_fault, resolve
from evalsmith.evaluators.spec import CodeEvaluator
from evalsmith.traces.planting import with_answer, with_failed_tool, with_repeated_tool_call
from evalsmith.traces.reading import portable, survey
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.reading.roles import Reading
from evalsmith.traces.reading.settlement import MAX_VOTERS
from evalsmith.traces.run import normalise

Q, A = "Will it rain in Oslo?", "Yes, from noon."
USER, REPLY = {"role": "user", "content": Q}, {"role": "assistant", "content": A}
OPENAI_CALL = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}


def serialized(kind, content, **fields):
    return {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain", "schema", "messages", kind],
        "kwargs": {"content": content, **fields},
    }


SHAPES = {
    "langgraph": (
        {"messages": [["user", Q]]},
        {
            "messages": [
                {"type": "human", "content": Q},
                {"type": "ai", "content": "", "tool_calls": [{"name": "weather", "args": {}, "id": "1"}]},
                {"type": "tool", "content": "rain", "tool_call_id": "1"},
                {"type": "ai", "content": A},
            ]
        },
        ["weather"],
    ),
    "serialized": (
        {"messages": [[serialized("SystemMessage", "Be brief."), serialized("HumanMessage", Q)]]},
        {"generations": [[{"text": A, "message": serialized("AIMessage", A)}]]},
        [],
    ),
    "openai chat": (
        {
            "model": "m",
            "messages": [
                USER,
                {"role": "assistant", "tool_calls": [OPENAI_CALL]},
                {"role": "tool", "tool_call_id": "1", "content": "rain"},
            ],
        },
        {"choices": [{"message": REPLY, "finish_reason": "stop"}]},
        ["weather"],
    ),
    "openai responses": (
        {"input": Q, "instructions": "Be brief."},
        {
            "output": [
                {"type": "reasoning", "summary": []},
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": A}]},
            ]
        },
        [],
    ),
    "anthropic": (
        {"system": "Be brief.", "messages": [{"role": "user", "content": [{"type": "text", "text": Q}]}]},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hm."},
                {"type": "text", "text": A},
                {"type": "tool_use", "id": "1", "name": "weather", "input": {}},
            ],
        },
        ["weather"],
    ),
    "gemini": (
        {"contents": [{"role": "user", "parts": [{"text": Q}]}]},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": A}]}}]},
        [],
    ),
    "vercel": ({"prompt": Q}, {"content": [{"type": "text", "text": A}], "finishReason": "stop"}, []),
    "streamed": (
        {"messages": [USER]},
        {"output": [{"choices": [{"delta": {"content": part}}]} for part in (A[:4], A[4:])]},
        [],
    ),
    "json in a string": (
        {"input": json.dumps({"question": Q})},
        {"output": json.dumps({"answer": A, "confidence": 1})},
        [],
    ),
    "own names": ({"ticket_id": "T-1", "customer_note": Q}, {"status": "ok", "drafted_note": A}, []),
    "ollama stream": (
        {"prompt": Q},
        {"output": [{"response": part, "done": not part} for part in (A[:4], A[4:], "")]},
        [],
    ),
    "ollama chat stream": (
        {"messages": [USER]},
        {"output": [{"message": REPLY | {"content": part}, "done": not part} for part in (A[:4], A[4:], "")]},
        [],
    ),
    "chain stream": ({"input": Q}, {"output": [{"input": Q}, {"answer": A[:2]}, {"answer": A[2:]}]}, []),
    "bedrock stream": (
        {"messages": [USER]},
        {"output": [{"contentBlockDelta": {"delta": {"text": part}}} for part in (A[:4], A[4:])]},
        [],
    ),
    "envelope": ({"q": Q}, {"status": "ok", "message": "It was processed", "data": {"botReply": A}}, []),
    "one place inside another": ({"text_inputs": [USER]}, {"output": [{"generated_text": [USER, REPLY]}]}, []),
    "pair": ({"q": Q}, {"output": [A, ["a.md", "b.md"]]}, []),
    "wrapped value": ({"q": Q}, {"answers": [{"data": A, "query": Q}]}, []),
    "steps": ({"task": Q}, {"output": A, "steps": [{"tool_calls": [OPENAI_CALL]}]}, ["weather"]),
    "numbered steps": (
        {"question": Q},
        {"answer": A, "trajectory": {"tool_name_0": "weather", "tool_name_1": "finish"}},
        ["weather"],
    ),
    "ends on the user": ({"messages": [USER]}, {"messages": [USER, REPLY, {"role": "user", "content": "Thanks"}]}, []),
}


def run_of(inputs, outputs, run_id="r"):
    return normalise({"id": run_id, "inputs": inputs, "outputs": outputs})


@pytest.mark.parametrize("shape", SHAPES)
def test_inspect_code_and_judge_read_the_same(shape):
    inputs, outputs, tools = SHAPES[shape]
    run = run_of(inputs, outputs)
    reading, layout = Reading(run), Reader([run]).layout
    assert (reading.request, reading.answer, reading.tools) == (Q, A, tools)
    source = "def perform_eval(run):\n    return {'score': 1, 'comment': request_of(run) + answer_of(run)}"
    code = CodeEvaluator(name="reads", source=with_readers(source, fields_of(Reader([run]))))
    assert only(score_runs(code, [run])).comment == Q + A
    mapped = resolve(layout.answer.judge_path, run)
    assert A[4:] in str(mapped) if layout.answer.enclosing else mapped == A
    assert Reading(with_answer(reading, "planted")).answer == "planted"
    assert Reading(with_answer(reading, "")).answer != A


def test_where_no_fixed_path_fits_the_judge_gets_the_list():
    layout = Reader([run_of(*SHAPES[shape][:2]) for shape in ("langgraph", "ends on the user")]).layout
    assert (layout.answer.judge_path, layout.answer.enclosing) == ("output.messages", True)


def test_a_doubtful_answer_is_flagged_and_the_chat_asks(cli):
    runs = [run | {"outputs": {"response": "Dear customer, it is late.", "reply": "Late."}} for run in shop_runs(3)]
    assert "a guess" in cli("inspect", "--traces", export(runs)).out
    assert cli("chat", "--traces", "runs.jsonl", "--script", script(answer_field="outputs.reply")).code == 0
    assert '.get("reply")' in Path("evaluators/has-answer.py").read_text()


def given_to_an_evaluator(role, run):
    return eval(role.expression, vars(portable) | {"run": run}) or None


def test_a_run_is_read_from_its_groups_field_and_not_from_its_own_best():
    usual = [run_of({"q": Q}, {"reply": A}) for _ in range(3)]
    odd = run_of({"q": Q}, {"reply": A, "final_answer": "42"})
    assert Reading(odd).answer == "42"
    assert Reader([*usual, odd]).read(odd).answer == A


def test_a_run_of_another_shape_has_no_answer_but_can_be_shown():
    reader = Reader([run_of({"q": Q}, {"reply": A})])
    other = reader.read(run_of(*SHAPES["anthropic"][:2]))
    assert (other.request, other.answer) == (None, None)
    assert (other.shown("request"), other.shown("answer")) == (Q, A)
    assert reader.read(run_of({"q": Q}, {"reply": "", "final_answer": "42"})).shown("answer") is None


def test_a_chosen_field_is_read_shown_and_planted():
    run = run_of({"q": Q}, {"answer": "Yes.", "draft": A})
    reader = Reader([run], "outputs.draft")
    assert reader.read(run).answer == A
    assert with_answer(reader.read(run), "planted")["outputs"] == {"answer": "Yes.", "draft": "planted"}
    assert reader.read(run_of({"q": Q}, {"answer": "Yes."})).shown("answer") is None


def test_one_rare_run_in_a_large_sample_is_read():
    usual = [run_of({"q": Q}, {"answer": A}) for _ in range(20 * MAX_VOTERS)]
    rare = run_of({"q": Q}, {"reply": "Rare.", "sources": ["a.md"], "tools_used": ["weather"]})
    reading = Reader([*usual, rare]).read(rare)
    assert (reading.answer, reading.context, reading.tools) == ("Rare.", "a.md", ["weather"])


def test_runs_that_fit_are_not_ranked(monkeypatch):
    ranked, seen = survey.ranked, []
    monkeypatch.setattr(survey, "ranked", lambda run, *rest: seen.append(run) or ranked(run, *rest))
    reader = Reader([run_of({"q": Q}, {"answer": A}) for _ in range(5 * MAX_VOTERS)])
    assert {reading.answer for reading in reader.readings} == {A}
    assert len(seen) == MAX_VOTERS


def test_one_run_that_shows_a_field_to_be_a_stream_settles_it_for_all():
    runs = [run_of({"q": Q}, {"output": [A[:cut], A[cut:]]}) for cut in (1, 2, 4)]
    assert [reading.answer for reading in Reader(runs).readings] == [A, A, A]


@pytest.mark.parametrize("blank", [["", ""], [{"type": "text", "text": ""}]])
def test_a_blank_reply_is_not_printed_as_json_where_the_field_takes_two_forms(blank):
    outputs = [A, A, A, [A[:4], A[4:]], blank]
    reader = Reader([run_of({"q": Q}, {"output": output}) for output in outputs])
    assert [reading.answer for reading in reader.readings] == [A, A, A, A, None]


def test_earlier_turns_are_left_out_though_the_sample_had_none():
    inputs, outputs, _ = SHAPES["langgraph"]
    reader = Reader([run_of(inputs, outputs)])
    again = {"type": "human", "content": "And in Bergen?"}
    unanswered = run_of({"messages": [again]}, {"messages": [*outputs["messages"], again]})
    assert (reader.read(unanswered).answer, reader.read(unanswered).tools) == (None, [])
    assert given_to_an_evaluator(reader.layout.answer, unanswered) is None
    assert given_to_an_evaluator(reader.layout.tools, unanswered) is None


def test_a_search_at_any_depth_never_finds_an_earlier_turns_calls():
    again = {"type": "human", "content": "And in Bergen?"}
    later = run_of({"messages": [again]}, {"messages": [*SHAPES["langgraph"][1]["messages"], again, REPLY]})
    assert Reader([later]).read(later).tools == []


def result_of(kind, **fields):
    return {"role": "user", "content": [{"type": kind, **fields}]}


CALLS = {
    "langgraph": SHAPES["langgraph"][1],
    "anthropic": {
        "messages": [USER, SHAPES["anthropic"][1], result_of("tool_result", tool_use_id="1", content="rain")]
    },
    "gemini": {
        "messages": [
            USER,
            {"role": "model", "parts": [{"functionCall": {"name": "weather", "args": {}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "weather", "response": {"sky": "rain"}}}]},
        ]
    },
    "openai responses": {
        "output": [
            {"type": "function_call", "call_id": "c", "name": "weather", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "c", "output": "rain"},
            REPLY,
        ]
    },
    "listed": {"output": A, "intermediate_steps": [[{"tool": "weather", "tool_input": "Oslo"}, "rain"]]},
}


@pytest.mark.parametrize("form", CALLS)
def test_tool_calls_are_planted_in_the_runs_own_form(form):
    reading = Reading(run_of({"question": Q}, CALLS[form]))
    assert [call["failed"] for call in reading.calls] == [False]
    assert [call["failed"] for call in reading.of(with_failed_tool(reading)).calls] == [True]
    assert reading.of(with_repeated_tool_call(reading, 2)).tools == ["weather"] * 3


KEYS = st.sampled_from(
    [
        "messages",
        "role",
        "content",
        "type",
        "text",
        "answer",
        "choices",
        "tool_calls",
        "name",
        "id",
        "kwargs",
        "a.b",
        "'\"",
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["user", "ai", "tool", "{", '{"answer": 1}', "a b"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=25,
)


@given(st.lists(st.tuples(JUNK, JUNK), min_size=1, max_size=4))
def test_any_json_can_be_inspected(pairs):
    runs = [run_of(*pair, str(number)) for number, pair in enumerate(pairs)]
    assert sum(group.count for group in inspect_runs(runs)[0].groups) == len(runs)


ANY_RUN = st.tuples(JUNK, JUNK) | st.sampled_from([shape[:2] for shape in SHAPES.values()])


@given(st.lists(ANY_RUN, min_size=2, max_size=6))
def test_a_reading_is_what_an_evaluator_is_given_in_the_sample_or_not(pairs):
    runs = [run_of(*pair) for pair in pairs]
    reader = Reader(runs[1:])
    for run in runs:
        reading = reader.read(run)
        for name in ("request", "answer", "context", "instructions"):
            role = getattr(reader.layout, name)
            assert reading.text(name) == (role and given_to_an_evaluator(role, run))
        if reader.layout.tools:
            assert (reading.own_calls or None) == given_to_an_evaluator(reader.layout.tools, run)


@given(JUNK)
def test_defects_can_be_planted_in_any_json(outputs):
    run = run_of({"question": Q}, outputs)
    before = json.dumps(run)
    planted = [defect.apply(Reading(run), Reading(run)) for entry in BY_NAME.values() for defect in entry.defects]
    assert json.dumps(run) == before and all(case is None or case["id"] == run["id"] for case in planted)


@given(st.text("inputoa.[]-01", max_size=20) | st.text(), JUNK)
def test_a_faulty_path_resolves_to_nothing(path, value):
    assert resolve(path, {"inputs": value, "outputs": value}) is None or path_fault(path) is None
