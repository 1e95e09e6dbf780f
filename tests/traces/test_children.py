"""What only child runs show, pauses for a person, and documents that have no field of their own."""

import json

import pytest
from support import only

from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.catalogue.scanning import inspect_runs
from evalsmith.evaluators.generation.entry_cases import entry_cases
from evalsmith.evaluators.generation.fitting import fit
from evalsmith.evaluators.paths import resolve
from evalsmith.traces.inspection import needs_children
from evalsmith.traces.planting import with_answer
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.records import ChildRun
from evalsmith.traces.run import normalise
from evalsmith.views.inspection import inspection_view

ASK, REPLY = "When do you close?", "We close at ten."
DOCUMENT = "The kitchen closes at ten on every night of the week."
PROMPT = f"Answer from the context:\n{DOCUMENT}"
USER = {"role": "user", "content": ASK}
MODEL = ChildRun(name="model", run_type="llm")


def run_of(inputs, outputs, **fields):
    return normalise({"id": "r", "name": "app", "inputs": inputs, "outputs": outputs} | fields)


def trace(*children, answer=REPLY):
    return run_of({"question": ASK}, {"answer": answer}) | {"children": list(children)}


def model(outputs, inputs=None, **fields):
    return run_of(inputs or {"messages": [USER]}, outputs, **{"name": "model", "run_type": "llm"} | fields)


def completion(text=REPLY, reason="stop"):
    return {"choices": [{"finish_reason": reason, "message": {"role": "assistant", "content": text}}]}


def serialised(kind, text):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": {"content": text}}


def findings(*runs):
    return inspect_runs(runs)[0].findings


def score(name, run, sample=None):
    return only(score_runs(fit(BY_NAME[name], name, Reader(sample or [run])), [run])).score


@pytest.mark.parametrize(
    "outputs",
    [
        completion(reason="length"),
        {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": REPLY},
        {"role": "assistant", "content": REPLY, "stop_reason": "max_tokens"},
        {"role": "assistant", "content": REPLY, "stop_reason": "model_context_window_exceeded"},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": REPLY}]}, "finishReason": "MAX_TOKENS"}]},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": REPLY}]}, "finish_reason": 2}]},
        {"output": {"message": {"role": "assistant", "content": [{"text": REPLY}]}}, "stopReason": "max_tokens"},
        {"results": [{"outputText": REPLY, "completionReason": "LENGTH"}]},
        {"text": REPLY, "finishReason": {"unified": "length"}},
    ],
)
def test_a_cut_off_in_a_child_is_found_and_a_rule_on_that_child_catches_it(outputs):
    finding = only(findings(trace(model(outputs))))
    assert (finding.kind, finding.seen_in) == ("cut_off", MODEL)
    assert score("not-cut-off", model(outputs)) == 0


def test_a_one_token_guard_after_the_answer_is_no_cut_off():
    assert not findings(trace(model(completion()), model(completion("ok", "length"))))


def test_a_childs_error_counts_unless_a_retry_made_it_good():
    failed = model(None, error="RateLimitError: slow down")
    finding = only(findings(trace(failed, answer="")))
    assert (finding.title, finding.seen_in) == ("Ended in an error (RateLimitError 1)", MODEL)
    assert not findings(trace(failed, model(completion())))


def test_a_pause_is_no_failure():
    pause = "GraphInterrupt((Interrupt(value='Go ahead?'),))"
    assert not findings(trace(run_of({}, None, run_type="tool", error=pause), answer=""))
    assert not findings(run_of({"question": ASK}, None, error=pause))
    paused = run_of({"question": ASK}, {"answer": "", "__interrupt__": [{"value": "Go ahead?"}]})
    assert not findings(paused) and score("has-answer", paused) is None


def rejected(reply):
    messages = [
        {"type": "human", "content": ASK},
        {"type": "ai", "content": "", "tool_calls": [{"id": "1", "name": "book", "args": {}}]},
        {"type": "tool", "tool_call_id": "1", "status": "error", "content": "User rejected the tool call."},
        {"type": "ai", "content": reply},
    ]
    return run_of({"input": {"resume": {"decisions": [{"type": "reject"}]}, "goto": []}}, {"messages": messages})


def test_a_rejection_is_no_failed_tool_but_must_not_be_reported_as_done():
    honest, false = rejected("A manager said no."), rejected("I have booked it.")
    assert not findings(honest) and score("no-failed-tools", honest) == 1
    assert only(findings(false)).kind == "false_success" and score("no-false-success", false) == 0


