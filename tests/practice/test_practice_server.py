"""The practice workspace, through the two real SDK clients."""

from datetime import UTC, datetime, timedelta

import langsmith
import pytest
from langsmith.utils import LangSmithConflictError, LangSmithError

from evalsmith.evaluators.judge_prompt import JudgePrompt
from evalsmith.evaluators.manifest import write_manifest
from evalsmith.evaluators.spec import Judge
from evalsmith.llm import client as model
from evalsmith.practice.filters import compile_filter
from evalsmith.practice.server import PracticeServer, Response
from evalsmith.practice.store import Store, new_id
from evalsmith.practice.wire import HttpError
from evalsmith.settings import Settings

CODE = "def perform_eval(run, example=None):\n    return {'key': 'ok', 'score': True}\n"
RULES = "/api/v1/runs/rules"
HAS_REPLY = "def perform_eval(run):\n    return {'key': 'has-reply', 'score': bool(run['outputs']['reply'])}\n"
ROOTS = "eq(is_root, true)"


@pytest.fixture
def practice():
    with PracticeServer() as server:
        yield server


@pytest.fixture
def classic(practice):
    client = langsmith.Client(practice.url, api_key=practice.api_key, disable_prompt_cache=True)
    yield client
    client.close()


@pytest.fixture
def project_id(practice):
    return practice.store.add_project("shop")


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def code_evaluator(typed, name="ok", code=CODE, **fields):
    return typed.online_evaluators.create(name=name, type="code", code_evaluator={"code": code}, **fields).evaluator


def test_keys_and_workspaces_are_checked(practice, typed):
    with pytest.raises(langsmith.AuthenticationError):
        typed.with_options(api_key="wrong").sessions.list_v2()
    with pytest.raises(langsmith.PermissionDeniedError, match="Forbidden"):
        typed.with_options(tenant_id=new_id()).sessions.list_v2()
    practice.requires_workspace_id = True
    with pytest.raises(langsmith.PermissionDeniedError, match="org_scoped_key_requires_workspace"):
        typed.sessions.list_v2()
    secrets = typed.with_options(tenant_id=practice.workspace_id).workspace_secrets.list()
    assert [secret.key for secret in secrets] == ["OPENAI_API_KEY"]


def test_a_doubled_prefix_and_an_older_servers_v2_routes_are_not_found(practice, typed, classic, project_id):
    with pytest.raises(langsmith.NotFoundError):
        typed.get("/api/v1/api/v1/sessions", cast_to=object)
    practice.store.version = (0, 15)
    with pytest.raises(langsmith.NotFoundError):
        typed.runs.query_v2(project_ids=[project_id])
    [run_id] = practice.store.add_runs(project_id, [{}])
    reply = typed.post("/api/v1/runs/query", body={"session": [project_id]}, cast_to=object)
    assert [run["id"] for run in reply["runs"]] == [run_id]
    assert [project.name for project in classic.list_projects()] == ["shop"]


def test_intercept_can_lose_a_reply_or_replace_it(practice, typed):
    practice.intercept = lambda request, serve: serve() and None
    with pytest.raises(langsmith.APIConnectionError):
        code_evaluator(typed)
    practice.intercept = lambda request, serve: Response(429, {"detail": "slow down"}, {"Retry-After": "3"})
    with pytest.raises(langsmith.RateLimitError) as raised:
        typed.runs.query_v2()
    assert raised.value.response.headers["Retry-After"] == "3"
    assert len(practice.store.evaluators) == 1
    assert [request.is_write for request in practice.requests] == [True, False]


def test_a_stopped_server_no_longer_answers_open_connections():
    with PracticeServer() as server:
        client = langsmith.Langsmith(base_url=server.url, api_key=server.api_key, max_retries=0)
        assert client.info.list().version
    with pytest.raises(langsmith.APIConnectionError):
        client.info.list()


