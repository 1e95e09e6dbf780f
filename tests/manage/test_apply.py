import pytest
import yaml
from support import NOT_EMPTY, ON_TOPIC, only, shop_runs, write, writes

APPLY = ["apply", "checks", "--yes"]


@pytest.fixture(autouse=True)
def folder(workspace):
    workspace.store.add_runs(workspace.store.add_project("staging"), shop_runs())
    write("checks/mine.py", NOT_EMPTY)
    write("checks/judge.yaml", ON_TOPIC)


def rules(*entries):
    usual = {"file": "mine.py", "project": "shop", "sampling_rate": 0.5}
    write("checks/rules.yaml", yaml.safe_dump([usual | entry for entry in entries]))


def test_each_project_gets_its_own_evaluator_and_a_second_run_writes_nothing(workspace, cli):
    rules({}, {"project": "staging"}, {"file": "judge.yaml"}, {"file": "judge.yaml", "project": "staging"})
    assert (cli("apply", "checks", "--dry-run").code, cli("apply", "checks").code, writes(workspace)) == (0, 2, [])
    assert cli(*APPLY).code == 0
    assert len({rule["evaluator_id"] for rule in workspace.store.rules.values()}) == 4
    workspace.requests.clear()
    rules({"file": "judge.yaml"}, {})
    assert (cli(*APPLY, "--json").json["changes"], writes(workspace), len(workspace.store.rules)) == ([], [], 4)


def test_edits_made_in_langsmith_are_named_and_a_spend_limit_is_kept(workspace, cli):
    rules({})
    cli(*APPLY)
    hosted, rule = only(workspace.store.evaluators), only(workspace.store.rules)
    hosted["code_evaluator"]["code"] += "# tweaked\n"
    rule.update(sampling_rate=0.9, spend_limit={"limit_usd": 3, "window": "weekly"})
    ran, hosted = cli(*APPLY), only(workspace.store.evaluators)
    assert "edited in LangSmith" in ran.text and "-# tweaked" in ran.out and "sampling_rate 0.9 0.5" in ran.text
    assert (hosted["code_evaluator"]["code"], rule["sampling_rate"], rule["spend_limit"]["limit_usd"]) == (
        NOT_EMPTY,
        0.5,
        3,
    )


def test_a_shared_evaluator_is_copied_so_that_production_keeps_its_own(workspace, cli):
    rules({"project": "staging"})
    cli(*APPLY)
    original = only(workspace.store.evaluators)
    workspace.store.rules["live"] = only(workspace.store.rules) | {"id": "live", "session_id": workspace.project}
    write("checks/mine.py", NOT_EMPTY.replace("checked", "looked"))
    assert cli(*APPLY).code == 0
    assert original["code_evaluator"]["code"] == NOT_EMPTY
    assert [rule["evaluator_id"] == original["id"] for rule in workspace.store.rules.values()] == [False, True]


def test_a_filter_keeps_to_roots_unless_it_names_its_runs(workspace, cli):
    rules({"filter": 'eq(status, "success")'}, {"name": "named", "filter": 'eq(name, "shop_agent")'})
    cli(*APPLY)
    filters = [rule["filter"] for rule in workspace.store.rules.values()]
    assert filters == ['and(eq(is_root, true), eq(status, "success"))', 'eq(name, "shop_agent")']


@pytest.mark.parametrize(
    ("second", "code"),
    [({"file": "broken.py"}, 1), ({}, 2), ({"file": "absent.py"}, 2), ({"project": "nowhere"}, 2), ({"rate": 1}, 2)],
)
def test_one_bad_entry_stops_every_write(workspace, cli, second, code):
    write("checks/broken.py", "def perform_eval(run):\n    return {'key': 'b', 'score': 1 / 0}")
    rules({}, second)
    assert (cli(*APPLY).code, writes(workspace)) == (code, [])


@pytest.mark.parametrize("evidence", ["cases", "labels"])
@pytest.mark.parametrize(("said", "code"), [("pass", 0), ("fail", 1)])
def test_unchanged_code_is_held_to_new_evidence(workspace, cli, evidence, said, code):
    rules({})
    cli(*APPLY)
    if evidence == "cases":
        write("checks/mine.cases.yaml", f"- {{expect: {said}, outputs: {{answer: Hello}}}}")
    else:
        answered = [run for run in workspace.store.runs.values() if run["outputs"]["answer"]]
        write("checks/mine.labels.csv", "run_id,label\n" + "".join(f"{run['id']},{said}\n" for run in answered))
    workspace.requests.clear()
    ran = cli("apply", "checks", "--dry-run")
    assert (ran.code, "it is wrong" in ran.text, "already matches" in ran.text) == (code, code, not code)
    assert (cli("upload", "checks/mine.py", "--project", "shop", "--replace", "-y").code, writes(workspace)) == (
        code,
        [],
    )
