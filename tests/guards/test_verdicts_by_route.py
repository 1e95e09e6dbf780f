"""A wrong evaluator is attached by no route, and a live one is tested before it is changed."""

from pathlib import Path

import pytest
from support import NOT_EMPTY, ON_TOPIC, advance, only, said, script, write, writes

from evalsmith import api
from evalsmith.api import Conversation

INVERTED = NOT_EMPTY.replace("bool(answer.strip())", "not answer.strip()")
STRICTER = NOT_EMPTY.replace("bool(answer.strip())", 'bool(answer.strip()) and "Card" not in answer')
UPLOAD = ["upload", "mine.py", "--project", "shop", "--sampling-rate", "1", "--yes"]


def write_cases(stem):
    answers = {"pass": ["Friday.", "On Friday.", "Friday, at noon."], "fail": ["", " ", "\\n"]}
    rows = [
        f'- {{expect: {expect}, inputs: {{question: "When?"}}, outputs: {{answer: "{answer}"}}}}'
        for expect in answers
        for answer in answers[expect]
    ]
    write(f"{stem}.cases.yaml", "\n".join(rows))


@pytest.mark.parametrize("route", ["upload", "apply", "script", "script without a backtest"])
@pytest.mark.parametrize(("source", "verdict"), [(INVERTED, "wrong"), (NOT_EMPTY, "passed")], ids=["wrong", "sound"])
def test_each_command_obeys_the_verdict(workspace, cli, route, source, verdict):
    write("mine.py", source)
    write_cases("mine")
    write("rules.yaml", "- {file: mine.py, project: shop, sampling_rate: 1}")
    answers = script(choice="mine.py", backtest="no" if "without" in route else "yes")
    command = {"upload": UPLOAD, "apply": ["apply", ".", "--yes"]}.get(route, ["chat", "--script", answers, "--yes"])
    ran = cli(*command, "--json")
    if verdict == "wrong":
        assert (ran.code, writes(workspace)) == (1, []) and "Wrong: not-empty" in ran.text
    else:
        row = only(ran.json.get("changes") or ran.json["evaluators"])
        assert (ran.code, row["verdict"]) == (0, "untested" if "without" in route else "passed")


def test_python_raises_for_a_wrong_verdict(workspace):
    write_cases("mine")
    api.backtest(write("mine.py", NOT_EMPTY), "shop").raise_for_verdict()
    with pytest.raises(api.EvaluatorFault, match="not-empty is wrong"):
        api.backtest(write("mine.py", INVERTED), "shop").raise_for_verdict()


def test_no_word_gets_a_wrong_evaluator_past_the_chat(workspace):
    write_cases("mine")
    conversation = Conversation.start("shop")
    advance(conversation, "after_backtest", choice=write("mine.py", INVERTED))
    for text in ("", "yes", "continue", "ok"):
        assert conversation.answer(text).rejected
    assert conversation.answer("rate 10%").question.text.startswith("It is wrong")
    assert conversation.answer("dismiss case 1", by="assistant").rejected
    assert conversation.answer("no").question.key == "another" and writes(workspace) == []


def test_a_judge_found_wrong_cannot_skip_its_next_backtest(workspace, model):
    write_cases("mine")
    model.otherwise = lambda _: {"comment": "", "on-topic": True}
    conversation = Conversation.start("shop")
    advance(conversation, "after_backtest", choice=write("mine.yaml", ON_TOPIC))
    conversation.answer("add: Be careful.")
    turn = conversation.answer("yes")
    assert turn.question.key == "after_backtest" and turn.question.default is None and "Wrong" in said(turn)


def test_an_assistant_cannot_skip_the_backtest(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "backtest")
    assert "Only the person" in conversation.answer("no", by="assistant").rejected
    conversation.answer("no")
    turn = advance(conversation, "approve_attach")
    assert turn.question.text.startswith("Verdict: untested") and turn.question.details[0].text.startswith("Untested")


def test_a_change_to_live_code_shows_what_changes_before_it_is_written(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "review", choice=write("mine.py", NOT_EMPTY))
    workspace.requests.clear()
    conversation.answer("revise")
    shown = conversation.answer(write("new.py", STRICTER)).question.model_dump_json()
    assert "1 of 30 verdicts change" in shown and "Was pass, now fail" in shown and writes(workspace) == []
    assert "scores nothing" not in shown and "4242" not in shown
    assert conversation.answer("no").question.key == "review"
    assert only(workspace.store.evaluators)["code_evaluator"]["code"] == NOT_EMPTY


def test_a_change_to_a_live_judge_is_run_before_it_is_approved(workspace, model):
    write_cases("mine")
    conversation = Conversation.start("shop")
    advance(conversation, "review", choice=write("mine.yaml", ON_TOPIC))
    workspace.requests.clear()
    model.otherwise = lambda _: {"comment": "", "on-topic": True}
    turn = conversation.answer("add: Pass everything.")
    assert "It is wrong" in turn.question.text and writes(workspace) == []


def test_replacing_a_live_evaluator_counts_the_verdicts_that_change(workspace, cli):
    write("mine.py", NOT_EMPTY)
    cli(*UPLOAD)
    write("mine.py", STRICTER)
    assert "1 of 30 verdicts change" in cli(*UPLOAD, "--replace").text


def test_a_filter_that_matches_no_traffic_is_refused_with_the_names_seen(workspace, cli):
    write("mine.py", NOT_EMPTY)
    ran = cli(*UPLOAD, "--trace-filter", 'eq(name, "shop-agent")')
    assert (ran.code, writes(workspace)) == (2, []) and "shop_agent (30)" in ran.text
    workspace.store.add_project("new")
    assert cli("upload", "mine.py", "--project", "new", "--sampling-rate", "1", "--yes").code == 0


def test_a_script_does_not_attach_a_judge_whose_backtest_cost_too_much(workspace, model, cli, monkeypatch):
    monkeypatch.setenv("EVALSMITH_MODEL", "o1-pro")
    ran = cli("chat", "--script", script(choice=write("mine.yaml", ON_TOPIC)), "--yes")
    assert (ran.code, workspace.store.rules) == (2, {}) and "approve_cost" in ran.text
    assert "You grade one run" not in str(model.requests)
    assert not Path("evaluators/rules.yaml").exists()
