"""A conversation that a released version paused resumes at its question, and finishes. See stored/*-paused/."""

import json
import sqlite3
import tarfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from shutil import copytree
from typing import NamedTuple

import pytest
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from model_replies import PROPOSALS
from support import only, writes

from evalsmith.api import BadInput, Conversation, Settings

ARCHIVES = sorted(Path(__file__).with_name("stored").glob("*-paused/samples.tar.xz"))
STORED_DAY = "2024-01-15"
MOST_QUESTIONS = 30

# No sample stored this rate, so a rule shows whether its rate was remembered or given after the pause.
NEW_RATE = 0.5
ANSWERS = {
    "project": "shop",
    "agent": "adder:run",
    "concern": "Empty replies",
    "prefix": "acme-",
    "choice": "has-answer",
    "revision": "revised.yaml",
    "approve_config": "yes",
    "approve_cost": "yes",
    "label": "done",
    "approve_examples": "yes",
    "sampling_rate": str(NEW_RATE),
    "spend_limit": "20",
    "approve_attach": "yes",
    "wait": "no",
    "approve_remove": "yes",
    "another": "no",
}


class Sample(NamedTuple):
    name: str
    question: str
    evaluator: str
    rate: float


def paused(story, questions, evaluator, rate=NEW_RATE):
    return [Sample(f"{story}-{question}", question, evaluator, rate) for question in questions.split()]


ATTACHING = [
    *paused("code", "project application concern never prefix choice approve_config", "acme-has-answer"),
    *paused("code", "backtest after_backtest label examples_dataset approve_examples sampling_rate", "acme-has-answer"),
    *paused("code", "backfill approve_attach wait review", "acme-has-answer", 0.25),
    *paused("mixed", "group", "acme-has-answer"),
    *paused("ambiguous", "answer_field", "acme-has-answer"),
    *paused("judge", "approve_config backtest approve_cost after_backtest", "on-topic"),
    *paused("judge", "spend_limit approve_attach review", "on-topic", 0.25),
    *paused("live-code", "approve_config", "not-empty"),
    *paused("live-code", "approve_attach", "not-empty", 0.1),
    *paused("live-judge", "revision approve_config", "on-topic"),
    *paused("live-judge", "approve_attach", "on-topic", 0.1),
    *paused("reused", "approve_config", "not-empty"),
    *paused("reused", "approve_attach", "not-empty", 0.25),
    *paused("dataset", "agent", "acme-matches-reference", 1),
    *paused("dataset", "approve_config approve_attach", "matches-reference", 1),
    Sample("code-cut-in-build", "backtest", "acme-has-answer", NEW_RATE),
    Sample("judge-cut-in-build", "backtest", "on-topic", NEW_RATE),
    Sample("code-cut-in-attach", "wait", "acme-has-answer", 0.25),
    *paused("2-code", "application concern never prefix choice approve_config backtest", "acme-has-answer"),
    *paused("2-code", "after_backtest label examples_dataset approve_examples sampling_rate", "acme-has-answer"),
    *paused("2-code", "backfill approve_attach wait review", "acme-has-answer", 0.25),
    *paused("2-judge", "send_runs choice approve_config backtest after_backtest sampling_rate", "on-topic"),
    *paused("2-judge", "spend_limit backfill approve_attach wait review", "on-topic", 0.25),
]
PLANNING = [
    *paused("dry-run", "approve_config", "has-answer"),
    *paused("dry-run", "approve_attach", "has-answer", 0.25),
    *paused("export", "choice sampling_rate", "has-answer"),
]


def each(samples):
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: sample.name)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paused")
    for path in ARCHIVES:
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def restore(unpacked, workspace, monkeypatch, request):
    """Puts back a sample's folder and workspace, as if it had read its runs yesterday, or on another day."""

    def restore(name, day=None):
        day = day or (datetime.now(UTC).date() - timedelta(days=1)).isoformat()
        copytree(unpacked / name / "folder", Path.cwd(), dirs_exist_ok=True)
        move_conversation(day)
        tables = json.loads((unpacked / name / "workspace.json").read_text())
        tables["runs"] = json.loads(json.dumps(tables["runs"]).replace(STORED_DAY, day))
        for table, rows in tables.items():
            setattr(workspace.store, table, rows)
        workspace.workspace_id = workspace.store.workspace_id
        monkeypatch.setenv("LANGSMITH_WORKSPACE_ID", workspace.workspace_id)
        if "judge" in name:
            request.getfixturevalue("model").replies = [PROPOSALS] if name.endswith("send_runs") else []
            monkeypatch.setenv("EVALSMITH_MODEL", "shop-judge")

    return restore


def database():
    return only(list(Path(".evalsmith/conversations").glob("*.sqlite")))


def move_conversation(day):
    """Changes the two things that tie it to a time and a place: when it read its runs, and its export's path."""
    serializer = JsonPlusSerializer()
    with closing(sqlite3.connect(database())) as connection, connection:
        checkpoint = serializer.loads_typed(connection.execute("SELECT type, checkpoint FROM checkpoints").fetchone())
        state = checkpoint["channel_values"]
        if state.get("inspected_at"):
            state["inspected_at"] = state["inspected_at"].replace(STORED_DAY, day)
        if state.get("traces"):
            state["traces"] = str(Path("runs.jsonl").resolve())
        connection.execute("UPDATE checkpoints SET type = ?, checkpoint = ?", serializer.dumps_typed(checkpoint))


