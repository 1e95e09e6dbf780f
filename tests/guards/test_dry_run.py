"""A dry run writes nothing, and lists exactly the writes that the real run then makes."""

from pathlib import Path

import pytest
import yaml
from support import NOT_EMPTY, ON_TOPIC, advance, only, script, write, writes

from evalsmith.api import Conversation

CODE, JUDGE = "not-empty.py", "on-topic.yaml"
CREATE = [("create", "evaluator"), ("create", "rule")]
PUSH = [("push", "prompt")]


@pytest.fixture(autouse=True)
def files(workspace):
    write(f"checks/{CODE}", NOT_EMPTY)
    write(f"checks/{JUDGE}", ON_TOPIC)


def made(workspace):
    """The requests, in a dry run's words. A prompt's repository and its commit are one push."""
    found = []
    for request in writes(workspace):
        if "/commits/" in request.path:
            found += PUSH
        elif not request.path.endswith("/repos"):
            action = {"POST": "create", "PATCH": "update"}[request.method]
            found.append((action, "rule" if "/rules" in request.path else request.path.split("/")[4].removesuffix("s")))
    return found


def listed(rows):
    return [(row["action"], row["object"]) for row in rows]


def rules(file, rate=0.5):
    write("checks/rules.yaml", yaml.safe_dump([{"file": file, "project": "shop", "sampling_rate": rate}]))


@pytest.mark.parametrize(
    ("file", "change", "expected"),
    [
        (CODE, "new", CREATE),
        (JUDGE, "new", PUSH + CREATE),
        (CODE, "nothing", []),
        (CODE, "rate", [("update", "rule")]),
        (CODE, "text", [("update", "evaluator")]),
        (JUDGE, "text", [*PUSH, ("update", "evaluator")]),
        (CODE, "shared text", [("create", "evaluator"), ("update", "rule")]),
        (CODE, "shared rate", [("update", "rule")]),
        (CODE, "deleted rule", [("create", "rule")]),
    ],
)
def test_apply(workspace, cli, file, change, expected):
    store = workspace.store
    rules(file)
    if change != "new":
        cli("apply", "checks", "--yes")
    if "rate" in change:
        rules(file, 0.1)
    if "text" in change:
        write(f"checks/{CODE}", NOT_EMPTY.replace("checked", "looked"))
        write(f"checks/{JUDGE}", ON_TOPIC.replace("addresses", "answers"))
    if "shared" in change:
        store.rules["other"] = only(store.rules) | {"id": "other", "session_id": store.add_project("staging")}
    if change == "deleted rule":
        store.rules.clear()
    workspace.requests.clear()
    changes = cli("apply", "checks", "--dry-run", "--yes", "--json").json["changes"]
    assert writes(workspace) == []
    assert cli("apply", "checks", "--yes").code == 0
    assert listed(row for each in changes for row in each["writes"]) == made(workspace) == expected


@pytest.mark.parametrize(
    ("file", "live_rate", "expected"),
    [(CODE, None, CREATE), (JUDGE, None, PUSH + CREATE), (CODE, 0.25, []), (CODE, 0.5, [("update", "rule")])],
)
def test_a_script(workspace, cli, file, live_rate, expected):
    if live_rate:
        cli("upload", f"checks/{file}", "--project", "shop", "--sampling-rate", live_rate, "--yes")
    workspace.requests.clear()
    command = ["chat", "--script", script(choice=f"checks/{file}", backtest="no"), "--json"]
    planned = cli(*command).json["planned_writes"]
    assert cli(*command, "--dry-run", "--yes").json["planned_writes"] == planned
    assert writes(workspace) == []
    assert cli(*command, "--yes").code == 0
    assert listed(planned) == made(workspace) == expected


def test_a_dry_conversation_stays_dry_when_resumed_and_when_it_saves_or_drops(workspace):
    conversation = Conversation.start("shop", dry_run=True)
    advance(conversation, "after_backtest")
    advance(conversation, "approve_examples", after_backtest="save")
    conversation = Conversation.resume()
    conversation.answer("yes")
    turn = advance(conversation, "review")
    assert sorted(listed(row.model_dump() for row in turn.planned_writes)) == [("add", "examples"), *CREATE]
    turn = advance(conversation, review="drop", another="no")
    assert ([row.object for row in turn.planned_writes], turn.evaluators, writes(workspace)) == (["examples"], [], [])
    assert "has-answer" not in Path("evaluators/rules.yaml").read_text()


def test_dropping_in_a_dry_run_keeps_an_entry_that_was_there_before(workspace):
    advance(Conversation.start("shop", dry_run=True), backtest="no")
    before = Path("evaluators/rules.yaml").read_text()
    advance(Conversation.start("shop", dry_run=True), backtest="no", sampling_rate="1", review="drop", another="no")
    assert "has-answer" in before and Path("evaluators/rules.yaml").read_text() == before


@pytest.mark.parametrize("dry_run", [True, False])
def test_an_approval_is_called_a_dry_run_only_in_one(dry_run):
    conversation = Conversation.start("shop", dry_run=dry_run)
    for key in ("approve_config", "approve_attach"):
        assert ("Dry run" in advance(conversation, key, backtest="no").question.text) == dry_run
