"""Threads, trajectories, child runs and statistics in the practice workspace, through the real SDK."""

from datetime import UTC, datetime, timedelta

import langsmith
import pytest

from evalsmith.practice.batches import Backlog
from evalsmith.practice.server import PracticeServer
from evalsmith.settings import Settings

RULES = "/api/v1/runs/rules"
IDLE = timedelta(minutes=10)
TRAJECTORY = {"group_by": "trajectory_id", "mapping": {"trajectory": "trajectory"}}


@pytest.fixture
def practice(model):
    with PracticeServer(Settings.load()) as server:
        server.project = server.store.add_project("chat")
        yield server


def turn(thread_id, asked="Hello?", said="Hi.", *, minutes_ago=0, **fields):
    return {
        "start_time": datetime.now(UTC) - timedelta(minutes=minutes_ago),
        "extra": {"metadata": {"thread_id": thread_id}},
        "inputs": {"messages": [{"role": "user", "content": asked}]},
        "outputs": {"messages": [{"role": "assistant", "content": said}]},
    } | fields


def add(practice, *runs):
    return practice.store.add_runs(practice.project, list(runs))


def judge_rule(practice, mapping=None, schema=None, **fields):
    mapping = mapping or {"chat": "all_messages"}
    structured = {
        "prompt": [["human", "|".join("{{{" + name + "}}}" for name in mapping)]],
        "variable_mapping": mapping,
        "schema": {"title": "verdict", "type": "object", "properties": {"met": schema or {"type": "boolean"}}},
        "model": practice.store.model_configurations[0]["settings"],
    }
    rule = {"display_name": "met", "sampling_rate": 1, "session_id": practice.project, "group_by": "thread_id"}
    return rule | {"evaluators": [{"structured": structured}]} | fields


def attach(typed, practice, **fields):
    return typed.post(RULES, body=judge_rule(practice, **fields), cast_to=object)


def attach_code(typed, practice, returned, **fields):
    code = {"code": f"def perform_eval(run):\n    return {returned}\n"}
    rule = {"display_name": "code", "sampling_rate": 1, "session_id": practice.project, "code_evaluators": [code]}
    return typed.evaluators.create_rule(**rule | fields)


def prompts(model):
    return [body["messages"][-1]["content"] for body in model.requests]


def status_of(call, *arguments, **options):
    with pytest.raises(langsmith.APIStatusError) as raised:
        call(*arguments, **options)
    return raised.value.status_code


def test_threads_are_listed_filtered_and_counted(practice, typed):
    first, last, *_ = add(
        practice,
        turn("a", minutes_ago=9, error="boom"),
        turn("a", minutes_ago=1, children=[{"name": "book"}]),
        turn("b", minutes_ago=5),
        turn("old", minutes_ago=2000),
        {},
    )

    def listed(**options):
        return [thread.thread_id for thread in typed.threads.query(project_id=practice.project, **options)]

    assert listed(page_size=1) == ["a", "b"]
    assert listed(thread_filter="turn_count:>1") == listed(tree_filter='eq(name, "book")') == ["a"]
    [thread] = typed.threads.query(project_id=practice.project, filter='eq(status, "error")')
    assert (thread.count, thread.first_trace_id, thread.last_trace_id, thread.num_errored_turns) == (2, first, last, 1)
    turns = typed.threads.list_traces("a", project_id=practice.project, selects=["TURN_NUMBER"], page_size=1)
    assert [row.to_dict() for row in turns] == [
        {"trace_id": last, "turn_number": 2},
        {"trace_id": first, "turn_number": 1},
    ]
    counting = {"project_id": practice.project, "select": ["THREAD_COUNT"]}
    assert typed.threads.aggregate_stats(**counting).thread_count == 2
    buckets = typed.threads.aggregate_stats(**counting, stride={"unit": "MINUTE", "value": 1}).buckets
    assert [bucket.thread_count for bucket in buckets] == [1, 1]
    [run] = typed.runs.query_v2(project_ids=[practice.project], ids=[last], selects=["THREAD_ID"])
    assert run.thread_id == "a"


def test_older_servers_lack_parts_of_threads(practice, typed):
    project = {"project_id": practice.project}
    practice.store.has_smithdb = False
    assert status_of(attach, typed, practice, **TRAJECTORY) == 422
    assert status_of(attach, typed, practice, backfill_from="2020-01-01T00:00:00Z") == 501
    practice.store.has_smithdb, practice.store.version = True, (0, 16)
    assert list(typed.threads.query(**project)) == []
    assert status_of(typed.threads.query, **project, thread_filter="turn_count:>2") == 501
    assert status_of(typed.threads.aggregate_stats, **project, select=["THREAD_COUNT"]) == 404
    assert status_of(attach, typed, practice, **TRAJECTORY) == 422
    assert status_of(typed.sessions.update_v2, practice.project, extra={}) == 404
    practice.store.version = (0, 15)
    assert status_of(typed.threads.query, **project) == 404