def resume_and_finish(at, **changes):
    """Returns the last turn and every question asked. A question with no answer here takes its default."""
    conversation, answers, asked = Conversation.resume(), ANSWERS | changes, []
    assert conversation.question and conversation.question.key == at
    while question := conversation.question:
        asked.append(question)
        assert len(asked) <= MOST_QUESTIONS, [question.key for question in asked]
        turn = conversation.answer(answers.get(question.key, ""))
        assert not turn.rejected, (question.key, turn.rejected)
    assert (turn.finished, turn.exit_code) == (True, 0)
    return turn, asked


def assert_attached(store, turn, name, rate):
    """Exactly one evaluator and one rule, on which the workspace, the conversation and the folder agree."""
    built, hosted, rule = only(turn.evaluators), only(store.evaluators), only(store.rules)
    assert (built.name, built.id, built.rule_id, built.sampling_rate) == (name, hosted["id"], rule["id"], rate)
    assert (hosted["name"], rule["display_name"], rule["evaluator_id"]) == (name, name, hosted["id"])
    assert (rule["sampling_rate"], rule["is_enabled"]) == (rate, True)
    assert set(Path("evaluators").glob(f"{name}*")) - {Path(f"evaluators/{name}.cases.yaml")} == {Path(built.file)}
    assert Path("evaluators/rules.yaml").read_text().count(f"name: {name}\n") == 1
    if built.kind == "code":
        assert hosted["code_evaluator"]["code"] == Path(built.file).read_text()
    else:
        assert list(store.repos) == [name]


def hosted_text(store):
    """The one evaluator's code, or the prompt commit that it is pinned to."""
    hosted = only(store.evaluators)
    if hosted["type"] == "code":
        return hosted["code_evaluator"]["code"]
    pinned = hosted["llm_evaluator"]["commit_hash_or_tag"]
    return json.dumps(only([commit for commit in only(store.repos)["commits"] if commit["commit_hash"] == pinned]))


@each(ATTACHING)
def test_it_resumes_at_its_question_and_attaches(sample, restore, workspace):
    restore(sample.name)
    store = workspace.store
    existing = {*store.evaluators, *store.rules}
    changes = {"concern": "exact match", "choice": "matches-reference"} if sample.name == "dataset-agent" else {}
    if sample.name.startswith("2-judge"):
        changes = {"choice": "on-topic.yaml"}
    turn, asked = resume_and_finish(sample.question, **changes)

    assert_attached(store, turn, sample.evaluator, sample.rate)
    assert existing <= {*store.evaluators, *store.rules}
    if sample.name.startswith("dataset"):
        assert only(store.rules)["dataset_id"] == only(store.datasets)["id"]
    else:
        assert only(store.rules)["session_id"] == only(store.projects)["id"]
    if sample.name.startswith("live-code"):
        assert '"comment": "revised"' in hosted_text(store)
    if sample.name.startswith("live-judge"):
        assert "It names a day." in hosted_text(store)
    if "judge" in sample.name:
        assert only(store.rules)["spend_limit"]["limit_usd"] == 20
    if sample.question in ("examples_dataset", "approve_examples"):
        failures = 6 if sample.name.startswith("2-") else 3
        assert (only(store.datasets)["name"], len(store.examples)) == ("acme-has-answer-failures", failures)
    if sample.name == "code-label":
        assert "labelled" in asked[-1].model_dump_json()


@each(PLANNING)
def test_a_dry_run_resumes_and_writes_nothing(sample, restore, workspace):
    restore(sample.name)
    turn, _ = resume_and_finish(sample.question)
    built = only(turn.evaluators)
    assert (built.name, built.sampling_rate, built.status) == (sample.evaluator, sample.rate, "planned")
    planned = [(write.action, write.object, write.name) for write in turn.planned_writes]
    assert planned == [("create", "evaluator", sample.evaluator), ("create", "rule", sample.evaluator)]
    assert Path(built.file).exists()
    assert writes(workspace) == []


@pytest.mark.parametrize("question", ["approve_remove", "another"])
def test_a_dropped_evaluator_is_gone_at_the_end(question, restore, workspace):
    restore(f"code-{question}")
    turn, _ = resume_and_finish(question)
    assert (turn.evaluators, workspace.store.evaluators, workspace.store.rules) == ([], {}, {})
    assert "acme-has-answer" not in Path("evaluators/rules.yaml").read_text()


def test_a_conversation_resumes_years_later(restore, workspace):
    restore("code-backtest", day=STORED_DAY)
    turn, _ = resume_and_finish("backtest")
    assert_attached(workspace.store, turn, "acme-has-answer", NEW_RATE)


@pytest.mark.parametrize("question", ["approve_config", "approve_attach"])
def test_a_judge_on_a_model_that_was_shut_down_is_approved_again_on_a_living_one(question, restore, workspace):
    restore(f"shut-down-{question}")
    turn, asked = resume_and_finish(question, sampling_rate="0.25")
    assert_attached(workspace.store, turn, "on-topic", 0.25)
    living = Settings().model
    assert f'"{living}"' in hosted_text(workspace.store)
    assert '"gpt-5-mini"' not in hosted_text(workspace.store)
    approvals = [shown for shown in asked if shown.key == "approve_config"]
    assert living in approvals[-1].model_dump_json()


def test_a_conversation_waiting_at_an_unknown_node_is_refused_and_left_alone(restore, workspace):
    restore("unknown-node")
    before = database().read_bytes()
    with pytest.raises(BadInput, match="ask_retired"):
        Conversation.resume(database().stem)
    assert database().read_bytes() == before
    assert writes(workspace) == []
