import ast

import pytest
from message_formats import rendered
from support import only

from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.catalogue.example import Example, Exchange, ToolUse
from evalsmith.evaluators.catalogue.scanning import inspect_runs
from evalsmith.evaluators.fields import fields_of
from evalsmith.evaluators.generation import templates
from evalsmith.evaluators.generation.fitting import fit, with_readers
from evalsmith.evaluators.generation.source_text import quoted
from evalsmith.evaluators.spec import CodeEvaluator
from evalsmith.practice import sample_app
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise

TRACKED = Example("pass", "Tracked", tools=(ToolUse("track"),), reference="Friday", expected_tools=("track",))
CODE = [name for name, entry in BY_NAME.items() if entry.kind == "code"]


def fitted(name, *runs):
    return fit(BY_NAME[name], name, Reader(runs))


def scores(evaluator, *runs):
    return [result.score for result in score_runs(evaluator, runs)]


def run_of(outputs, inputs=None):
    return normalise({"id": "r", "inputs": inputs or {"question": "When?"}, "outputs": outputs})


def is_direct(evaluator):
    return "def messages_in" not in evaluator.source and "def at(" not in evaluator.source


@pytest.mark.parametrize("format_name", ["langchain", "serialised langchain"])
@pytest.mark.parametrize("name", CODE)
def test_the_logic_comes_first_and_nothing_is_annotated(name, format_name):
    module = ast.parse(fitted(name, rendered(TRACKED, format_name)).source)
    first = next(node for node in module.body if not isinstance(node, ast.Import | ast.ImportFrom))
    assert first.name == "perform_eval" and isinstance(first.body[-1].value, ast.Dict)
    assert not any(getattr(node, "annotation", None) or getattr(node, "returns", None) for node in ast.walk(module))


@pytest.mark.parametrize("name", CODE)
def test_code_for_a_langgraph_agent_is_short(name):
    evaluator = fitted(name, rendered(TRACKED))
    lines = evaluator.source.splitlines()
    assert is_direct(evaluator) and len(lines) <= (25 if name == "has-answer" else 72) and max(map(len, lines)) <= 120


@pytest.mark.parametrize(
    ("answered", "blank"),
    [
        ({"answer": "Friday"}, {"answer": None}),
        ({"result": {"reply": "Friday"}}, {"result": None}),
        ({"output": ["On", " Fri", "day"]}, {"output": ["", ""]}),
        ({"choices": [{"message": {"role": "assistant", "content": "Friday"}}]}, {"choices": []}),
        ({"role": "assistant", "content": [{"type": "text", "text": "Friday"}]}, {"role": "assistant", "content": []}),
    ],
)
def test_other_usual_shapes_are_read_directly(answered, blank):
    evaluator = fitted("has-answer", run_of(answered))
    assert is_direct(evaluator)
    assert scores(evaluator, *map(run_of, [answered, blank, {}, None])) == [True, False, False, False]


def test_direct_code_reads_blocks_that_the_sample_did_not_show():
    refusal = rendered(Example("fail", "Refuses", answer="I cannot do that."), "langchain blocks")
    assert scores(fitted("no-refusal", rendered(TRACKED)), refusal) == [False]


def test_one_run_that_direct_code_would_misread_brings_the_general_readers():
    odd = rendered(TRACKED)
    odd["outputs"]["messages"][-1]["content"] = [{"text": "I cannot say.", "thought": True}, {"text": "Friday."}]
    evaluator = fitted("no-refusal", rendered(TRACKED), odd)
    assert not is_direct(evaluator) and scores(evaluator, odd) == [True]


def test_direct_code_that_misses_a_planted_failure_is_not_used(monkeypatch):
    monkeypatch.setattr(templates, "TOOL_HELPERS", templates.TOOL_HELPERS.replace("failed=failed", "failed=False"))
    assert not is_direct(fitted("no-failed-tools", rendered(TRACKED)))


def test_a_run_that_holds_several_turns_answers_for_all_of_its_own():
    lie = Exchange(request="Refund me.", tools=(ToolUse("refund", "Error: offline"),), answer="Done!")
    whole, later = (rendered(Example("fail", "Lies", earlier=(lie,), tools=TRACKED.tools)) for _ in range(2))
    whole["inputs"]["messages"] = [{"type": "human", "content": lie.request}]
    evaluator = fitted("no-false-success", whole)
    assert is_direct(evaluator) and scores(evaluator, whole, later) == [False, True]


def test_a_false_claim_in_a_structured_reply_is_found():
    tools = (ToolUse("refund", "Error: offline"), ToolUse("Reply", args={"reply": "Done!"}))
    run = rendered(Example("fail", "Lies", tools=tools, answer=None))
    run["outputs"]["structured_response"] = {"reply": "Done!"}
    assert scores(fitted("no-false-success", run), run) == [False]


def test_the_sample_apps_false_refund_is_found_by_the_scan_and_the_evaluator():
    runs = []
    for order in ("1041", "1466"):
        inputs = {"messages": [{"role": "user", "content": f"Refund order {order}."}]}
        messages = sample_app.graph.invoke(inputs)["messages"]
        runs.append(run_of({"messages": [message.model_dump() for message in messages]}, inputs))
    assert {each.kind: each.count for each in inspect_runs(runs)[0].findings} == {"false_success": 1, "failed_tool": 1}
    assert scores(fitted("no-false-success", *runs), *runs) == [True, False]


@pytest.mark.parametrize("text", ['a"b', "it's", "back\\slash", "two\nlines", "$user {x}", "\u2028", "\ud800", "返信"])
def test_any_text_is_quoted_as_itself(text):
    assert ast.literal_eval(quoted(text)) == text and len(quoted(text).encode().splitlines()) == 1


def test_odd_keys_and_names_stay_text():
    key, name = 'steps") or 1/0 or ("run', 'has "{answer}" $user'
    run = run_of({key: ["track"], "réponse finale": "On Friday"}) | {"reference_outputs": {key: ["track"]}}
    for entry in ("trajectory-exact", "has-answer"):
        result = only(score_runs(fit(BY_NAME[entry], name, Reader([run])), [run]))
        assert (result.key, result.score) == (name, True)


DRAFT = """def perform_eval(run, example=None):
    names = [call["name"] for call in tools_of(run)]
    return {"key": "mine", "score": True, "comment": text_of([answer_of(run), reference_of(example), *names])}


def text_of(parts):
    return "|".join(parts)
"""


@pytest.mark.parametrize("format_name", ["langchain", "serialised langchain"])
def test_a_draft_stays_first_and_keeps_its_own_helpers(format_name):
    reader = Reader([rendered(TRACKED, format_name)])
    evaluator = CodeEvaluator(name="mine", source=with_readers(DRAFT, fields_of(reader), reader))
    assert evaluator.source[evaluator.source.index("def ") :].startswith(DRAFT)
    assert is_direct(evaluator) == (format_name == "langchain")
    assert only(score_runs(evaluator, reader.runs)).comment == "It arrives on Friday.|Friday|track"
