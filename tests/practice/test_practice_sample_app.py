"""The sample application and its traffic."""

import json
import os
import subprocess
import sys

import pytest

from evalsmith.practice import sample_app
from evalsmith.practice.server import PracticeServer

SENDER = """
import sys, types
from evalsmith.practice import sample_app, sample_chat, sample_rag
url, api_key, workspace_id = sys.argv[1:]
store = types.SimpleNamespace(score_new_runs=lambda: None, spread_over=lambda span: None)
server = types.SimpleNamespace(url=url, api_key=api_key, workspace_id=workspace_id, store=store)
sample_app.fill(server)
sample_chat.send_traffic(server, 1)
sample_rag.send_traffic(server, 1)
"""


@pytest.fixture
def practice():
    with PracticeServer() as server:
        yield server


def roots(server):
    return [run for run in server.store.runs.values() if not run["parent_run_id"]]


def tools_called(messages):
    return [call["name"] for message in messages for call in message.get("tool_calls", [])]


def test_fill_shows_every_flaw(practice):
    sample_app.fill(practice)
    chats = [run["outputs"]["messages"] for run in roots(practice) if not run["error"]]
    answers = [messages[-1]["content"] for messages in chats]
    assert len(roots(practice)) == 40
    assert 0 < sum("IndexError" in (run["error"] or "") for run in roots(practice)) < 5
    assert "" in answers
    assert any("4242 4242" in answer for answer in answers)
    assert any("can't help" in answer for answer in answers)
    assert any(chat[-2].get("status") == "error" and "on its way" in chat[-1]["content"] for chat in chats)
    assert ["lookup_order"] * 3 in map(tools_called, chats)
    assert [project["name"] for project in practice.store.projects.values()] == [sample_app.PROJECT]


def test_the_agent_meets_most_of_its_dataset(practice):
    sample_app.fill(practice)
    verdicts = []
    for example in practice.store.examples.values():
        messages = [message.model_dump() for message in sample_app.graph.invoke(example["inputs"])["messages"]]
        verdicts.append({"answer": messages[-1]["content"], "trajectory": tools_called(messages)} == example["outputs"])
    assert (verdicts.count(True), verdicts.count(False)) == (4, 3)


def test_traffic_ignores_the_users_own_langsmith_settings(practice, tmp_path):
    """In a new process, because the SDK caches what it reads from the environment."""
    with PracticeServer() as theirs:
        profile = {"api_url": theirs.url, "api_key": "their-key", "workspace_id": theirs.workspace_id}
        (tmp_path / "config.json").write_text(json.dumps({"profiles": {"default": profile}}))
        variables = {
            "API_KEY": "their-key",
            "ENDPOINT": theirs.url,
            "WORKSPACE_ID": theirs.workspace_id,
            "CONFIG_FILE": str(tmp_path / "config.json"),
            "RUNS_ENDPOINTS": json.dumps({theirs.url: "their-key"}),
            "PROJECT": "theirs",
            "TRACING": "true",
            "TRACING_MODE": "otel",
            "OTEL_ENABLED": "true",
            "TRACING_SAMPLING_RATE": "0",
            "HIDE_INPUTS": "true",
            "HIDE_OUTPUTS": "true",
            "NOTE": "their-note",
        }
        environment = {
            f"{prefix}_{name}": value for prefix in ("LANGSMITH", "LANGCHAIN") for name, value in variables.items()
        }
        environment |= {"OTEL_EXPORTER_OTLP_ENDPOINT": theirs.url, "http_proxy": theirs.url, "no_proxy": ""}
        command = [sys.executable, "-c", SENDER, practice.url, practice.api_key, practice.workspace_id]
        sent = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert (sent.returncode, sent.stdout, sent.stderr) == (0, "", "")
    assert theirs.requests == []
    assert "their-" not in repr(practice.requests)
    assert sum(run["name"] == "support_agent" for run in roots(practice)) == 40
    assert all(run["inputs"] and (run["outputs"] or run["error"]) for run in roots(practice))
    names = [project["name"] for project in practice.store.projects.values()]
    assert names == [sample_app.PROJECT, "hotel-chat", "handbook-rag"]
