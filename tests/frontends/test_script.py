import json
import os
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import (
    ANSWERS,
    CARD,
    NOT_EMPTY,
    ON_TOPIC,
    export,
    keep_traffic_coming,
    only,
    script,
    shop_runs,
    spawn,
    write,
    writes,
)

from evalsmith.errors import BadInput
from evalsmith.frontends.script import KEYS, Script


def test_demo_ends_on_a_real_score_beside_the_users_own_agent_module():
    write("agent.py", "raise SystemExit('wrong agent')")
    ran = spawn("demo", "--auto", "--json")
    assert (ran.code, only(ran.json["evaluators"])["status"]) == (0, "scoring")
    assert "Practice" in ran.err and "refunded an order that had not arrived" in ran.text
    assert "No model found this" in ran.text
    assert sorted(path.name for path in Path().iterdir()) == ["agent.py", "home"]


def test_a_script_attaches_a_safe_rule_that_scores(workspace, cli):
    keep_traffic_coming(workspace)
    ran = cli("chat", "--script", script(prefix="acme-"), "--yes", "--json")
    rule, hosted, built = only(workspace.store.rules), only(workspace.store.evaluators), only(ran.json["evaluators"])
    assert (ran.code, built["status"], built["id"], built["rule_id"]) == (0, "scoring", hosted["id"], rule["id"])
    assert rule["display_name"] == hosted["name"] == workspace.store.feedback[0]["key"] == "acme-has-answer"
    assert (rule["sampling_rate"], rule["filter"]) == (0.25, "eq(is_root, true)")
    assert rule["extend_evaluator_trace_retention"] is False
    assert Path("evaluators/acme-has-answer.py").read_text() == hosted["code_evaluator"]["code"]
    assert {request.headers["x-tenant-id"] for request in workspace.requests} == {workspace.workspace_id}
    assert not any(request.path.endswith("v1/runs/query") for request in workspace.requests)


def test_with_no_score_seen_it_says_attached(workspace, cli):
    assert only(cli("chat", "--script", script(), "--yes", "--json").json["evaluators"])["status"] == "attached"


def test_a_judge_is_pinned_to_a_commit_with_a_model_and_skips_errored_runs(workspace, cli):
    ran = cli("chat", "--script", script(choice=write("mine.yaml", ON_TOPIC), spend_limit="$5", backfill=2), "--yes")
    commit, rule = only(workspace.store.repos["on-topic"]["commits"]), only(workspace.store.rules)
    assert ran.code == 0
    assert only(workspace.store.evaluators)["llm_evaluator"]["commit_hash_or_tag"] == commit["commit_hash"]
    assert commit["manifest"]["kwargs"]["last"]["id"][-1] == "ChatOpenAI"
    assert list(commit["manifest"]["kwargs"]["first"]["kwargs"]["schema_"]["properties"]) == ["comment", "on-topic"]
    assert rule["filter"] == 'and(eq(is_root, true), eq(status, "success"))'
    assert rule["spend_limit"]["limit_usd"] == 5 and rule["backfill_from"]


def test_a_judge_whose_secret_is_missing_is_not_built(workspace, cli):
    workspace.store.secrets.clear()
    ran = cli("chat", "--script", script(choice=write("mine.yaml", ON_TOPIC)), "--yes")
    assert (ran.code, writes(workspace)) == (3, [])
    assert "OPENAI_API_KEY" in ran.err


def test_without_yes_it_lists_the_writes_and_makes_none(workspace, cli):
    ran = cli("chat", "--script", script(), "--json")
    assert ran.json["dry_run"] and only(ran.json["evaluators"])["status"] == "planned"
    assert [write["object"] for write in ran.json["planned_writes"]] == ["evaluator", "rule"]
    assert writes(workspace) == []


def test_an_export_needs_no_account(cli):
    ran = cli("chat", "--traces", export(shop_runs()), "--script", script(project=None), "--yes", "--json")
    assert (ran.code, ran.json["dry_run"]) == (0, True)
    assert cli("backtest", "evaluators/has-answer.py", "--traces", "runs.jsonl").code == 0


def test_times_that_cannot_be_read_count_as_unknown(cli):
    runs = [run | {"start_time": "last Tuesday"} for run in shop_runs()]
    assert cli("chat", "--traces", export(runs), "--script", script(project=None)).code == 0


@pytest.mark.parametrize(
    ("concern", "first"), [("Replies that are empty or dodge the question", "code"), ("Rude replies", "judge")]
)
def test_with_no_model_code_that_meets_the_concern_comes_before_a_judge(workspace, cli, concern, first):
    assert only(cli("chat", "--script", script(concern=concern), "--json").json["evaluators"])["kind"] == first


@pytest.mark.parametrize("declined", ["approve_config", "approve_attach"])
def test_a_refusal_writes_nothing(workspace, cli, declined):
    assert cli("chat", "--script", script(**{declined: False}), "--yes").code == 0
    assert writes(workspace) == []