def test_projects_are_searched_sorted_and_paged(practice, typed):
    ids = [practice.store.add_project(name) for name in ("shop-eu", "shop-us", "blog")]
    practice.store.add_project("shop-trial", reference_dataset_id=practice.store.add_dataset("cases", []))
    practice.store.add_runs(ids[0], [{}])
    options = {"type": ["PROJECT"], "sort_by": "LAST_RUN_START_TIME", "page_size": 1}
    assert [row.name for row in typed.sessions.list_v2(name_contains="SHOP", **options)] == ["shop-eu", "shop-us"]
    assert list(typed.sessions.list_v2(name="shop")) == []


def test_run_query_defaults_to_a_day_and_to_ids(practice, typed, project_id):
    old, new = practice.store.add_runs(project_id, [{"start_time": days_ago(3)}, {"name": "new"}])
    assert [run.to_dict() for run in typed.runs.query_v2(project_ids=[project_id])] == [{"id": new}]
    wider = typed.runs.query_v2(project_ids=[project_id], min_start_time=days_ago(4), page_size=1)
    assert [run.id for run in wider] == [new, old]


def test_run_query_spells_runs_as_v2_does(practice, typed, project_id):
    tool = {"run_type": "tool", "error": "boom"}
    [root] = practice.store.add_runs(project_id, [{"children": [{"id": "middle", "children": [tool]}]}, {}])[:1]
    selects = ["RUN_TYPE", "STATUS", "PARENT_RUN_IDS"]
    [run] = typed.runs.query_v2(project_ids=[project_id], trace_id=root, run_type="TOOL", selects=selects)
    assert (run.run_type, run.status, run.parent_run_ids) == ("TOOL", "ERROR", [root, "middle"])


@pytest.mark.parametrize(
    "wrong",
    [
        {"min_start_time": days_ago(402)},
        {"page_size": 1001},
        {"selects": ["inputs"]},
        {"run_type": "tool"},
        {"filter": "name:x"},
        {"project_ids": []},
    ],
)
def test_run_query_refusals(typed, project_id, wrong):
    with pytest.raises((langsmith.BadRequestError, langsmith.UnprocessableEntityError)) as raised:
        typed.runs.query_v2(**{"project_ids": [project_id], **wrong})
    assert raised.value.body.keys() >= {"title", "status", "detail"}


def test_feedback_reaches_lists_runs_and_statistics(practice, typed, classic, project_id):
    good, bad = practice.store.add_runs(project_id, [{"children": [{}]}, {"error": "boom"}])
    for run_id, score in ((good, 1), (bad, 0)):
        classic.create_feedback(run_id, "ok", score=score, session_id=project_id)
    assert [entry.score for entry in classic.list_feedback(run_ids=[bad], feedback_key=["ok"])] == [0]
    [run] = typed.runs.query_v2(project_ids=[project_id], ids=[good], selects=["FEEDBACK_STATS"])
    assert run.feedback_stats["ok"].avg == 1
    stats = classic.get_run_stats(project_ids=[project_id], filter="eq(is_root, true)")
    assert (stats["run_count"], stats["error_rate"]) == (2, 0.5)
    expected = {"n": 2, "avg": 0.5, "min": 0, "max": 1, "errors": 0, "values": {}}
    assert expected.items() <= stats["feedback_stats"]["ok"].items()


