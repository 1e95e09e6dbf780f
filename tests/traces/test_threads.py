"""Threads and trajectories hold every message once, however the turns record them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalsmith.evaluators.paths import path_fault, resolve
from evalsmith.traces.run import hosted_view, normalise
from evalsmith.traces.thread import messages_of, threads_of, trajectories_of, why_blank


def user(text):
    return {"role": "user", "content": text}


def bot(text):
    return {"role": "assistant", "content": text}


def turn(number, given, returned, thread="t", **fields):
    return normalise(
        {
            "id": f"turn-{number}",
            "start_time": f"2027-01-01T10:{number:02}:00",
            "inputs": {"messages": given},
            "outputs": {"messages": returned},
            "extra": {"metadata": {"thread_id": thread}},
            **fields,
        }
    )


def step(name, run_type, inputs, outputs):
    return normalise({"id": name, "name": name, "run_type": run_type, "inputs": inputs, "outputs": outputs})


def words(run):
    return [message["content"] for message in messages_of(run)]


RECORDINGS = {
    "own messages": lambda past, ask, reply: ([ask], [reply]),
    "the request is echoed": lambda past, ask, reply: ([ask], [ask, reply]),
    "history in": lambda past, ask, reply: ([*past, ask], [reply]),
    "history out": lambda past, ask, reply: ([ask], [*past, ask, reply]),
    "history both ways": lambda past, ask, reply: ([*past, ask], [*past, ask, reply]),
    "a window of history": lambda past, ask, reply: ([*past[-2:], ask], [reply]),
}
EXCHANGES = st.lists(st.tuples(st.sampled_from(["yes", "no"]), st.sampled_from(["ok", "yes"])), min_size=1, max_size=6)


@pytest.mark.parametrize("recording", RECORDINGS)
@given(exchanges=EXCHANGES, chance=st.randoms())
def test_a_thread_is_what_was_said_even_where_it_repeats(recording, exchanges, chance):
    system, past, turns = {"role": "system", "content": "Be kind."}, [], []
    for number, (ask, reply) in enumerate(exchanges):
        inputs, outputs = RECORDINGS[recording](past, user(ask), bot(reply))
        turns.append(turn(number, [system, *inputs], outputs))
        past = [*past, user(ask), bot(reply)]
    chance.shuffle(turns)
    [thread] = threads_of(turns)
    assert messages_of(thread) == [system, *past]
    assert (thread["id"], thread["turns"]) == (f"turn-{len(turns) - 1}", len(turns))


FORMS = {
    "openai": [
        bot(None) | {"tool_calls": [{"id": "c", "function": {"name": "find", "arguments": '{"order": 7}'}}]},
        {"role": "tool", "tool_call_id": "c", "content": "Friday"},
        bot("On Friday."),
    ],
    "anthropic": [
        bot([{"type": "tool_use", "id": "c", "name": "find", "input": {"order": 7}}]),
        user([{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "Friday"}]}]),
        bot([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "On Friday."}]),
    ],
    "langchain": [
        {"type": "ai", "content": "", "tool_calls": [{"id": "c", "name": "find", "args": {"order": 7}}]},
        {"type": "tool", "tool_call_id": "c", "content": "Friday"},
        {"lc": 1, "id": ["langchain", "AIMessage"], "kwargs": {"content": "On Friday."}},
    ],
}
CALL = {"id": "c", "type": "function", "function": {"name": "find", "arguments": '{"order": 7}'}}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_three_sources(form):
    first = [user("When?"), *FORMS[form]]
    [thread] = threads_of([turn(0, first[:1], first[1:]), turn(1, [*first, user("Thanks")], [bot("Bye")])])
    assert [json.loads(each) for each in resolve("all_messages", thread).split("\n\n")] == [
        user("When?"),
        bot("") | {"tool_calls": [CALL]},
        {"role": "tool", "content": "Friday", "tool_call_id": "c"},
        bot("On Friday."),
        user("Thanks"),
        bot("Bye"),
    ]
    pairs = resolve("human_ai_pairs", thread).replace("\n", "")
    assert pairs == "<user>When?</user><assistant>On Friday.</assistant><user>Thanks</user><assistant>Bye</assistant>"
    assert resolve("first_human_last_ai", thread).replace("\n", "") == "<user>When?</user><assistant>Bye</assistant>"


def test_a_request_whose_turn_failed_comes_in_with_the_next_history():
    turns = [turn(0, [user("a")], None, error="Timeout"), turn(1, [user("a"), user("b")], [bot("c")])]
    [thread] = threads_of(turns)
    assert (words(thread), thread["blank_turns"], thread["error"]) == (["a", "b", "c"], 1, None)


def test_what_the_application_must_do_is_named():
    sound = turn(0, [user("a")], [bot("b")])
    assert why_blank([sound, sound | {"outputs": {}}]) is None
    assert "`messages` in its outputs." in why_blank([sound | {"outputs": {"answer": "b"}}])
    assert "`messages` in its inputs." in why_blank([sound | {"inputs": {"messages": "a"}}])
    assert "thread id" in why_blank([sound | {"extra": {}}]) and "`messages`" not in why_blank([sound | {"extra": {}}])
    assert resolve("all_messages", sound | {"outputs": {"answer": "b"}}) is None


@pytest.mark.parametrize("is_shown_again", [True, False])
def test_a_trajectory_has_each_model_and_tool_call_once(is_shown_again):
    prompt, (call, result, reply) = [{"role": "system", "content": "Docs"}, user("When?")], FORMS["openai"]
    children = [
        step("model", "llm", {"messages": prompt}, {"choices": [{"message": call}]}),
        step("find", "tool", {"order": 7}, {"output": "Friday"}),
        step("model", "llm", {"messages": [*prompt, call, result] if is_shown_again else prompt}, reply),
    ]
    root = step("app", "chain", {"question": "When?"}, {"answer": "On Friday."}) | {"children": children}
    [whole] = trajectories_of([root])
    assert resolve("trajectory", root) == resolve("trajectory", whole)
    assert [json.loads(each) for each in resolve("trajectory", whole).split("\n\n")] == [
        {"role": "system", "content": "Docs"},
        {"role": "human", "content": "When?"},
        {"role": "ai", "content": [{"type": "tool_call", "id": "c", "name": "find", "args": {"order": 7}}]},
        {"role": "tool", "content": "Friday", "tool_call_id": "c"},
        {"role": "ai", "content": "On Friday."},
    ]


def test_statistics_reach_only_an_evaluator_that_asks():
    run = normalise({"total_tokens": 0, "total_cost": "0.25", "feedback_stats": {"thumbs": {"avg": 0.5}}})
    paths = ("run.total_tokens", "run.total_cost", "run.feedback_stats.thumbs.avg")
    assert [resolve(path, run) for path in paths] == [0, 0.25, 0.5]
    assert hosted_view(run, statistics=True)["total_cost"] == 0.25
    assert "total_cost" not in hosted_view(run, statistics=False)
    assert path_fault("run.latency") and path_fault("all_messages[0]")


def test_a_turn_that_is_still_running_is_not_the_threads_latest():
    [thread] = threads_of([turn(1, [user("Hi")], [bot("Hello")]), turn(2, [user("More")], [], status="pending")])
    assert (thread["id"], thread["turns"]) == ("turn-1", 1)


def test_a_thread_has_an_error_only_if_every_turn_has():
    sound, crashed = turn(1, [user("Hi")], [bot("Hello")]), turn(2, [user("More")], [], error="Timeout")
    assert [threads_of(turns)[0]["error"] for turns in ([sound, crashed], [crashed])] == [None, "Timeout"]


def test_a_request_that_was_left_waiting_and_is_sent_again_appears_once():
    waiting = turn(1, [user("Hi")], [user("Hi")])
    [thread] = threads_of([waiting, turn(2, [user("Hi"), user("Anyone?")], [bot("Hello")])])
    assert words(thread) == ["Hi", "Anyone?", "Hello"]