def test_idle_time_is_defaulted_merged_by_v2_and_replaced_by_v1(practice, typed):
    project = practice.store.projects[practice.project]
    project["extra"] = {"owner": "ana"}
    attach(typed, practice)
    assert project["extra"] == {"owner": "ana", "thread_idle_seconds": 600}
    typed.sessions.update_v2(practice.project, extra={"thread_idle_seconds": 120})
    attach(typed, practice)
    assert project["extra"] == {"owner": "ana", "thread_idle_seconds": 120}
    assert status_of(typed.sessions.update_v2, practice.project, extra={"thread_idle_seconds": 119}) == 422
    typed.patch(f"/api/v1/sessions/{practice.project}", body={"extra": {"thread_idle_seconds": 300}}, cast_to=object)
    assert project["extra"] == {"thread_idle_seconds": 300}


def test_a_thread_is_scored_once_idle_on_its_latest_root(practice, typed, model):
    add(practice, turn("before the rule"), turn("a", "Stale?", minutes_ago=8 * 24 * 60))
    attach(typed, practice)
    add(practice, turn("a", "When?", "On Friday."), {"name": "in no thread"})
    practice.store.let_time_pass(IDLE * 0.6)
    [latest] = add(practice, turn("a", "Thanks!"))
    practice.store.let_time_pass(IDLE * 0.6)
    assert practice.store.feedback == []
    practice.store.let_time_pass(IDLE * 0.6)
    practice.store.let_time_pass(IDLE)
    [row] = typed.get("/api/v1/feedback?feedback_thread_id=a", cast_to=object)
    assert (row["run_id"], row["score"]) == (latest, 1)
    assert typed.get("/api/v1/feedback?feedback_thread_id=b", cast_to=object) == []
    [prompt] = prompts(model)
    assert prompt.index("When?") < prompt.index("Thanks!")
    assert "Stale?" not in prompt


def test_what_cannot_be_assembled_is_blank_with_no_error(practice, typed, model):
    attach(typed, practice, mapping={"chat": "all_messages", "path": "input.question"})
    attach(typed, practice, group_by=None, filter='eq(name, "single")')
    add(practice, turn("a", minutes_ago=11, inputs={"question": "When?"}), turn(None, name="single"))
    assert prompts(model) == ["|", ""]
    assert [log["evaluators"]["outcome"] for log in practice.store.rule_logs] == ["success"] * 2


def test_a_backfill_takes_500_threads_a_pass_newest_first(practice, typed):
    ids = add(practice, *(turn(f"t{n}", minutes_ago=20 + n) for n in range(502)), turn("early", minutes_ago=3000))
    attach(typed, practice, backfill_from=(datetime.now(UTC) - timedelta(days=1)).isoformat())
    backlog = Backlog(practice.store)
    passes = [[run["id"] for batch in backlog.take() for run in batch.runs] for _ in range(3)]
    assert passes == [ids[:500], ids[500:502], []]


def test_a_trajectory_holds_child_calls_and_can_be_validated(practice, typed, model):
    lookup = {"name": "lookup", "run_type": "tool", "inputs": {"id": 7}, "outputs": {"output": "Due on Friday"}}
    attach(typed, practice, **TRAJECTORY)
    [root] = add(practice, turn("a", minutes_ago=11, children=[lookup]))
    assert [(row["run_id"], row["score"]) for row in practice.store.feedback] == [(root, 1)]

    def validate(**fields):
        return typed.post(f"{RULES}/validate", body=judge_rule(practice, **fields), cast_to=object)[0]["inputs"]

    assert "Friday" in str(validate(test_thread_id="a", **TRAJECTORY))
    thread = str(validate(test_thread_id="a"))
    assert "Hello?" in thread
    assert "Friday" not in thread
    assert (status_of(validate), status_of(validate, test_thread_id="b")) == (400, 404)