def test_a_runs_end_may_arrive_before_its_start(practice, typed, project_id):
    end = {"id": "run", "outputs": {"answer": 1}, "end_time": days_ago(0).isoformat()}
    start = {"id": "run", "trace_id": "run", "session_name": "shop", "inputs": {"question": 1}, "end_time": None}
    for body in ({"patch": [end]}, {"post": [start]}):
        typed.post("/runs/batch", body=body, cast_to=object)
    expected = {"status": "success", "session_id": project_id, "inputs": {"question": 1}, "outputs": {"answer": 1}}
    assert practice.store.runs["run"].items() >= expected.items()


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("", True),
        ('and(eq(is_root, true), eq(name, "a \\"b\\", (c)"))', True),
        ("or(eq(run_type, 'tool'), not(has(tags, 'beta')))", False),
        ('in(run_type, ["llm", "chain"])', True),
        ('and(neq(status, "error"), eq(error, null))', True),
        ('gt(start_time, "2026-05-01T13:00:00+02:00")', True),
        ("gte(total_tokens, 1)", False),
        ('search("KETTLE")', True),
        ('and(eq(metadata_key, "env"), eq(metadata_value, "prod"))', True),
        ('and(eq(metadata_key, "env"), eq(metadata_value, "eu"))', False),
        ('and(eq(metadata_key, "env"), eq(metadata_key, "region"))', True),
        ('and(eq(feedback_key, "ok"), lt(feedback_score, 0.5))', True),
        ('eq(feedback_key, "tone")', False),
    ],
)
def test_filters(text, matches):
    store = Store()
    run = {"name": 'a "b", (c)', "tags": ["beta"], "inputs": {"q": "kettle"}, "start_time": "2026-05-01T12:00:00"}
    [run_id] = store.add_runs("project", [run | {"extra": {"metadata": {"env": "prod", "region": "eu"}}}])
    store.add_feedback(store.runs[run_id], key="ok", score=0)
    assert compile_filter(store, text)(store.runs[run_id]) is matches


@pytest.mark.parametrize(
    "text",
    [
        "name:x",
        "eq(colour, 1)",
        "eq(name, x)",
        'eq(name, "x"',
        'eq(name, "x"))',
        "and()",
        'in(name, "x")',
        "not(" * 5000,
    ],
    ids=lambda text: text[:20],
)
def test_bad_filters_are_refused(text):
    with pytest.raises(HttpError, match="Invalid filter"):
        compile_filter(Store(), text)


def test_prompts_are_pushed_and_pulled(practice, classic):
    def manifest(rubric):
        prompt = JudgePrompt.of(Judge(name="tone", rubric=rubric, variables={"reply": "output.reply"}))
        return write_manifest(prompt, practice.store.model_configurations[0]["settings"])

    classic.push_prompt("tone", object=manifest("Polite."), tags=["a"], description="First")
    first = classic.pull_prompt_commit("tone").commit_hash
    with pytest.raises(LangSmithConflictError, match="Nothing to commit"):
        classic.push_prompt("tone", object=manifest("Polite."))
    classic.push_prompt("tone", object=manifest("Warm."))
    with pytest.raises(LangSmithConflictError, match="parent"):
        classic.push_prompt("tone", object=manifest("Brief."), parent_commit_hash=first)
    assert classic.pull_prompt_commit(f"tone:{first[:8]}", include_model=True).manifest == manifest("Polite.")
    assert classic.pull_prompt_commit("tone").manifest == manifest("Warm.")["kwargs"]["first"]
    assert (classic.get_prompt("tone").tags, classic.get_prompt("tone").description) == (["a"], "First")
    with pytest.raises(LangSmithConflictError):
        classic.create_prompt("tone")
    with pytest.raises(LangSmithError, match="pattern"):
        classic.create_prompt("Tone")
    classic.delete_prompt("tone")
    assert practice.store.repos == {}


def test_evaluators_are_listed_updated_and_deleted(practice, typed, project_id):
    first, *_ = [code_evaluator(typed, f"check-{n}", metadata={"odd": bool(n % 2)}) for n in range(5)]
    rule = typed.evaluators.create_rule(display_name="r", sampling_rate=1, session_id=project_id, evaluator_id=first.id)
    listing = typed.online_evaluators.list
    assert len(list(listing(limit=2))) == 5
    assert [row.name for row in listing(metadata='{"odd": true}', name_contains="k-3")] == ["check-3"]
    assert [row.run_rules[0].id for row in listing(resource_id=[project_id])] == [rule.id]
    with pytest.raises(langsmith.UnprocessableEntityError):
        listing(limit=101)
    renamed = typed.online_evaluators.update(first.id, name="renamed").evaluator
    assert (renamed.name, renamed.code_evaluator.code, renamed.metadata) == ("renamed", CODE, {"odd": False})
    with pytest.raises(langsmith.ConflictError):
        typed.online_evaluators.delete(first.id)
    typed.online_evaluators.delete(first.id, delete_run_rules=True)
    assert (len(practice.store.evaluators), practice.store.rules) == (4, {})


