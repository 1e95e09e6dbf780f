"""What LangSmith reports after attaching is blamed on the right party."""

import pytest
from support import NOT_EMPTY, ON_TOPIC, advance, only, said, script, write

from evalsmith.api import Conversation
from evalsmith.practice.store import timestamp


def once_attached(workspace, happen):
    """`happen` is given the rule, when its logs are first read."""

    def intercept(request, serve):
        if "/logs" in request.path:
            workspace.intercept = None
            happen(only(workspace.store.rules))
        return serve()

    workspace.intercept = intercept


def fail_with(workspace, error):
    def log(rule):
        entry = {"rule_id": rule["id"], "run_id": next(iter(workspace.store.runs)), "backfill": False}
        entry |= dict.fromkeys(("start_time", "end_time", "application_time"), timestamp())
        workspace.store.rule_logs.append(entry | {"evaluators": {"outcome": "error", "payload": {"error": error}}})

    once_attached(workspace, log)


@pytest.mark.parametrize(("error", "code"), [("Error code: 429 - quota exceeded", 3), ("KeyError: 'answer'", 1)])
def test_a_script_tells_langsmiths_failure_from_the_evaluators(workspace, cli, error, code):
    fail_with(workspace, error)
    ran = cli("chat", "--script", script(backtest="no"), "--yes")
    assert ran.code == code and error in ran.text


@pytest.mark.parametrize(("error", "then"), [("Incorrect API key", "review"), ("KeyError: 'answer'", "revision")])
def test_only_the_evaluators_own_failure_leads_to_a_repair(workspace, error, then):
    fail_with(workspace, error)
    conversation = Conversation.start("shop")
    advance(conversation, "approve_attach", backtest="no")
    turn = conversation.answer("yes")
    assert (turn.question.key, only(turn.evaluators).status) == (then, "attached") and error in said(turn)


@pytest.mark.parametrize(("agrees", "code", "status"), [(True, 0, "scoring"), (False, 1, "attached")])
def test_a_judge_is_scoring_only_if_a_replay_agrees(workspace, model, cli, agrees, code, status):
    def score(rule):
        for run in workspace.store.runs.values():
            workspace.store.add_feedback(run, key="on-topic", score=bool(run["outputs"]["answer"]) == agrees)

    model.replies = [401]  # no proposals, so the catalogue's are offered
    once_attached(workspace, score)
    ran = cli("chat", "--script", script(choice=write("judge.yaml", ON_TOPIC), backtest="no"), "--yes", "--json")
    assert (ran.code, only(ran.json["evaluators"])["status"]) == (code, status)
    assert ("agree with a local replay" in ran.text) == agrees


def test_with_no_score_yet_a_script_goes_on_and_a_person_is_offered_a_wait(workspace):
    for by, then in [("script", "review"), ("person", "wait")]:
        conversation = Conversation.start("shop")
        advance(conversation, "approve_attach", choice=write("mine.py", NOT_EMPTY), backtest="no")
        assert conversation.answer("yes", by=by).question.key == then
    assert conversation.answer("no").question.key == "review"
