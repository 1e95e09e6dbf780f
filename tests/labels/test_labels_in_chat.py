"""Label files, corrections and larger samples, after a conversation's backtest."""

from datetime import timedelta
from pathlib import Path

import pytest
from support import NOT_EMPTY, ON_TOPIC, advance, export, only, said, script, shop_runs, write

from evalsmith.api import Conversation
from evalsmith.backtest.allowance import Quote


def sheet(runs, name="labels.csv", inverted=False):
    rows = [f"{run['id']},{bool(run['outputs']['answer']) != inverted}" for run in runs]
    return write(name, "\n".join(["run_id,label", *rows]))


def backtested(runs, file="mine.py", text=NOT_EMPTY, **answers):
    conversation = Conversation.start(traces=export(runs))
    advance(conversation, "after_backtest", choice=write(file, text), **answers)
    return conversation


def test_labels_given_under_a_prefix_are_found_under_both_names(cli):
    runs = shop_runs(30)
    sheet(runs[:4], "mine.labels.csv")
    write(".evalsmith/labels/not-empty.csv", Path(sheet(runs[4:7])).read_text())
    conversation = backtested(runs, prefix="acme")
    assert "Agreement on 7 labels" in cli("backtest", "evaluators/acme-not-empty.py", "--traces", "runs.jsonl").text
    assert "Agreement on 12 labels" in said(conversation.answer(sheet(runs[7:12])))
    for file in ("mine.py", "evaluators/acme-not-empty.py"):
        assert "Agreement on 12 labels" in cli("backtest", file, "--traces", "runs.jsonl").text
    conversation.answer("share")
    assert Path("evaluators/acme-not-empty.labels.csv").read_text().count("\n") == 13


def test_labels_that_make_it_wrong_stop_it_until_they_are_corrected():
    runs = shop_runs(30)
    conversation = backtested(runs)
    assert "Wrong:" in said(conversation.answer(sheet(runs[:8], inverted=True)))
    assert conversation.answer("continue").rejected
    assert "Agreement on 7 labels" in said(conversation.answer(f"label {runs[0]['id']} none"))
    conversation.answer(f"label {runs[1]['id']} pass")
    assert conversation.answer("label nobody pass").rejected
    conversation.answer("relabel")
    for _ in range(6):
        turn = conversation.answer(
            "fail" if only(conversation.question.details).facts["2 assistant"] == "(empty)" else "pass"
        )
    assert "Wrong:" not in said(turn)
    assert conversation.answer("continue").question.key == "sampling_rate"


def test_labelled_runs_beyond_the_conversations_sample_are_fetched(workspace, monkeypatch):
    monkeypatch.setattr("evalsmith.sources.project.SAMPLE_SIZE", 20)
    old = shop_runs(15, age=timedelta(days=9))
    workspace.store.add_runs(workspace.project, old)
    conversation = Conversation.start("shop")
    advance(conversation, "after_backtest")
    shown = said(conversation.answer(sheet([*old, *shop_runs(1)])))
    assert "Agreement on 15 labels" in shown and "not among these runs" in shown
    assert "on 45 real runs" in said(conversation.answer("sample 30"))


@pytest.mark.parametrize("answer", ["missing.csv", "sample", "relabel", "share"])
def test_what_cannot_be_done_is_asked_again(answer):
    turn = backtested(shop_runs(10)).answer(answer)
    assert turn.rejected and turn.question.key == "after_backtest"


def test_an_assistant_cannot_give_labels():
    runs = shop_runs(10)
    assert "Only the person" in backtested(runs).answer(sheet(runs), by="assistant").rejected


def test_a_judges_larger_sample_needs_consent_to_its_cost(model, monkeypatch):
    conversation = Conversation.start(traces=export(shop_runs(60)))
    advance(conversation, "after_backtest", choice=write("judge.yaml", ON_TOPIC))
    monkeypatch.setattr("evalsmith.backtest.engine.Backtest.quote", lambda _: Quote(2, "It costs $2."))
    calls = len(model.requests)
    assert "20 runs already" in said(conversation.answer("sample 5"))
    assert conversation.answer("sample 50").question.key == "approve_cost"
    assert conversation.answer("no").question.key == "after_backtest" and len(model.requests) == calls
    conversation.answer("sample 50")
    assert "on 50 real runs" in said(conversation.answer("yes"))


@pytest.mark.parametrize(("inverted", "code"), [(False, 0), (True, 1)])
def test_a_script_gives_a_label_file(workspace, cli, inverted, code):
    labels = sheet(workspace.store.runs.values(), inverted=inverted)
    ran = cli("chat", "--script", script(after_backtest=["sample 100", labels]), "--yes")
    assert (ran.code, len(workspace.store.rules)) == (code, 1 - code)
