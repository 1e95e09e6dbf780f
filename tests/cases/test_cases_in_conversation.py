import json
from pathlib import Path

from support import NOT_EMPTY, advance, said, write

from evalsmith.api import Conversation, backtest
from evalsmith.evaluators.cases import read_cases

SAVED = Path("evaluators/has-answer.cases.yaml")
PROPOSALS = {
    "proposals": [
        dict.fromkeys(("name", "dimension", "passes", "fails", "why"), name)
        | {"catalogue": "", "kind": "code", "score": "bool", "fields": [{"path": "outputs.answer", "use": "it"}]}
        | {"measures_concern": True}
        for name in ("not-empty", "other")
    ]
}
DRAFT = {"python_code": NOT_EMPTY}


def written(expect, answer, **more):
    return {"why": f"It says {answer!r}", "expect": expect, "request": "Any news?", "answer": answer} | more


SIX = [written("fail", " " * n) for n in range(3)] + [written("pass", text) for text in ("Yes", "Soon now", "Tomorrow")]


def at_approval():
    conversation = Conversation.start("shop")
    advance(conversation, "approve_config")
    return conversation


def whys(conversation):
    return said(conversation.answer("show the cases"))


def test_a_case_added_by_hand_has_the_request_given_or_a_neutral_one(workspace):
    conversation = at_approval()
    conversation.answer("add case pass: On its way")
    conversation.answer('add case pass for "Re: my loan": Approved: yes')
    advance(conversation, "backtest")
    added = [(case.inputs["question"], case.outputs["answer"]) for case in read_cases(SAVED)[-2:]]
    assert added == [("Can you help me with this?", "On its way"), ("Re: my loan", "Approved: yes")]


def test_cases_are_saved_and_an_edit_counts_in_the_next_backtest(workspace):
    conversation = at_approval()
    assert "Verdict: passed" in conversation.question.text
    assert "Added case" in said(conversation.answer("add case pass: On its way"))
    advance(conversation, "backtest")
    assert read_cases(SAVED)[-1].outputs == {"answer": "On its way"}
    write(SAVED, SAVED.read_text() + "- {expect: fail, why: Too curt, outputs: {answer: Nope}}\n")
    assert "WRONG" in said(conversation.answer("yes")) and not workspace.store.rules


def test_saved_cases_outlive_the_traces(workspace):
    advance(at_approval(), "backtest")
    workspace.store.add_project("expired")
    report = backtest("evaluators/has-answer.py", "expired")
    assert (report.verdict, report.results) == ("passed", [])


def test_cases_follow_the_dial_and_a_dismissed_one_stays_away(workspace):
    conversation = at_approval()
    assert "One word is a reply" in said(conversation.answer("dismiss case 2"))
    assert "the limit is 20" in said(conversation.answer("make it stricter"))
    assert "Verdict: passed" in conversation.question.text
    conversation.answer("make it more lenient")
    assert "the limit is 20" not in whys(conversation) and "One word" not in whys(conversation)
    assert "One word" not in whys(at_approval())


def test_a_file_of_cases_is_added_and_shown_with_its_tools_and_context(workspace):
    outputs = {"answer": "Done", "context": "Returns take a week", "tool_calls": [{"name": "refund", "result": "sent"}]}
    conversation = at_approval()
    conversation.answer(write("more.cases.yaml", json.dumps([{"expect": "pass", "outputs": outputs}])))
    assert "Returns take a week" in whys(conversation) and "sent" in whys(conversation)
    assert "no case 99" in conversation.answer("dismiss case 99").rejected


def test_the_model_writes_cases_without_seeing_the_draft_and_code_checks_them(workspace, model):
    copied = written("pass", "Parcel 1 arrives on Friday.")
    guessed = written("pass", "Fine", other_fields=[{"path": "outputs.mood", "value": "1"}])
    model.replies = [PROPOSALS, DRAFT, {"cases": [*SIX[:4], copied, guessed]}, {"cases": SIX}]
    conversation = at_approval()
    repair = model.requests[-1]["messages"][-1]["content"]
    assert "Case 5: It copies" in repair and "Case 6: No trace has outputs.mood" in repair
    assert "answer.strip()" not in json.dumps(model.requests[2:])
    assert "Verdict: passed" in conversation.question.text


def test_after_one_repair_it_goes_on_without_cases_and_says_so(workspace, model):
    model.replies, model.otherwise = [PROPOSALS, DRAFT], lambda _: {"cases": SIX[:3]}
    conversation = at_approval()
    assert len(model.requests) == 4 and "It has no cases" in said(conversation.turn)
    assert "Verdict: untested" in conversation.question.text


def test_a_repair_of_the_evaluator_leaves_the_cases_alone(workspace, model):
    lax = {"python_code": NOT_EMPTY.replace("answer.strip()", "answer")}
    model.replies = [PROPOSALS, lax, {"cases": SIX}, DRAFT]
    assert "Verdict: passed" in at_approval().question.text and len(model.requests) == 4


def test_cases_follow_a_revision_in_words(workspace, model):
    stricter = {"python_code": NOT_EMPTY.replace("bool(answer.strip())", "len(answer.strip()) > 4")}
    changes = {"remove": [4], "add": [written("fail", "Yes"), written("pass", "Today")]}
    model.replies = [PROPOSALS, DRAFT, {"cases": SIX}, {"act": "as_is"}, stricter, changes]
    conversation = at_approval()
    shown = said(conversation.answer("Ask for five characters"))
    assert "Removed: It says 'Yes' (should pass)" in shown and "Added case 6: It says 'Yes' (should fail)" in shown
    assert "answer.strip()" not in json.dumps(model.requests[-1]) and "Verdict: passed" in conversation.question.text
