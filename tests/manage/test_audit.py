import pytest
import yaml
from support import NOT_EMPTY, ON_TOPIC, multiply, only, script, shop_runs, write, writes

from evalsmith.practice.store import timestamp
from evalsmith.workspace.rule_filters import keeps_to_roots


def attach(cli, file, text):
    assert cli("upload", write(file, text), "--project", "shop", "--sampling-rate", "1", "--yes").code == 0


def kinds(cli, which="findings"):
    ran = cli("audit", "--project", "shop", "--json")
    assert ran.code == bool(ran.json["findings"])
    assert all(finding["fix"] for finding in ran.json["findings"])
    return sorted(finding["kind"] for finding in ran.json[which])


def same_scores(store, rule, score):
    for run in store.runs.values():
        store.add_feedback(run, key=rule["display_name"], score=score)


def logged_error(store, rule):
    outcome = {"outcome": "error", "payload": {"error": "KeyError"}}
    store.rule_logs.append({"rule_id": rule["id"], "run_id": "r", "end_time": timestamp(), "evaluators": outcome})


def without_model(store, rule):
    commit = only(store.repos["on-topic"]["commits"])
    commit["manifest"] = commit["manifest"]["kwargs"]["first"]


def renamed_field(store, rule):
    for run in store.runs.values():
        run["outputs"] = {"reply": run["outputs"]["answer"]}


CODE_FAULTS = {
    "child_runs": lambda store, rule: rule.update(filter=None),
    "retention": lambda store, rule: rule.update(extend_evaluator_trace_retention=True),
    "disabled": lambda store, rule: rule.update(is_enabled=False),
    "no_data": renamed_field,
    "log_errors": logged_error,
    "no_scores": lambda store, rule: rule.update(created_at="2020-01-01T00:00:00"),
    "never_varies": lambda store, rule: same_scores(store, rule, 0),
    "duplicate": lambda store, rule: multiply(store, 1),
}
JUDGE_FAULTS = {
    "no_model": without_model,
    "no_secret": lambda store, rule: store.secrets.clear(),
    "unpinned": lambda store, rule: only(store.evaluators)["llm_evaluator"].update(commit_hash_or_tag="latest"),
    "unresolved": renamed_field,
}


@pytest.mark.parametrize("kind", CODE_FAULTS | JUDGE_FAULTS)
def test_each_planted_fault_is_found_and_nothing_else(workspace, cli, kind):
    attach(cli, *(("mine.py", NOT_EMPTY) if kind in CODE_FAULTS else ("mine.yaml", ON_TOPIC)))
    assert kinds(cli) == []
    (CODE_FAULTS | JUDGE_FAULTS)[kind](workspace.store, only(workspace.store.rules))
    workspace.requests.clear()
    assert (kinds(cli), writes(workspace)) == ([kind], [])


def test_a_renamed_field_is_found_under_a_catalogue_evaluator(workspace, cli):
    cli("chat", "--script", script(), "--yes")
    renamed_field(workspace.store, None)
    assert kinds(cli) == ["no_data"]


def test_choices_and_a_healthy_application_are_only_notes(workspace, cli):
    workspace.store.add_runs(workspace.project, [{"inputs": {"q": "x"}, "children": shop_runs(5)}])
    entry = {"file": "mine.py", "project": "shop", "sampling_rate": 1, "filter": 'eq(name, "shop_agent")'}
    write("mine.py", NOT_EMPTY)
    write("rules.yaml", yaml.safe_dump([entry | {"extend_retention": True}]))
    cli("apply", ".", "--yes")
    same_scores(workspace.store, only(workspace.store.rules), 1)
    assert (kinds(cli), kinds(cli, "notes")) == ([], ["child_runs", "never_varies", "retention"])


def test_an_inline_judge_made_with_the_sdk_and_its_cost(workspace, cli):
    from langsmith import Langsmith

    judge = {
        "prompt": [["human", "{{{a}}}"]],
        "template_format": "mustache",
        "variable_mapping": {"a": "outputs.answer"},
        "schema": {"title": "t", "type": "object", "properties": {"kind": {"type": "boolean"}}},
        "model": only(workspace.store.model_configurations)["settings"],
    }
    client = Langsmith(base_url=workspace.url, api_key=workspace.api_key)
    client.evaluators.create_rule(
        display_name="kind", session_id=workspace.project, sampling_rate=1, evaluators=[{"structured": judge}]
    )
    assert kinds(cli) == ["child_runs", "retention", "unresolved"]
    assert only(cli("audit", "--json").json["rules"])["usd_per_month"] > 0


def test_the_trend_is_the_mean_of_each_day(workspace, cli):
    attach(cli, "mine.py", NOT_EMPTY)
    workspace.store.add_runs(workspace.project, shop_runs(10))
    assert only(cli("audit", "--json").json["rules"])["trend"] == {"not-empty": {timestamp()[:10]: 0.8}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('and(or(eq(a, 1), eq(b, ")")), eq(is_root,true))', True),
        ('or(eq(is_root, true), eq(name, "x"))', False),
        ('eq(name, "eq(is_root, true)")', False),
        ("eq(is_root, false)", False),
    ],
)
def test_which_filters_keep_to_roots(text, expected):
    assert keeps_to_roots(text) is expected


@pytest.mark.parametrize(
    ("head", "score", "kind"),
    [("# dimension: empty answers\n", "not answer", "wrong"), ("", "'Card' in answer", "fails_nearly_all")],
)
def test_live_code_that_fails_good_runs_is_a_fault(workspace, cli, head, score, kind):
    attach(cli, "mine.py", NOT_EMPTY)
    only(workspace.store.evaluators)["code_evaluator"]["code"] = head + NOT_EMPTY.replace("bool(answer.strip())", score)
    assert kinds(cli) == [kind]


def test_a_judge_that_fails_nearly_every_run_is_a_fault_only_if_zero_is_known_to_be_bad(workspace, cli):
    attach(cli, "mine.yaml", ON_TOPIC)
    for number, run in enumerate(workspace.store.runs.values()):
        workspace.store.add_feedback(run, key="on-topic", score=int(number == 0))
    assert kinds(cli) == ["fails_nearly_all"]
    only(workspace.store.evaluators)["metadata"] = {}
    assert "fails_nearly_all" in kinds(cli, "notes")
