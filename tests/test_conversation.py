import asyncio
import random
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from support import ANSWERS, NOT_EMPTY, advance, configuration, keep_traffic_coming, only, said, write, writes
from typing_extensions import TypedDict

from evalsmith import api
from evalsmith.api import BadInput, Conversation
from evalsmith.steps.checkpoints import exclusively

WORDS = [
    *["", "1", "2", "3", "yes", "no", "ok", "yes, but stricter", "yes?", "why?", "show me a failing trace", "150%"],
    *["make it stricter", "empty replies", "tone", "0.5", "10%", "rate 20%", "next", "drop", "revise", "label", "pass"],
    *["back", "back", "1 and 2", "show more", "change the concern", "change the prefix to acme", "change the rate"],
]


@pytest.mark.parametrize("seed", range(12))
def test_random_answers_never_write_what_was_not_approved(workspace, seed):
    chance, conversation = random.Random(seed), Conversation.start("shop")
    stated_rates, approvals = set(), 0
    helpful = ANSWERS | {"wait": "no", "review": "next", "another": "yes"}
    while conversation.question and approvals < 5:
        question, by = conversation.question, chance.choice(["person"] * 4 + ["assistant"])
        text = "no" if question.key == "wait" else chance.choice([helpful.get(question.key, ""), chance.choice(WORDS)])
        shown = " ".join(getattr(block, "text", "") or str(block) for block in question.details)
        workspace.requests.clear()
        conversation.answer(text, by=by)
        if by == "person" and (question.key in ("sampling_rate", "approve_attach") or text == "rate 20%"):
            stated_rates.add({"0.25": 0.25, "0.5": 0.5, "1": 1, "10%": 0.1, "rate 20%": 0.2}.get(text))
        approvals += bool(writes(workspace))
        for request in writes(workspace):
            assert (text, by, question.is_approval) == ("yes", "person", True)
            if "code_evaluator" in (request.body or {}):
                assert request.body["code_evaluator"]["code"] == configuration(question)
            if "sampling_rate" in (request.body or {}):
                assert request.body["sampling_rate"] in stated_rates
                assert f"'{request.body['sampling_rate']:.0%}'" in shown
    assert approvals or conversation.turn.finished


def test_asides_return_to_the_question_and_a_change_shows_as_a_diff(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "choice")
    assert "concern you named" in said(conversation.answer("why this one?"))
    turn = conversation.answer("show me a failing trace")
    assert "Where is parcel" in said(turn) and turn.question.key == "choice"
    conversation.answer("the first one")
    turn = conversation.answer("make it stricter")
    last = turn.question.details[-1]
    assert last.language == "diff" and any(line[0] == "+" and "20" in line for line in last.text.splitlines())
    assert turn.question.key == "approve_config" and writes(workspace) == []


def test_a_stale_or_misdirected_answer_changes_nothing(workspace):
    first = Conversation.start("shop")
    advance(first, "approve_config")
    second = Conversation.open(first.id)
    first.answer("make it stricter")
    for attempt in (lambda: second.answer("yes"), lambda: first.answer("yes", question="approve_attach")):
        with pytest.raises(BadInput, match="Open now: approve_config"):
            attempt()
    with exclusively(Path.cwd(), first.id), pytest.raises(BadInput, match="Another client"):
        first.answer("yes")
    assert writes(workspace) == []


def test_labels_hide_the_verdict_and_outlive_the_process(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "after_backtest")
    conversation.answer("label")
    for _ in range(12):
        facts = only(conversation.question.details).facts
        assert set(facts) == {"1 user", "2 assistant"}
        conversation.answer("fail" if facts["2 assistant"] == "(empty)" else "pass")
    assert Path(".evalsmith/labels/empty-answers.csv").read_text().count("\n") == 14
    assert "True failure rate: 20%" in said(Conversation.resume().answer("done"))


def test_an_edited_file_is_never_overwritten(workspace):
    write("evaluators/has-answer.py", "# mine")
    write("evaluators/rules.yaml", "# my notes\n- file: other.py\n  dataset: d\n")
    assert only(advance(Conversation.start("shop")).evaluators).file == "evaluators/has-answer-2.py"
    assert Path("evaluators/has-answer.py").read_text() == "# mine"
    assert (
        Path("evaluators/rules.yaml").read_text().startswith("# my notes\n- file: other.py\n  dataset: d\n- file: has")
    )


def test_a_hosted_score_that_differs_goes_back_to_repair(workspace):
    keep_traffic_coming(workspace)
    traffic = workspace.intercept

    def invert(request, serve):
        response = traffic(request, serve)
        if request.path.endswith("/feedback"):
            response.body = [row | {"score": 1 - row["score"]} for row in response.body]
        return response

    workspace.intercept = invert
    turn = advance(Conversation.start("shop"), "revision")
    assert "but the same evaluator gives" in said(turn) and only(turn.evaluators).status == "attached"


def test_the_api_works_inside_an_event_loop(workspace):
    async def notebook():
        conversation = await Conversation.astart("shop")
        await conversation.aanswer("A shop")
        report = await api.abacktest(write("mine.py", NOT_EMPTY), "shop")
        return Conversation.resume().question.key, api.inspect("shop").root_runs, report.count("fail")

    assert asyncio.run(notebook()) == ("concern", 30, 6)


def test_the_graph_runs_as_a_subgraph(workspace):
    class Outer(TypedDict):
        project: str
        evaluators: list

    outer = (
        StateGraph(Outer).add_node("evalsmith", api.build_graph()).add_edge(START, "evalsmith").compile(InMemorySaver())
    )
    config = {"configurable": {"thread_id": "1"}}
    state = outer.invoke({"project": "shop"}, config)
    while asked := state.get("__interrupt__"):
        state = outer.invoke(
            Command(resume={"text": (ANSWERS | {"wait": "no"}).get(asked[0].value["question"]["key"], "")}), config
        )
    assert only(state["evaluators"])["rule_id"] == only(workspace.store.rules)["id"]


def test_a_long_conversation_does_not_grow_on_disk(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_config")
    file = only(Path(".evalsmith/conversations").glob("*.sqlite"))
    size = file.stat().st_size
    for _ in range(10):
        conversation.answer("why?")
    assert file.stat().st_size < 1.5 * size