def test_what_grouped_rules_refuse(practice, typed):
    for wrong in [
        {"include_extended_stats": True},
        {"use_corrections_dataset": True},
        {"filter": 'eq(feedback_key, "k")'},
        {"thread_filter": "gt(turn_count, 2)"},
        {"thread_filter": "turn_count:>2", "group_by": None},
        {"evaluators": None, "code_evaluators": [{"code": "def perform_eval(run): return 1"}]},
        {"mapping": TRAJECTORY["mapping"]},
        TRAJECTORY | {"mapping": {"steps": "trajectory"}},
        TRAJECTORY | {"mapping": {"trajectory": "trajectory", "chat": "all_messages"}},
        TRAJECTORY | {"session_id": None, "dataset_id": practice.store.add_dataset("cases", [])},
        TRAJECTORY | {"backfill_from": "2020-01-01T00:00:00Z"},
        TRAJECTORY | {"trace_filter": 'eq(name, "x")'},
        TRAJECTORY | {"tree_filter": 'eq(name, "x")'},
        TRAJECTORY | {"webhooks": [{"url": practice.url}]},
    ]:
        assert status_of(attach, typed, practice, **wrong) == 400, wrong
    *_, rule = [attach(typed, practice) for _ in range(10)]
    assert status_of(attach, typed, practice) == 400
    address = f"{RULES}/{rule['id']}"
    assert typed.patch(address, body=judge_rule(practice, sampling_rate=0.5), cast_to=object)["sampling_rate"] == 0.5
    assert status_of(typed.patch, address, body=judge_rule(practice, **TRAJECTORY), cast_to=object) == 400


def test_each_filter_of_a_rule_looks_at_its_own_run(practice, typed):
    filters = {"filter": 'eq(name, "write")', "trace_filter": 'eq(name, "rag")', "tree_filter": 'eq(name, "search")'}
    attach_code(typed, practice, "1", **filters)
    wanted = {"name": "write", "id": "0b1f7c1e-0000-4000-8000-000000000001"}
    add(
        practice,
        {"name": "rag", "children": [{"name": "search"}, wanted]},
        {"name": "rag", "children": [{"name": "write"}]},
        {"name": "other", "children": [{"name": "search"}, {"name": "write"}]},
    )
    assert [row["run_id"] for row in practice.store.feedback] == [wanted["id"]]
    assert [run.id for run in typed.runs.query_v2(project_ids=[practice.project], **filters)] == [wanted["id"]]


@pytest.mark.parametrize(("asked", "seen"), [(True, "30|0.5|0.25"), (False, "||")])
def test_statistics_are_passed_only_when_asked_for(practice, typed, model, asked, seen):
    call = {"outputs": {"usage_metadata": {"total_tokens": 15, "total_cost": 0.25}}}
    [root] = add(practice, {"children": [call, call]})
    practice.store.add_feedback(practice.store.runs[root], key="stars", score=0.25)
    rule = {"filter": "eq(is_root, true)", "include_extended_stats": asked, "backfill_from": "2020-01-01T00:00:00Z"}
    mapping = {"tokens": "run.total_tokens", "cost": "run.total_cost", "stars": "run.feedback_stats.stars.avg"}
    attach_code(
        typed, practice, "{'score': 1, 'comment': str([run.get('total_tokens'), run['feedback'][0]['key']])}", **rule
    )
    attach(typed, practice, group_by=None, mapping=mapping, **rule)
    [row] = typed.get("/api/v1/feedback?key=code", cast_to=object)
    assert row["comment"] == str([30 if asked else None, "stars"])
    assert prompts(model) == [seen]
    query = {"project_ids": [practice.project], "is_root": True, "selects": ["TOTAL_TOKENS"]}
    [run] = typed.runs.query_v2(**query, include_subtree_usage=asked)
    assert run.total_tokens == (30 if asked else None)


def test_a_category_is_a_value_with_no_score(practice, typed, model):
    model.replies = [{"met": "billing"}]
    attach(typed, practice, group_by=None, mapping={"asked": "input"}, schema={"type": "string", "enum": ["billing"]})
    attach_code(typed, practice, "{'language': 'French'}")
    add(practice, turn(None))
    rows = [(row["key"], row["score"], row["value"]) for row in practice.store.feedback]
    assert rows == [("met", None, "billing"), ("language", None, "French")]
    [run] = typed.runs.query_v2(project_ids=[practice.project], selects=["FEEDBACK_STATS"])
    assert (run.feedback_stats["met"].n, run.feedback_stats["met"].values) == (1, {"billing": 1})


def test_feedback_configs_are_kept_by_key(typed):
    path, config = "/api/v1/feedback-configs", {"type": "continuous", "min": 1, "max": 5}
    typed.post(path, body={"feedback_key": "anger", "feedback_config": config}, cast_to=object)
    typed.patch(path, body={"feedback_key": "anger", "is_lower_score_better": True}, cast_to=object)
    [row] = typed.get(f"{path}?key=anger&key=other", cast_to=object)
    assert (row["feedback_config"]["max"], row["is_lower_score_better"]) == (5, True)
    labelled = {"feedback_key": "topic", "feedback_config": {"type": "categorical", "categories": [{"value": "a"}]}}
    assert status_of(typed.post, path, body=labelled, cast_to=object) == 422
    typed.delete(f"{path}?feedback_key=anger", cast_to=bytes)
    assert typed.get(path, cast_to=object) == []