def test_code_is_checked_on_saving(practice, typed, project_id):
    for code in ("def other(run): pass", "def perform_eval(:"):
        with pytest.raises(langsmith.BadRequestError):
            code_evaluator(typed, code=code)
    two = code_evaluator(typed, code="def perform_eval(run, example): pass")
    rule = {"display_name": "r", "sampling_rate": 1, "evaluator_id": two.id}
    with pytest.raises(langsmith.BadRequestError, match="exactly 1 positional"):
        typed.evaluators.create_rule(session_id=project_id, **rule)
    assert typed.evaluators.create_rule(dataset_id=practice.store.add_dataset("d", []), **rule).dataset_name == "d"


def test_an_inline_rule_makes_an_evaluator_that_outlives_it(practice, typed, project_id):
    rule = typed.evaluators.create_rule(
        display_name="r",
        sampling_rate=0.5,
        session_id=project_id,
        code_evaluators=[{"code": CODE}],
        spend_limit={"limit_usd": 5, "window": "weekly"},
    )
    assert rule.extend_evaluator_trace_retention is True
    [listed] = typed.evaluators.list_v2(project_id=project_id)
    assert (listed.project_name, listed.evaluator_id) == ("shop", rule.evaluator_id)
    assert (listed.code_evaluators[0].language, listed.spend_limit.window) == ("PYTHON", "WEEKLY")
    typed.delete(f"{RULES}/{rule.id}", cast_to=object)
    assert list(typed.evaluators.list_v2()) == []
    assert typed.online_evaluators.retrieve(rule.evaluator_id).code_evaluator.code == CODE


def test_updating_a_rule_resets_what_is_left_out(typed, project_id):
    required = {"display_name": "r", "sampling_rate": 1, "session_id": project_id}
    hook = {"url": "https://example.com/hook", "headers": {"token": "private"}}
    rule = typed.evaluators.create_rule(
        **required, evaluator_id=code_evaluator(typed).id, filter="eq(is_root, true)", is_enabled=False, webhooks=[hook]
    )
    with pytest.raises(langsmith.BadRequestError, match="masked"):
        typed.patch(f"{RULES}/{rule.id}", body=required | {"webhooks": rule.to_dict()["webhooks"]}, cast_to=object)
    updated = typed.patch(f"{RULES}/{rule.id}", body=required, cast_to=object)
    assert [updated[field] for field in ("filter", "evaluator_id", "webhooks", "is_enabled")] == [
        None,
        None,
        None,
        True,
    ]


def test_rule_refusals(practice, typed, project_id):
    dataset_id = practice.store.add_dataset("cases", [])
    good = {"display_name": "r", "sampling_rate": 1, "session_id": project_id, "evaluator_id": code_evaluator(typed).id}
    for wrong, status in [
        ({"sampling_rate": 1.5}, 422),
        ({"dataset_id": dataset_id}, 422),
        ({"session_id": None}, 422),
        ({"session_id": None, "dataset_id": dataset_id, "extend_evaluator_trace_retention": False}, 422),
        ({"code_evaluators": [{"code": CODE}]}, 422),
        ({"spend_limit": {"limit_usd": 5, "window": "WEEKLY"}}, 422),
        ({"filter": "is_root:true"}, 400),
        ({"evaluator_id": new_id()}, 404),
    ]:
        with pytest.raises(langsmith.APIStatusError) as raised:
            typed.evaluators.create_rule(**good | wrong)
        assert raised.value.status_code == status, wrong
    assert typed.evaluators.create_rule(**good).id != typed.evaluators.create_rule(**good).id
    assert len(list(typed.evaluators.list_v2(page_size=1))) == 2


