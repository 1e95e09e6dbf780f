"""What a backtest and a labelling round show of a run."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from explored import chat_run, exchange, explorer_of, library_runs, run_id
from support import advance, export, shop_runs, write

from evalsmith.conversation import Conversation
from evalsmith.traces.abridging import abridged
from evalsmith.traces.transcript import transcript_of

NO_ERRORS = """def perform_eval(run):
    texts = [message["content"] for message in run["outputs"]["messages"]]
    return {"score": not any(text.startswith("Error") for text in texts), "comment": %r}
"""


@pytest.mark.parametrize("comment", ["The call to renew failed.", ""])
def test_a_failure_example_is_the_turn_at_fault(cli, comment):
    file = write("no-errors.py", NO_ERRORS % comment)
    ran = cli("backtest", file, "--traces", export(library_runs()), "--html", "report.html", "--json")
    turn = ran.json["worst"][0]["turn"]
    assert list(turn) == ["4 user", "5 tool", "6 assistant", "left out"]
    assert turn["left out"] == "5 of its 8 parts"
    unfolded, _, transcript = Path("report.html").read_text(encoding="utf-8").partition("<details>")
    assert "welcome" in transcript
    for shown in (ran.err, unfolded):
        assert "FAILED: Error: the book is reserved" in shown
        assert "welcome" not in shown


def test_abridging_cuts_a_long_result_before_speech_and_says_so():
    reply = "It is on the second floor. " * 20
    run = chat_run(0, exchange("Where is it?", reply, "find", "shelf " * 5000))
    lines = abridged(transcript_of(explorer_of([run]).open(run_id(0))), 1500)
    assert lines["3 assistant"].strip() == reply.strip()
    assert lines["2 tool"].endswith("more characters)")
    assert sum(map(len, lines.values())) <= 1500


def test_abridging_a_very_long_run_keeps_both_ends():
    messages = [message for turn in range(500) for message in exchange(f"Question {turn}", f"Answer {turn}")]
    lines = abridged(transcript_of(explorer_of([chat_run(0, messages)]).open(run_id(0))), 8000)
    assert (lines["1 user"], lines["1000 assistant"]) == ("Question 0", "Answer 499")
    assert lines["left out"] == "920 of its 1,000 parts"


def test_a_paused_round_stores_only_the_run_on_screen():
    runs = shop_runs(10)
    for run in runs:
        run["inputs"]["question"] += " Please hurry." * 50 + " Yours, Ida."
    conversation = Conversation.start(traces=export(runs))
    advance(conversation, "after_backtest")

    def copies():
        with closing(sqlite3.connect(f".evalsmith/conversations/{conversation.id}.sqlite")) as database:
            return sum(blob.count(b"Yours, Ida.") for (blob,) in database.execute("SELECT checkpoint FROM checkpoints"))

    before = copies()
    conversation.answer("label")
    assert conversation.question.key == "label" and copies() - before <= 1


def test_an_example_is_the_reply_that_was_judged_and_not_a_goodbye_after_it(cli):
    messages = [*exchange("Renew it.", "Error: no."), {"role": "user", "content": "Thanks, bye."}]
    file = write("no-errors.py", NO_ERRORS % "It is bad.")
    turn = cli("backtest", file, "--traces", export([chat_run(0, messages)]), "--json").json["worst"][0]["turn"]
    assert turn["2 assistant"] == "Error: no." and "3 user" not in turn
