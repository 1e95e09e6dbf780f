from datetime import timedelta

import pytest
from model_replies import CASES, PROPOSALS, proposal
from support import NOT_EMPTY, advance, configuration, only, said, script, shop_runs, writes

from evalsmith.api import Conversation

CRASHES = {"python_code": NOT_EMPTY.replace('(run.get("outputs") or {})', 'run["outputs"]')}


def test_errors_are_handed_back_until_the_work_passes(workspace, model):
    guessed = {"proposals": [proposal("a", "outputs.reply"), proposal("b")]}
    model.replies = [guessed, PROPOSALS, {"python_code": "def ("}, CRASHES, {"python_code": NOT_EMPTY}, CASES]
    turn = advance(Conversation.start("shop"), "approve_config")
    feedback = [request["messages"][-1]["content"] for request in model.requests]
    assert "no trace has outputs.reply" in feedback[1] and "line 1" in feedback[3] and "AttributeError" in feedback[4]
    assert configuration(turn.question) == f"# dimension: not-empty\n{NOT_EMPTY}"


@pytest.mark.parametrize(("reply", "calls"), [("nonsense", 4), ({"wrong": 1}, 4), (500, 2), (401, 1)])
def test_a_failing_model_costs_a_bounded_number_of_calls_and_the_catalogue_follows(workspace, model, reply, calls):
    model.otherwise = lambda _: reply
    turn = advance(Conversation.start("shop"), "choice")
    assert (len(model.requests), turn.question.options[0].value) == (calls, "has-answer")
    assert "catalogue" in said(turn) and model.api_key not in said(turn)


def test_after_three_repairs_a_script_takes_the_catalogues_choice(workspace, model, cli):
    model.replies, model.otherwise = [PROPOSALS], lambda _: CRASHES
    assert only(cli("chat", "--script", script(), "--yes", "--json").json["evaluators"])["name"] == "has-answer"
    assert len(model.requests) == 5


def test_a_script_cannot_approve_a_models_draft(workspace, model, cli):
    model.replies = [PROPOSALS, {"python_code": NOT_EMPTY}, CASES]
    ran = cli("chat", "--script", script(), "--yes")
    assert (ran.code, writes(workspace)) == (2, [])
    assert "evaluators/not-empty.py" in ran.text
    model.replies = [PROPOSALS]
    assert cli("chat", "--script", script(choice="evaluators/not-empty.py"), "--yes").code == 0
    assert len(workspace.store.rules) == 1


def test_a_judge_with_a_path_that_leads_nowhere_is_repaired(workspace, model):
    def judge(path):
        return {"rubric": "Kind.", "score": "bool", "variables": [{"name": "reply", "path": path}]}

    model.replies = [PROPOSALS, judge("outputs.answer"), judge("output.text"), judge("output.answer"), CASES]
    turn = advance(Conversation.start("shop"), "approve_config", choice="2")
    assert "reply: output.answer" in configuration(turn.question) and len(model.requests) == 5


def test_the_brief_is_small_and_masked_however_large_the_traces(workspace, model):
    wide = {f"field_{n}": f"ann@example.com {'word ' * 2000}" for n in range(100)}
    workspace.store.add_runs(
        workspace.project, [run | {"inputs": run["inputs"] | wide} for run in shop_runs(5, age=timedelta(0))]
    )
    model.replies = [PROPOSALS]
    advance(Conversation.start("shop"), "choice")
    brief = only(model.requests)["messages"][-1]["content"].partition("</traces>")[0]
    assert len(brief.encode()) < 4600 and "[EMAIL_" in brief and "ann@" not in brief


def test_a_revision_that_changes_only_its_quotes_is_refused(workspace, model):
    stricter = NOT_EMPTY.replace("bool(answer.strip())", "len(answer) > 20")
    model.replies = [PROPOSALS, {"python_code": NOT_EMPTY}, CASES]
    model.replies += [
        {"act": "as_is"},
        {"python_code": NOT_EMPTY.replace('"', "'")},
        {"python_code": stricter},
        {"remove": [], "add": []},
    ]
    conversation = Conversation.start("shop")
    advance(conversation, "approve_config")
    shown = said(conversation.answer("Ask for twenty characters"))
    assert "does the same" in shown and "len(answer) > 20" in conversation.question.details[-1].text
