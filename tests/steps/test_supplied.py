"""An assistant brings its own proposal, and perhaps the draft with it."""

import pytest
from support import NOT_EMPTY, advance, configuration, writes

from evalsmith.api import Conversation
from evalsmith.evaluators.candidates import Proposal


def proposal(name="says-something", path="outputs.answer"):
    fields = [{"path": path, "use": "the reply"}]
    about = {"passes": "It has words", "fails": "It is blank", "why": "Some are blank"}
    return Proposal(catalogue="", name=name, kind="code", dimension=name, score="bool", fields=fields, **about)


@pytest.mark.parametrize("at", ["application", "concern", "never", "prefix", "choice"])
def test_a_draft_with_its_proposal_goes_straight_to_the_approval(workspace, at):
    conversation = Conversation.start("shop")
    advance(conversation, at)
    turn = conversation.answer(by="assistant", proposals=[proposal()], draft=NOT_EMPTY)
    assert (turn.rejected, turn.question.key) == (None, "approve_config")
    assert "says-something" in configuration(turn.question) and writes(workspace) == []


def test_proposals_alone_are_put_to_the_person(workspace):
    turn = Conversation.start("shop").answer(by="assistant", proposals=[proposal(), proposal("other")])
    assert [option.value for option in turn.question.options] == ["says-something", "other"]


@pytest.mark.parametrize(
    ("proposals", "reason"),
    [(None, "exactly one proposal"), ([proposal(path="outputs.nothing")], "no trace has outputs.nothing")],
)
def test_a_refused_draft_leaves_the_interview_open(workspace, proposals, reason):
    turn = Conversation.start("shop").answer(by="assistant", proposals=proposals, draft=NOT_EMPTY)
    assert turn.question.key == "application" and reason in turn.rejected
