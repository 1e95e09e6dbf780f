"""The review's server, its terminal form and its place in the conversation."""

import json
import shlex
import signal
from pathlib import Path

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from support import CARD, NOT_EMPTY, advance, export, said, shop_runs, write

from evalsmith.api import Conversation
from evalsmith.backtest.labels import Label, read_labels, write_stored

GENERAL = Path(".evalsmith/labels/overall-quality.csv")


def test_it_answers_only_with_its_token_and_its_own_host_name(serve):
    url = serve("--traces", export(shop_runs(3))).url
    root = url.rsplit("/", 2)[0]
    for path in ("", "queue", "runs/0", "page.js"):
        assert requests.get(f"{root}/{path}").status_code == 403
        assert requests.get(f"{root}/guessé/{path}").status_code == 403
        assert requests.get(url + path, headers={"Host": "shop.example"}).status_code == 403
        assert "default-src 'none'" in requests.get(url + path).headers["Content-Security-Policy"]
    assert requests.post(f"{root}/runs/0", json={"verdict": "pass"}).status_code == 403
    assert requests.post(f"{url}runs/0", json={"verdict": "maybe"}).status_code == 400
    assert [requests.get(url + path).status_code for path in ("runs/3", "server.py")] == [404, 404]
    assert not GENERAL.exists()


def test_runs_and_notes_are_masked_and_an_interrupt_is_a_normal_end(workspace, serve):
    review = serve("--project", "shop")
    pages = "".join(requests.get(f"{review.url}runs/{place}").text for place in range(30))
    assert "Parcel 1 arrives" in pages and CARD not in pages
    requests.post(f"{review.url}runs/0", json={"verdict": "fail", "note": f"It said {CARD}"})
    assert "It said" in GENERAL.read_text() and CARD not in GENERAL.read_text()
    review.send_signal(signal.SIGINT)
    assert len(json.loads(review.communicate(timeout=30)[0])["labels"]) == 1 and review.returncode == 0


def test_the_verdict_is_not_sent_until_the_person_has_answered(serve):
    url = serve("--traces", export(shop_runs()), "--evaluator", write("mine.py", NOT_EMPTY)).url
    assert "checked" not in "".join(requests.get(url + path).text for path in ("queue", "runs/0", "outcome"))
    assert "checked" in requests.post(f"{url}runs/0", json={"verdict": "pass"}).text


def test_the_terminal_labels_undoes_and_goes_on_where_it_stopped(cli):
    command = ("review", "--traces", export(shop_runs(4)), "--in", "terminal")
    ran = cli(*command, stdin="p\nu\nn\ntoo curt\nf\ns\np\nd\n")
    assert "Where is parcel" in ran.text and "2 runs labelled: 1 pass, 1 fail" in ran.text
    labels = list(read_labels(GENERAL).given.values())
    assert [(label.verdict, label.note) for label in labels] == [("fail", "too curt"), ("pass", None)]
    assert all(label.draws == {"random"} for label in labels)
    assert "Run 2 of 2" in cli(*command, stdin="p\np\n").text
    assert "has a label already" in cli(*command).text
    write("overall.py", f"# dimension: overall quality\n{NOT_EMPTY}")
    assert "Agreement on 4 labels" in cli("backtest", "overall.py", "--traces", "runs.jsonl").text


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--mode", "rude"], 2, "no failure mode 'rude'"),
        (["--mode", "rude", "--evaluator", "mine.py"], 2, "not both"),
        (["--pass-at", "0"], 2, "are for an evaluator"),
        (["--evaluator", "mine.py"], 1, "is broken"),
    ],
)
def test_what_cannot_be_reviewed_says_why(cli, options, code, message):
    write("mine.py", NOT_EMPTY.replace("answer.strip()", "answer.missing"))
    ran = cli("review", "--traces", export(shop_runs(5)), *options)
    assert ran.code == code and message in ran.text


@pytest.mark.parametrize("answer", ["done", "skip"])
def test_the_waiting_conversation_picks_up_the_labels(cli, answer):
    conversation = Conversation.start(traces=export(shop_runs(12)))
    advance(conversation, "after_backtest", choice=write("mine.py", NOT_EMPTY))
    command = shlex.split(conversation.answer("label").shown[-1].text.splitlines()[-1])
    assert cli(*command[1:], "--in", "terminal", stdin="p\n" * 12).code == 0
    assert "Agreement on 12 labels" in said(conversation.answer(answer))


def test_labels_saved_while_the_approval_waits_can_stop_the_rule(workspace, cli):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_attach", choice=write("mine.py", NOT_EMPTY))
    cli("review", "--project", "shop", "--evaluator", "mine.py", "--in", "terminal", stdin="f\n" * 20)
    assert "Wrong:" in said(conversation.answer("yes"))
    assert not workspace.store.rules


@given(st.lists(st.text("ab,;|\"'\\=# é", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4))
def test_any_note_is_read_back_as_it_was_written(notes):
    labels = {f"run-{number}": Label("fail", note=note) for number, note in enumerate(notes)}
    write_stored(Path("stored.csv"), labels)
    assert read_labels(Path("stored.csv")).given == labels