def test_datasets_and_examples(typed, classic):
    dataset = classic.create_dataset("cases")
    examples = [{"id": new_id(), "inputs": {"n": n}, "reference_outputs": {"twice": 2 * n}} for n in range(120)]
    classic.create_examples(dataset_id=dataset.id, examples=examples)
    with pytest.raises(LangSmithConflictError):
        classic.create_examples(dataset_id=dataset.id, examples=[{"inputs": {}}, examples[0]])
    with pytest.raises(LangSmithConflictError):
        classic.create_dataset("cases")
    assert [example.inputs["n"] for example in classic.list_examples(dataset_name="cases")] == list(range(120))
    assert [row.example_count for row in typed.datasets.list_v2(name="cases")] == [120]


# Rules applied to traffic


def reply(text, **fields):
    return {"inputs": {"question": "Hello?"}, "outputs": {"reply": text}, **fields}


def attach(typed, code=HAS_REPLY, **fields):
    rule = {"display_name": "rule", "sampling_rate": 1, "code_evaluators": [{"code": code}]}
    return typed.evaluators.create_rule(**rule | fields)


def outcomes(typed, rule, **query):
    page = typed.get(f"/api/v1/runs/rules/{rule.id}/logs/v2", cast_to=object, options={"params": query})
    return [log["evaluators"] for log in page["logs"]]


def scores(practice):
    return {entry["run_id"]: entry["score"] for entry in practice.store.feedback}


@pytest.fixture
def judge_rule(practice, typed, classic, project_id):
    """The fields of a rule for a saved judge."""

    def save():
        prompt = JudgePrompt.of(Judge(name="polite", rubric="Polite.", variables={"reply": "output.reply"}))
        manifest = write_manifest(prompt, practice.store.model_configurations[0]["settings"])
        classic.push_prompt("polite", object=manifest)
        judge = {"prompt_repo_handle": "polite", "variable_mapping": prompt.variables}
        saved = typed.online_evaluators.create(name="polite", type="llm", llm_evaluator=judge).evaluator
        assert saved.feedback_keys == ["polite"]
        return {"display_name": "polite", "sampling_rate": 1, "session_id": project_id, "evaluator_id": saved.id}

    return save


def test_only_new_matching_runs_are_scored(practice, typed, project_id):
    practice.store.add_runs(project_id, [reply("before")])
    attach(typed, session_id=project_id, filter=ROOTS)
    attach(typed, session_id=project_id, is_enabled=False)
    good, empty = practice.store.add_runs(project_id, [reply("Hi", children=[reply("child")]), reply("")])
    practice.store.add_runs(practice.store.add_project("other"), [reply("elsewhere")])
    assert scores(practice) == {good: 1, empty: 0}
    assert [entry["key"] for entry in practice.store.feedback] == ["has-reply"] * 2


def test_an_empty_filter_reaches_children_and_a_crash_is_logged(practice, typed, project_id):
    rule, child = attach(typed, session_id=project_id), new_id()
    [root] = practice.store.add_runs(project_id, [reply("Hi", children=[{"id": child, "outputs": {}}])])
    crash, success = outcomes(typed, rule)
    assert (crash["outcome"], success["outcome"]) == ("error", "success")
    assert "KeyError" in crash["payload"]["error"]
    assert scores(practice) == {root: 1, child: None}


def test_sampling_and_a_score_with_no_key(practice, typed, project_id):
    attach(typed, "def perform_eval(run):\n    return {'score': 1}", session_id=project_id, sampling_rate=0.25)
    practice.store.add_runs(project_id, [reply("Hi")] * 1000)
    assert 160 < len(practice.store.feedback) < 340
    assert {entry["key"] for entry in practice.store.feedback} == {"rule"}


def test_a_backfill_scores_back_to_its_start(practice, typed, project_id):
    recent, _ = practice.store.add_runs(
        project_id, [reply("Hi", start_time=days_ago(1)), reply("", start_time=days_ago(3))]
    )
    rule = attach(typed, session_id=project_id, backfill_from=days_ago(2))
    assert (len(outcomes(typed, rule, backfill=True)), outcomes(typed, rule)) == (1, [])
    assert scores(practice) == {recent: 1}