def test_next_builds_a_second_dimension_and_apply_then_has_nothing_to_do(workspace, cli):
    answers = script(choice=[1, write("mine.yaml", ON_TOPIC)], review=["next", "approve"], sampling_rate=[1, "10%"])
    ran = cli("chat", "--script", answers, "--yes", "--json")
    assert [(each["name"], each["sampling_rate"]) for each in ran.json["evaluators"]] == [
        ("has-answer", 1),
        ("on-topic", 0.1),
    ]
    before = len(writes(workspace))
    assert cli("apply", "evaluators", "--yes").code == 0
    assert len(writes(workspace)) == before
    assert cli("audit", "--json").json["findings"] == []


def test_what_is_attached_is_not_proposed_again(workspace, cli):
    cli("chat", "--script", script(), "--yes")
    assert only(cli("chat", "--script", script(choice=1), "--json").json["evaluators"])["name"] != "has-answer"
    assert cli("chat", "--script", script(), "--yes").code == 2


def test_revise_updates_in_place_and_drop_removes(workspace, cli):
    cli("chat", "--script", script(review=["revise", "approve"], revision="make it stricter"), "--yes")
    assert "limit = 20" in only(workspace.store.evaluators)["code_evaluator"]["code"]
    assert only(workspace.store.evaluators)["metadata"]["version"] == 2 and len(workspace.store.rules) == 1
    ran = cli("chat", "--script", script(choice=write("mine.yaml", ON_TOPIC), review="drop"), "--yes", "--json")
    assert (ran.code, ran.json["evaluators"], workspace.store.repos) == (0, [], {})
    assert len(workspace.store.evaluators) == len(workspace.store.rules) == 1


def test_a_broken_file_ends_it_with_no_write(workspace, cli):
    broken = write("mine.py", NOT_EMPTY.replace('(run.get("outputs") or {})', 'run["outputs"]'))
    assert (cli("chat", "--script", script(choice=broken), "--yes").code, writes(workspace)) == (1, [])


def test_failing_runs_can_be_saved_as_examples(workspace, cli):
    cli("chat", "--script", script(after_backtest="save", approve_examples="yes"), "--yes")
    assert (only(workspace.store.datasets)["name"], len(workspace.store.examples)) == ("has-answer-failures", 6)


def test_a_dataset_gets_a_comparison_with_its_references(workspace, cli):
    examples = [{"inputs": {"question": f"{n} + 1?"}, "outputs": {"answer": str(n + 1)}} for n in range(5)]
    dataset = workspace.store.add_dataset("sums", examples)
    write("summer.py", "def run(question):\n    return {'answer': str(int(question.split()[0]) + 1)}")
    answers = script(project=None, dataset="sums", agent="summer:run", concern="exact match", sampling_rate=None)
    ran = cli("chat", "--script", answers, "--yes", "--json")
    assert (ran.code, only(ran.json["evaluators"])["name"]) == (0, "matches-reference"), ran.text
    assert (only(workspace.store.rules)["dataset_id"], only(workspace.store.rules)["sampling_rate"]) == (dataset, 1)


def test_an_evaluator_reads_every_shape_that_its_rule_will_score_and_no_other_application(workspace, cli):
    summary = {"inputs": {"document": "A long report."}, "outputs": {"summary": "It is about parcels."}}
    summaries = [run | summary for run in shop_runs(20)]
    workspace.store.add_runs(workspace.project, [*summaries, *(run | {"name": "indexer"} for run in shop_runs(5))])
    ran = cli("--script", script(), "--yes")
    assert ran.code == 0 and "It flags 6 of 50 runs" in ran.text
    assert 'eq(name, "shop_agent")' in only(workspace.store.rules)["filter"]
    tested = cli("backtest", "evaluators/has-answer.py", "--traces", export(summaries), "--json")
    assert {result["outcome"] for result in tested.json["results"]} == {"pass"}


def test_a_mixed_project_narrows_the_filter_with_the_name_as_text(workspace, cli):
    name = 'odd "name"), eq(a, 1'
    workspace.store.add_runs(workspace.project, [run | {"name": name} for run in shop_runs(40)])
    assert cli("chat", "--script", script(), "--yes").code == 0
    assert only(workspace.store.rules)["filter"] == f"and(eq(is_root, true), eq(name, {json.dumps(name)}))"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sampling_rate": "150%"}, "150%"),
        ({"sampling_rate": None}, "sampling_rate"),
        ({"project": None}, "project"),
        ({"concren": "x"}, "Did you mean concern"),
        ({"project": "shpo"}, "Did you mean 'shop'"),
        ({"project": "empty"}, "no finished traces"),
        ({"choice": "absent.py"}, "absent.py"),
        ({"choice": 7}, "choice"),
        ({"approve_attach": "perhaps"}, "approve_attach"),
        ({"review": ["next"], "choice": [1]}, "choice will be asked 2 times"),
        ({"review": "revise"}, "revision"),
        ({"prefix": "Bad Prefix"}, "prefix"),
        ({"backfill": "soon"}, "backfill"),
    ],
)
def test_bad_answers_are_named_before_any_write(workspace, cli, changes, cause):
    workspace.store.add_project("empty")
    ran = cli("chat", "--script", script(**changes), "--yes")
    assert (ran.code, writes(workspace)) == (2, [])
    assert cause in ran.err