def test_a_resume_stays_in_its_group_and_a_judge_sees_its_request():
    resumed = rejected("A manager said no.")
    first = run_of({"messages": [USER]}, {"messages": resumed["outputs"]["messages"][:2]})
    layout = only(inspect_runs([first, first, resumed])[0].groups).layout
    assert Reader([first, resumed]).read(resumed).request == ASK
    assert ASK in str(resolve(layout.request.judge_path, resumed))


def test_a_persons_resume_is_a_request():
    assert Reader([run_of({"resume": "Ten years as a cook."}, {"answer": REPLY})]).readings[0].request


GENERATION = {"generations": [[{"text": REPLY, "message": serialised("AIMessage", REPLY)}]]}
SEARCH = {"id": "1", "type": "function", "function": {"name": "search_docs", "arguments": "{}"}}
SEARCHED = [{"role": "assistant", "tool_calls": [SEARCH]}, {"role": "tool", "tool_call_id": "1", "content": DOCUMENT}]
ANTHROPIC_REPLY = {"role": "assistant", "content": [{"type": "text", "text": REPLY}], "stop_reason": "end_turn"}
GIVEN_DOCUMENTS = {
    "langchain": model(
        GENERATION, {"messages": [[serialised("SystemMessage", PROMPT), serialised("HumanMessage", ASK)]]}
    ),
    "user message": model(completion(), {"messages": [{"role": "user", "content": f"{PROMPT}\n\n{ASK}"}]}),
    "tool message": model(completion(), {"messages": [USER, *SEARCHED]}),
    "anthropic": model(ANTHROPIC_REPLY, {"system": f"<documents>{DOCUMENT}</documents>", "messages": [USER]}),
    "responses": model({"output": [ANTHROPIC_REPLY]}, {"instructions": PROMPT, "input": ASK}),
    "completion": model({"generations": [[{"text": REPLY}]]}, {"prompts": [f"{PROMPT}\n\n{ASK}"]}),
}


@pytest.mark.parametrize("form", GIVEN_DOCUMENTS)
def test_the_model_call_that_holds_documents_and_answer_is_named_and_can_be_judged(form):
    call = GIVEN_DOCUMENTS[form]
    retriever = run_of({"query": ASK}, {"documents": [{"page_content": DOCUMENT}]}, run_type="retriever")
    rewriter = model(completion("closing time"), name="rewriter")
    assert Reader([trace(rewriter, retriever, call)]).layout.only_in_children["context"] == MODEL
    reader = Reader([call])
    [reading] = reader.readings
    assert ASK in reading.request and DOCUMENT in reading.context and reading.answer == REPLY
    paths = fit(BY_NAME["grounded"], "grounded", reader).variables
    assert DOCUMENT in str(resolve(paths["context"], call))
    assert resolve(paths["answer"], with_answer(reading, "planted")) == "planted"
    assert {case.expect for case in entry_cases(BY_NAME["grounded"], reader)} == {"pass", "fail"}


def test_a_system_prompt_is_context_only_if_much_of_it_changes():
    def calls(filling):
        prompts = [f"You answer for a restaurant.\n{filling} {number}" for number in range(3)]
        return [model(completion(), {"system": prompt, "messages": [USER]}) for prompt in prompts]

    assert Reader(calls("Today is March")).layout.context is None
    assert Reader(calls(DOCUMENT * 5)).layout.context.judge_path == "input.system"


def test_counts_say_what_they_were_counted_on():
    unread = run_of({"question": ASK}, {"answer": REPLY}) | {"children_unread": True}
    inspection, _ = inspect_runs([trace(model(completion(reason="length"))), trace(), *[unread] * 8])
    assert only(inspection.findings).share_of(10) == "1 of the 2 whose child runs were read"
    assert "Child runs were read for 2 of the 10" in str(inspection_view("app", inspection))


def test_threads_are_counted_though_only_children_have_their_ids():
    turns = [trace(model(completion(), extra={"metadata": {"session_id": thread}})) for thread in "aaab"]
    inspection, _ = inspect_runs(turns)
    threads = only(inspection.groups).threads
    assert (inspection.threads, threads.median_turns, threads.most_turns, threads.only_in_children) == (2, 2, 3, 4)


