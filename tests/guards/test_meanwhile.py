"""An approval can wait for days, and the workspace can change under it."""

import pytest
from support import NOT_EMPTY, ON_TOPIC, advance, only, write

from evalsmith.api import BadInput, Conversation


def test_a_prompt_made_meanwhile_is_neither_written_to_nor_deleted(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_config", choice=write("mine.yaml", ON_TOPIC))
    theirs = workspace.store.record(repo_handle="on-topic", description="Ours", commits=[{"commit_hash": "ab12cd34"}])
    workspace.store.repos["on-topic"] = theirs
    assert conversation.answer("yes").question.key == "approve_config"
    advance(conversation, review="drop", approve_remove="yes", another="no")
    assert workspace.store.repos == {"on-topic": theirs} and len(theirs["commits"]) == 1


def test_code_edited_meanwhile_is_not_attached(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_attach")
    only(workspace.store.evaluators)["code_evaluator"]["code"] = NOT_EMPTY
    with pytest.raises(BadInput, match="edited in LangSmith"):
        conversation.answer("yes")
    assert workspace.store.rules == {}


def test_a_name_attached_meanwhile_is_not_used_twice(workspace, cli):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_config")
    cli("upload", write("a.py", NOT_EMPTY), "--name", "has-answer", "--project", "shop", "--sampling-rate", "1", "-y")
    advance(conversation)
    assert sorted(rule["display_name"] for rule in workspace.store.rules.values()) == ["has-answer", "has-answer-2"]