@pytest.mark.parametrize(
    ("name", "value", "code", "cause"),
    [
        ("API_KEY", "lsv2_pt_wrong_0123456789", 3, "refused the API key"),
        ("API_KEY", "", 2, "LANGSMITH_API_KEY"),
        ("WORKSPACE_ID", "", 3, "LANGSMITH_WORKSPACE_ID"),
        ("ENDPOINT", "not a url", 2, "LANGSMITH_ENDPOINT"),
    ],
)
def test_bad_settings_say_what_to_do(workspace, cli, monkeypatch, name, value, code, cause):
    workspace.requires_workspace_id = True
    monkeypatch.setenv(f"LANGSMITH_{name}", value)
    ran = cli("chat", "--script", script(), "--yes")
    assert (ran.code, writes(workspace)) == (code, [])
    assert cause in ran.err and "lsv2_pt_wrong" not in ran.text


@pytest.mark.parametrize("suffix", ["/", "/api", "/api/v1"])
def test_self_hosted_urls_and_older_servers(workspace, cli, monkeypatch, suffix):
    workspace.store.version = (0, 15)
    monkeypatch.setenv("LANGSMITH_ENDPOINT", workspace.url + suffix)
    assert cli("chat", "--script", script(choice=write("mine.yaml", ON_TOPIC)), "--yes").code == 0
    assert len(workspace.store.rules) == 1


def test_it_never_traces_itself_or_stores_a_key(workspace, model):
    before = len(workspace.store.runs)
    model.replies = [401]
    answers = script(choice=write("mine.yaml", ON_TOPIC), application=f"my key is {workspace.api_key}")
    ran = spawn("chat", "--script", answers, "--yes", env=os.environ | {"LANGSMITH_TRACING": "true"})
    assert (ran.code, len(workspace.store.runs)) == (0, before)
    assert not [request.path for request in workspace.requests if request.path.endswith(("batch", "multipart"))]
    stored = b"".join(
        path.read_bytes()
        for folder in (".evalsmith", "evaluators")
        for path in Path(folder).rglob("*")
        if path.is_file()
    )
    for secret in (workspace.api_key, model.api_key, CARD):
        assert secret.encode() not in stored and secret not in ran.text + json.dumps(model.requests)


def test_piped_input_cannot_approve(workspace, cli):
    ran = cli("chat", "--project", "shop", stdin="\nempty\n\n\n1\nyes\n")
    assert (ran.code, writes(workspace)) == (2, [])
    assert "--resume" in ran.err


def test_with_no_key_it_says_what_to_set(cli):
    ran = cli()
    assert ran.code == 2 and "LANGSMITH_API_KEY" in ran.err and "evalsmith demo" in ran.err


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=300),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
)


@given(
    st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=2).map(lambda extra: yaml.safe_dump(ANSWERS | extra))
    | st.text()
)
def test_any_script_loads_or_is_refused(text):
    with suppress(BadInput):
        assert "concern" in Script.load(Path(write("fuzz.yaml", text)), has_source=True).answers


def test_a_terminal_that_is_not_utf_8_gets_escapes():
    arguments = ("--traces", export(shop_runs()), "--script", script(project=None, application="Zoë"))
    ran = spawn("chat", *arguments, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert ran.code == 0 and "Zo\\xeb" in ran.out


def test_a_corrected_script_resumes_past_its_rejected_answer(workspace, cli):
    ran = cli("chat", "--script", script(review="revise", revision="translate it"), "--yes")
    assert ran.code == 2 and only(workspace.store.rules)["id"] in ran.err
    assert cli("chat", "--script", script(revision="no"), "--yes", "--resume").code == 0


def test_a_threshold_that_is_no_number_is_named_before_any_write(workspace, cli):
    assert (cli("chat", "--script", script(after_backtest="threshold abc"), "--yes").code, writes(workspace)) == (2, [])


def test_a_live_rule_is_shown_as_an_update_and_keeps_what_was_not_asked(workspace, cli):
    file = write("judge.yaml", ON_TOPIC)
    assert cli("chat", "--script", script(choice=file, spend_limit="20"), "--yes").code == 0
    kept = {"filter": 'and(eq(is_root, true), eq(name, "shop_agent"))', "trace_filter": 'has(tags, "live")'}
    only(workspace.store.rules).update(kept)
    ran = cli("chat", "--script", script(choice=file, sampling_rate="1"), "--yes")
    assert "Update the live rule" in ran.text and "sampling_rate 0.25 1.0" in ran.text and "has(tags" in ran.text
    rule = only(workspace.store.rules)
    assert rule.items() >= kept.items() and (rule["sampling_rate"], rule["spend_limit"]["limit_usd"]) == (1, 20)


def test_a_dry_run_leaves_an_existing_entry_alone(workspace, cli):
    file = write("mine.py", NOT_EMPTY)
    cli("chat", "--script", script(choice=file), "--yes")
    before = Path("evaluators/rules.yaml").read_text()
    assert cli("chat", "--script", script(choice=file, sampling_rate="1")).code == 0
    assert Path("evaluators/rules.yaml").read_text() == before
