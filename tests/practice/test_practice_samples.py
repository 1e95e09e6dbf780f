"""The sample chat and RAG projects, and the traffic that the demo gives them."""

import threading

import langsmith
import pytest

from evalsmith.practice import sample_app, sample_chat, sample_rag
from evalsmith.practice.samples import CHAT, RAG, SUPPORT, open_samples
from evalsmith.practice.server import PracticeServer
from evalsmith.practice.threads import roots_by_thread
from evalsmith.settings import Settings
from evalsmith.traces.run import with_children
from evalsmith.traces.thread import as_thread, messages_of


@pytest.fixture
def practice(model):
    with PracticeServer(Settings.load()) as server:
        yield server


def test_the_chat_has_whole_threads_with_every_flaw(practice):
    sample_chat.send_traffic(practice, CHAT.at_first)
    [project_id] = practice.store.projects
    threads = roots_by_thread(practice.store, project_id).values()
    texts = [[message["content"] for message in messages_of(as_thread(roots))] for roots in threads]
    assert len(texts) == CHAT.at_first
    assert [len(said) for said in texts] == [2 * len(roots) for roots in threads]
    for sign in ("I'll phone instead", "That isn't what I asked", "take your time", "You are welcome"):
        assert 1 < sum(sign in " ".join(said) for said in texts) < len(texts), sign
    assert {said[1] for said in texts} == {topic.question for topic in sample_chat.TOPICS}


def test_the_handbook_page_behind_each_answer_is_only_in_child_runs(practice):
    sample_rag.send_traffic(practice, RAG.at_first)
    runs = list(practice.store.runs.values())
    contradictions = 0
    for root in with_children([run for run in runs if not run["parent_run_id"]], runs):
        retriever, call = root["children"]
        [page] = [page for page in sample_rag.PAGES if root["inputs"]["question"].endswith(page.questions)]
        assert (retriever["run_type"], call["run_type"], list(root["outputs"])) == ("retriever", "llm", ["answer"])
        assert page.text == retriever["outputs"]["documents"][0]["page_content"]
        assert page.text in call["inputs"]["messages"][0]["content"]
        contradictions += page.invention in root["outputs"]["answer"]
    assert contradictions == RAG.at_first / 5


def test_a_project_is_filled_when_asked_for_and_a_new_thread_rule_soon_scores(practice, model):
    open_samples(practice)
    with langsmith.Langsmith(base_url=practice.url, api_key=practice.api_key) as typed:
        projects = {project.name: project.id for project in typed.sessions.list_v2(sort_by="LAST_RUN_START_TIME")}
        assert list(projects) == [sample_app.PROJECT, CHAT.name, RAG.name]
        assert {run["session_id"] for run in practice.store.runs.values()} == {projects[sample_app.PROJECT]}
        assert len(list(typed.threads.query(project_id=projects[CHAT.name]))) == CHAT.at_first
        judge = {
            "prompt": [["human", "{{{chat}}}"]],
            "variable_mapping": {"chat": "human_ai_pairs"},
            "schema": {"title": "verdict", "properties": {"met": {"type": "boolean"}}},
            "model": practice.store.model_configurations[0]["settings"],
        }
        rule = {"display_name": "met", "sampling_rate": 1, "session_id": projects[CHAT.name], "group_by": "thread_id"}
        rule_id = typed.evaluators.create_rule(**rule, evaluators=[{"structured": judge}]).id
        logs = typed.get(f"/api/v1/runs/rules/{rule_id}/logs/v2", cast_to=object)["logs"]
    assert [log["evaluators"]["outcome"] for log in logs] == ["success"] * CHAT.at_each_look
    assert all("<user>" in body["messages"][-1]["content"] for body in model.requests)


def test_a_slow_judge_holds_no_request_up_and_more_looks_cost_no_more_calls(practice, model, monkeypatch):
    monkeypatch.setattr("evalsmith.practice.engine.PATIENCE_SECONDS", 0.05)
    open_samples(practice)
    may_answer = threading.Event()
    model.otherwise = lambda body: may_answer.wait(60) and {"met": True}
    with langsmith.Langsmith(base_url=practice.url, api_key=practice.api_key) as typed:
        judge = {
            "prompt": [["human", "{{{reply}}}"]],
            "variable_mapping": {"reply": "output"},
            "schema": {"title": "verdict", "properties": {"met": {"type": "boolean"}}},
            "model": practice.store.model_configurations[0]["settings"],
        }
        rule = {"display_name": "met", "sampling_rate": 1, "filter": "eq(is_root, true)"}
        rule["evaluators"] = [{"structured": judge}]
        projects = [each.id for each in typed.sessions.list_v2() if each.name in (sample_app.PROJECT, RAG.name)]
        rule_ids = [typed.evaluators.create_rule(**rule, session_id=project).id for project in projects]

        def look():
            return [len(typed.get(f"/api/v1/runs/rules/{each}/logs/v2", cast_to=object)["logs"]) for each in rule_ids]

        assert look() == look() == [0, 0]
        may_answer.set()
        practice.finish_scoring()
        assert len(model.requests) == SUPPORT.at_each_look + RAG.at_each_look
        assert look() == look() == [SUPPORT.at_each_look, RAG.at_each_look]
    practice.finish_scoring()
    assert len(model.requests) == SUPPORT.at_each_look + RAG.at_each_look