@pytest.mark.parametrize(
    ("outputs", "answer"),
    [
        ({"messages": [USER, *SEARCHED], "structured_response": {"hour": 22}}, '{"hour": 22}'),
        ({"output": ["十時に", "閉店し", "ます。"]}, "十時に閉店します。"),
        ({"output": ["One thing.", "Another."]}, '["One thing.", "Another."]'),
        ({"response": {"comment": REPLY, "response": [], "response_status": "none"}}, REPLY),
        ({"response": {"remark": DOCUMENT, "response": []}}, DOCUMENT),
        ({"output": ["Hours", "We close at ten."]}, '["Hours", "We close at ten."]'),
        ({"output": str({"role": "assistant", "text": "It's ten."})}, "It's ten."),
        ({"output": [{"toolCallId": "1", "toolName": "hours", "input": "{}"}]}, None),
    ],
)
def test_answers_in_odd_places_are_read_alike_by_the_scan_and_by_code(outputs, answer):
    run = run_of({"question": ASK}, outputs)
    assert Reader([run]).readings[0].answer == answer
    assert not findings(run) and score("has-answer", run) == (1 if answer else None)


def asking(name, **args):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
    return {"role": "assistant", "tool_calls": [call]}


def untraced_turn(*later_prompt, history=(), answer="Your table has been booked."):
    """Only the model's client is traced, so the tool has no run."""
    prompt = [*history, USER]
    asked = model(asking("book", seats=2), {"messages": prompt})
    return trace(asked, model(completion(answer), {"messages": [*prompt, *later_prompt]}), answer=answer)


def result_of(text):
    return {"role": "tool", "tool_call_id": "1", "content": text}


def test_a_tool_that_has_no_run_is_read_from_the_next_prompt():
    run = untraced_turn(asking("book", seats=2), result_of("Error: the line is closed"))
    assert {each.kind: each.seen_in for each in findings(run)} == {"failed_tool": MODEL, "false_success": MODEL}
    assert Reader([run]).layout.only_in_children["tools"] == MODEL


def test_the_same_call_that_failed_in_an_earlier_turn_is_not_this_turns():
    earlier = [USER, asking("book", seats=2), result_of("Error: the line is closed")]
    assert not findings(untraced_turn(asking("book", seats=2), result_of("Table 4"), history=earlier))


@pytest.mark.parametrize(
    ("written", "calls"),
    [
        ("Calling book\nObservation:\nTable 4", [("Table 4", False)]),
        ("Error:\nbook raised KeyError", [("Error:\nbook raised KeyError", True)]),
        ("Error: this line was pasted by the user", []),
    ],
)
def test_a_result_that_is_written_into_the_prompt_as_text(written, calls):
    [reading] = Reader([untraced_turn({"role": "user", "content": written})]).readings
    assert [(call["result"], call["failed"]) for call in reading.calls] == calls


def test_an_agents_steps_do_not_say_why_its_reply_stopped():
    step = {"tool": "hours", "tool_input": {}, "message_log": [{"response_metadata": {"finish_reason": "tool_calls"}}]}
    run = run_of({"input": ASK}, {"output": "We close", "intermediate_steps": [[step, "Ten"]]})
    assert needs_children([run])
    found = only(findings(run | {"children": [model(completion("We close", "length"))]}))
    assert (found.kind, found.seen_in) == ("cut_off", MODEL)


def test_a_supervisors_root_leaves_out_the_calls_of_the_agent_that_it_hands_over_to():
    handovers = [asking("transfer_to_desk"), result_of("Done"), asking("transfer_back"), result_of("Done")]
    reply = {"role": "assistant", "content": "Your table has been booked.", "finish_reason": "stop"}
    run = run_of({"messages": [USER]}, {"messages": [USER, *handovers, reply]})
    assert needs_children([run])
    failed = run_of({}, None, name="book", run_type="tool", error="KeyError('table')")
    assert {each.kind for each in findings(run | {"children": [failed]})} == {"failed_tool", "false_success"}


def printed(answer, *steps):
    """What the tracing SDK stores for an object that it cannot serialise."""
    trajectory = {}
    for number, (seats, result) in enumerate(steps):
        trajectory |= {f"tool_name_{number}": "book", f"tool_args_{number}": {"seats": seats}}
        trajectory[f"observation_{number}"] = result
    return run_of({"question": ASK}, {"output": f"Prediction(\n    trajectory={trajectory},\n    answer={answer!r}\n)"})


