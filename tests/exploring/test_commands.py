from datetime import timedelta

from explored import EMAIL, library_runs, run_id
from support import CARD, export, only, shop_runs, writes

from evalsmith import api


def test_inspect_counts_tools_and_threads(cli):
    ran = cli("inspect", "--traces", export(library_runs()), "--json")
    assert ran.json["tools"] == [
        {"name": "find_loan", "calls": 12, "failed": 0},
        {"name": "renew", "calls": 12, "failed": 3},
    ]
    assert ran.json["threads"] == 6
    assert "renew 12 3" in ran.text


def test_runs_counts_every_match_and_lists_some(cli, monkeypatch):
    monkeypatch.setattr("evalsmith.traces.sample.SAMPLE_SIZE", 5)
    found = cli("runs", "--traces", export(library_runs()), "--finding", "failed_tool", "--limit", 2, "--json").json
    assert (found["matched"], [run["id"] for run in found["runs"]]) == (3, [run_id(0), run_id(4)])
    assert found["runs"][0]["answer"] == "You're welcome."
    assert api.runs(traces="runs.jsonl", finding="failed_tool", limit=2).model_dump() == found


def test_bad_conditions_and_ids_are_named(cli):
    export(library_runs())
    for arguments, cause in [
        (("runs", "--finding", "gremlins"), "failed_tool"),
        (("runs", "--filter", "eq(name"), "Invalid filter"),
        (("inspect", "--run", "nobody"), "nobody"),
    ]:
        ran = cli(*arguments, "--traces", "runs.jsonl")
        assert (ran.code, cause in ran.err) == (2, True)


def test_a_run_is_shown_whole_and_masked(cli):
    ran = cli("inspect", "--traces", export(library_runs()), "--run", run_id(1)[:8], "--json")
    parts = [passage["part"] for passage in ran.json["transcript"]]
    assert parts == ["user", "tool", "assistant", "user", "tool", "assistant", "user", "assistant"]
    assert 'renew {"shelf": 4} -> Renewed until May' in ran.text
    assert EMAIL not in ran.text
    assert [each.model_dump() for each in api.transcript(run_id(1), traces="runs.jsonl")] == ran.json["transcript"]


def test_a_project_says_what_was_searched(cli, workspace):
    ran = cli("runs", "--project", "shop", "--search", CARD)
    assert "1 of 30 runs match" in ran.text
    assert "30 most recent runs" in ran.text
    assert CARD not in ran.text
    assert writes(workspace) == []


def test_a_run_older_than_the_window_is_looked_up_with_its_steps(cli, workspace):
    old = only(shop_runs(1, age=timedelta(days=90)))
    step = {"name": "track_parcel", "run_type": "tool", "inputs": {"n": 0}, "outputs": {"output": "In the van"}}
    workspace.store.add_runs(workspace.project, [old | {"children": [step]}])
    assert cli("runs", "--project", "shop", "--json").json["matched"] == 30
    assert "-> In the van" in cli("inspect", "--project", "shop", "--run", old["id"]).text


def test_a_dataset_is_inspected(cli, workspace):
    examples = [{"inputs": {"question": f"{n} + 1?"}, "outputs": {"answer": str(n + 1)}} for n in range(5)]
    workspace.store.add_dataset("sums", examples)
    assert cli("inspect", "--dataset", "sums", "--json").json["root_runs"] == 5
    assert cli("runs", "--dataset", "sums", "--search", "3 + 1", "--json").json["matched"] == 1