def test_an_obsolete_filter_switches_its_rule_off(practice, typed, project_id):
    practice.store.rules[attach(typed, session_id=project_id).id]["filter"] = "eq(colour, 1)"
    practice.store.add_runs(project_id, [reply("Hi")])
    [rule] = typed.evaluators.list_v2()
    assert (rule.is_enabled, rule.disabled_reason, practice.store.feedback) == (False, "invalid_filter", [])


def test_an_experiment_gets_local_and_hosted_scores(practice, typed, classic):
    dataset_id = practice.store.add_dataset("sums", [{"inputs": {"n": n}, "outputs": {"y": 4}} for n in (1, 2)])
    hosted = (
        "def perform_eval(run, example):\n    return {'key': 'hosted', 'score': run['outputs'] == example['outputs']}"
    )
    attach(typed, hosted, dataset_id=dataset_id)

    def local(run, example):
        return {"key": "local", "score": run.outputs == example.outputs}

    rows = list(classic.evaluate(lambda inputs: {"y": inputs["n"] * 2}, data="sums", evaluators=[local]))
    classic.flush()
    assert len(rows) == 2
    for row in rows:
        expected = row["example"].inputs["n"] == 2
        feedback = classic.list_feedback(run_ids=[row["run"].id])
        assert {entry.key: entry.score for entry in feedback} == {"local": expected, "hosted": expected}


def test_with_no_model_a_judge_is_skipped_and_can_still_be_validated(practice, typed, judge_rule, project_id):
    fields = judge_rule()
    rule = typed.evaluators.create_rule(**fields)
    practice.store.add_runs(project_id, [reply("Hi")])
    assert ([log["outcome"] for log in outcomes(typed, rule)], practice.store.feedback) == (["skipped"], [])
    tried = typed.post("/api/v1/runs/rules/validate", body=fields | {"test_outputs": {"reply": "Hi"}}, cast_to=object)
    assert tried == [{"inputs": {"reply": "Hi"}, "outputs": None}]


def test_a_judge_stores_the_models_verdict_or_its_failure(practice, typed, judge_rule, project_id, monkeypatch):
    def complete(settings, messages, schema):
        if "Go away" in messages[-1][1]:
            raise model.ModelUnavailable("timed out")
        return model.Completion(value={"comment": "Friendly.", "polite": True}, input_tokens=1, output_tokens=1)

    monkeypatch.setattr(model, "complete", complete)
    practice.store.model_settings = Settings(model_key="local")
    typed.evaluators.create_rule(**judge_rule())
    practice.store.add_runs(project_id, [reply("Hi"), reply("Go away")])
    stored = [(entry["key"], entry["score"], entry["comment"]) for entry in practice.store.feedback]
    assert stored == [("polite", 1, "Friendly."), ("polite", None, "timed out")]


def test_only_an_enabled_judge_needs_its_secret(practice, typed, judge_rule):
    fields = judge_rule()
    practice.store.secrets.clear()
    with pytest.raises(langsmith.BadRequestError, match=r"failed validation.*OPENAI_API_KEY"):
        typed.evaluators.create_rule(**fields)
    assert typed.evaluators.create_rule(**fields, is_enabled=False).evaluators[0].structured.hub_ref == "polite:latest"


def test_an_inline_judge_needs_a_serialized_model(practice, typed, project_id):
    def create(chat_model):
        judge = {"prompt": [["human", "{{{a}}}"]], "schema": {"properties": {"ok": {}}}, "model": chat_model}
        return attach(typed, session_id=project_id, code_evaluators=None, evaluators=[{"structured": judge}])

    for chat_model, message in ((None, "model are required"), ({"model": "gpt"}, "instance of Runnable")):
        with pytest.raises(langsmith.BadRequestError, match=message):
            create(chat_model)
    rule = create(practice.store.model_configurations[0]["settings"])
    assert rule.evaluators[0].structured.prompt == [["human", "{{{a}}}"]]
    assert typed.online_evaluators.retrieve(rule.evaluator_id).feedback_keys == ["ok"]