def test_a_printed_object_is_read_by_its_fields():
    sound = printed(REPLY, (1, "Full"), (2, "Full"), (3, "Full"))
    false = printed("It has been booked.", (2, "Execution error in book: closed"))
    assert Reader([sound]).readings[0].answer == REPLY
    assert not findings(sound)
    assert {each.kind for each in findings(false)} == {"failed_tool", "false_success"}
    assert score("no-false-success", false) is False


def test_a_result_is_matched_by_its_id_and_the_call_that_gives_the_answer_is_passed_over():
    calls = "Call(id='a', name='book', args={'seats': 2}), Call(id='b', name='submit', args={'text': 'It is booked.'})"
    results = "Result(call_id='a', value='closed', is_error=True)"
    run = run_of({"question": ASK}, {"output": f"Reply(answer='It is booked.', calls=[{calls}], results=[{results}])"})
    assert {each.kind for each in findings(run)} == {"failed_tool", "false_success"}


@pytest.mark.parametrize("holding", [lambda text: {"reply": text, "turns": 2}, lambda text: f"Reply(answer={text!r})"])
def test_a_blank_reply_is_found_where_the_same_field_is_plain_text_in_other_runs(holding):
    outputs = [holding(REPLY), holding(REPLY), "Something went wrong.", holding("")]
    runs = [run_of({"question": ASK}, {"output": each}) for each in outputs]
    assert [reading.answer for reading in Reader(runs).readings] == [REPLY, REPLY, "Something went wrong.", None]
    assert [score("has-answer", run, runs) for run in runs[2:]] == [True, False]


def test_calls_that_get_no_result_cannot_show_a_false_success():
    needs = BY_NAME["no-false-success"].needs
    answered = model(completion(), {"messages": [USER, asking("book"), result_of("Table 4")]})
    assert [needs.is_in(each) for each in Reader([model(asking("Reply")), answered]).readings] == [False, True]


def tool(name="book", outputs=None, **fields):
    return run_of({}, outputs, **{"id": "t", "name": name, "run_type": "tool"} | fields)


@pytest.mark.parametrize(
    "child",
    [
        tool("transfer_to_desk", error="ParentCommand(Command(goto='desk'))"),
        model(None, error="GeneratorExit()"),
        tool(outputs={"output": {"status": "error", "content": "User rejected the tool call."}}),
    ],
)
def test_a_handover_a_closed_stream_and_a_rejection_are_no_failures(child):
    assert not findings(trace(child))


def test_a_model_call_that_fails_inside_a_tool_is_that_tools_failure():
    run = trace(tool(error="TimeoutError()"), model(None, error="TimeoutError()", parent_run_id="t"))
    assert only(findings(run)).kind == "failed_tool"


def test_a_tool_that_is_listed_under_another_name_than_its_runs_counts_once():
    run = run_of({"question": ASK}, {"answer": REPLY, "tools_used": ["hours"]})
    assert Reader([run | {"children": [tool("get_hours", {"output": "Ten"})]}]).readings[0].tools == ["hours"]


def test_another_prompt_altogether_holds_no_result():
    other = {"messages": [{"role": "user", "content": "Explain this line of our log:\nError: book is no command"}]}
    assert not findings(trace(model(asking("book")), model(completion(), other)))


def test_a_failed_call_is_not_passed_over_for_having_the_answer_in_its_arguments():
    steps = [{"name": "find", "result": "Found"}, {"name": "mark", "args": {"as": "Done"}, "result": "Error: locked"}]
    run = run_of({"question": ASK}, {"answer": "Done", "tool_calls": steps})
    assert "false_success" in {each.kind for each in findings(run)}


def test_an_earlier_turns_cut_off_is_not_that_of_a_reply_with_no_reason():
    cut = {"role": "assistant", "content": "We", "finish_reason": "length"}
    messages = [USER, cut, USER, {"role": "assistant", "content": REPLY}]
    assert not findings(run_of({"messages": [USER]}, {"messages": messages}))


def test_an_input_that_the_final_state_repeats_is_not_the_answer():
    assert Reader([run_of({"text": ASK}, {"text": ASK, "svar": REPLY})]).readings[0].answer == REPLY


def test_a_result_that_is_only_flagged_as_an_error_has_failed():
    messages = [USER, asking("book"), result_of("closed") | {"tool_call_error": True}, completion()["choices"][0]]
    assert only(findings(run_of({"question": ASK}, {"messages": messages}))).kind == "failed_tool"
