"""Exports whose own ids are private."""

import asyncio
import json
from pathlib import Path

import pytest
from frontends.assistant import call, in_this_process
from support import NOT_EMPTY, ON_TOPIC, advance, export, said, write

from evalsmith.api import Conversation
from evalsmith.conversation import _graph_for
from evalsmith.discovery.notebook import Notebook
from evalsmith.traces.masking import mask
from evalsmith.traces.run import canonical_id
from evalsmith.workspace.score_notes import ScoreNotes
from evalsmith.workspace.scores import scores_in

IDS = ["mia@example.org", "+447400123456", "whatsapp:+14155550132", "4242424242424242", "536-90-4399"]
THREAD = "noor@example.net"


def table():
    rows = [f"{run_id},{THREAD},Where is it?,{'On its way.' if place else ''}" for place, run_id in enumerate(IDS)]
    return write("chats.csv", "\n".join(["id,session_id,question,answer", *rows]))


def traces():
    roots = [
        {
            "id": run_id,
            "trace_id": run_id,
            "name": "shop",
            "inputs": {"question": "Where is it?"},
            "outputs": {"answer": "On its way." if place else ""},
            "extra": {"metadata": {"session_id": THREAD}},
        }
        for place, run_id in enumerate(IDS)
    ]
    step = {"id": f"{IDS[0]}/1", "parent_run_id": IDS[0], "name": "track", "run_type": "tool", "inputs": {}}
    return export([*roots, step])


def leaked(text):
    return [value for value in [*IDS, THREAD] if value in text]


@pytest.mark.parametrize("make", [table, traces])
def test_no_command_and_no_judge_is_shown_a_private_id(make, cli, model):
    source = ("--traces", make())
    commands = [("runs",), ("inspect",), ("inspect", "--run", IDS[0]), ("backtest", write("judge.yaml", ON_TOPIC))]
    shown = "".join(cli(*command, *source, *form).out for command in commands for form in ((), ("--json",)))
    assert all(canonical_id(run_id) in shown for run_id in IDS) and model.requests
    assert leaked(shown + json.dumps(model.requests, default=str)) == []


@pytest.mark.parametrize("make", [table, traces])
def test_an_assistant_opens_a_run_by_the_id_that_it_was_shown(make):
    async def assist():
        async with in_this_process() as client:
            found = await call(client, "search_runs", traces=make())
            return str(found), str(await call(client, "open_run", traces=make(), run_id=canonical_id(IDS[0])[:6]))

    found, opened = asyncio.run(assist())
    assert canonical_id(IDS[0]) in found and "Where is it?" in opened
    assert leaked(found + opened) == []
    assert ("track" in opened) == (make is traces)


@pytest.mark.parametrize("make", [table, traces])
def test_labels_and_filters_take_the_exports_own_ids(make, cli):
    labels = write("labels.csv", f"run_id,label\n{IDS[0]},fail\n{IDS[1]},pass\n{canonical_id(IDS[2])},pass\n")
    shown = cli("backtest", write("mine.py", NOT_EMPTY), "--traces", make(), "--labels", labels).text
    assert "Agreement on 3 labels" in shown and "Wrong" not in shown
    for matching, count in ((f'eq(id, "{IDS[1]}")', 1), (f'eq(thread_id, "{THREAD}")', len(IDS))):
        assert json.loads(cli("runs", "--traces", make(), "--filter", matching, "--json").out)["matched"] == count


def test_a_label_given_by_a_private_id_is_shared_without_it():
    conversation = Conversation.start(traces=table())
    advance(conversation, "after_backtest", choice=write("mine.py", NOT_EMPTY))
    assert "Agreement on 1 label" in said(conversation.answer(f"label {IDS[0]} fail"))
    conversation.answer("share")
    assert f"{canonical_id(IDS[0])},fail" in Path("evaluators/not-empty.labels.csv").read_text()


def test_a_round_of_labels_that_was_stored_with_private_ids_goes_on(monkeypatch):
    with monkeypatch.context() as before:
        before.setattr("evalsmith.traces.run.safe_id", str)
        conversation = Conversation.start(traces=traces())
        advance(conversation, "after_backtest", choice=write("mine.py", NOT_EMPTY))
        conversation.answer("label")
        conversation.answer("pass")
    _graph_for.cache_clear()  # it holds the runs as they were read
    resumed = Conversation.resume()
    shown = "".join(said(resumed.answer("pass")) for _ in IDS[1:])
    assert "Agreement on 5 labels" in shown and leaked(shown) == []


def test_rulings_that_were_stored_with_private_ids_still_name_their_runs():
    claim = {"run_id": IDS[0], "quote": "", "problem": "No answer"}
    mode = {"name": "Silence", "description": "", "claims": [claim], "rulings": {IDS[0]: {"is_failure": True}}}
    notebook = Notebook.model_validate({"read": IDS, "unsettled": IDS[1:], "modes": [mode]})
    assert list(notebook.modes[0].rulings) == [canonical_id(IDS[0])]
    assert leaked(notebook.model_dump_json()) == []


def test_rows_that_share_a_private_id_stay_apart(cli):
    log = write("chats.csv", "id,question,answer\n07400123456,Hi,Hello\n07400123456,Bye,Goodbye\n")
    runs = json.loads(cli("runs", "--traces", log, "--json").out)["runs"]
    assert {run["id"] for run in runs} == {canonical_id("07400123456"), canonical_id("07400123456") + "-2"}


def test_a_run_with_no_id_is_not_named_after_a_private_file_name(cli):
    file = export(
        [{"name": "shop", "run_type": "chain", "inputs": {"q": "Hi"}, "outputs": {"a": "Hello"}}], f"{THREAD}.json"
    )
    (run,) = json.loads(cli("runs", "--traces", file, "--json").out)["runs"]
    assert run["id"] == canonical_id(f"{THREAD}-1") != f"{THREAD}-1"


def test_a_logs_run_can_be_traced_to_its_ticket(cli):
    source = ("--traces", write("desk.csv", "Ticket ID,question,answer\n1002,Hi,Hello\n1002,Bye,Goodbye\n"))
    first = cli("runs", *source, "--json").json["runs"][0]
    assert first["thread"] == "1002"
    assert all("(thread 1002)" in cli(*each, *source).out for each in (["runs"], ["inspect", "--run", first["id"]]))


def test_a_stand_in_never_changes():
    assert canonical_id("mia@example.org") == canonical_id("2185f8d9db3e2555-masked") == "2185f8d9db3e2555-masked"


@pytest.mark.parametrize("run_id", ["17", "20260314", "1767225600123", "conv-20260314-00017", "chatcmpl-9876543210"])
def test_an_ordinary_id_is_kept(run_id):
    assert canonical_id(run_id) == run_id


def test_a_live_score_names_its_thread_masked():
    scores = scores_in([{"feedback_thread_id": THREAD, "score": 7}], ScoreNotes(range=(0, 1)))
    assert scores.out_of_range == [(mask(THREAD), 7)]
