"""Every route into a backtest reads the same runs, in the same way, with the same labels."""

from datetime import UTC, datetime, timedelta

import pytest
from support import NOT_EMPTY, advance, export, only, said, shop_runs, write

from evalsmith.api import Conversation

SAME = """def perform_eval(run, example):
    return {"key": "same", "score": run.get("outputs") == example["outputs"]}
"""


def test_the_chosen_answer_field_holds_for_the_report_labelling_and_planted_defects(cli):
    runs = [
        run | {"outputs": {"answer": f"internal note {n}", "response": "" if n % 4 == 0 else f"Hello, customer {n}"}}
        for n, run in enumerate(shop_runs(12))
    ]
    conversation = Conversation.start(traces=export(runs))
    turn = advance(conversation, "after_backtest", answer_field="outputs.response")
    assert "internal note" not in said(turn) and "flags 3 of 12" in said(turn)
    planted = next(block for block in turn.shown if getattr(block, "title", "").startswith("Planted"))
    assert ["blank answer", "caught 9 of 9"] in planted.rows
    conversation.answer("label")
    shown = set()
    while conversation.question.key == "label":
        shown.add(only(conversation.question.details).facts["2 assistant"])
        conversation.answer("skip")
    assert shown == {run["outputs"]["response"] or "(empty)" for run in runs}
    later = cli("backtest", "evaluators/has-answer.py", "--traces", "runs.jsonl")
    assert "caught 9 of 9" in later.text and "internal note" not in later.text


@pytest.mark.parametrize(
    "command",
    [
        ["backtest", "evaluators/mine.py", "--project", "shop"],
        ["upload", "evaluators/mine.py", "--project", "shop", "--sampling-rate", "1", "--yes"],
        ["apply", "evaluators", "--dry-run"],
    ],
    ids=lambda command: command[0],
)
@pytest.mark.parametrize("kept_in", [".evalsmith/labels/not-empty.csv", "evaluators/mine.labels.csv"])
def test_kept_labels_count_by_every_route(workspace, cli, command, kept_in):
    write("evaluators/mine.py", NOT_EMPTY)
    write("evaluators/rules.yaml", "- {file: mine.py, project: shop, sampling_rate: 1}")
    runs = list(workspace.store.runs.values())[:12]
    rows = [f"{run['id']},{'pass' if run['outputs']['answer'] else 'fail'}" for run in runs]
    write(kept_in, "\n".join(["run_id,label", *rows, "an-export-1,pass"]))
    ran = cli(*command)
    assert ran.code == 0 and "Agreement on 12 labels" in ran.text and "3 caught" in ran.text


def test_a_large_dataset_is_tested_on_its_experiments_outputs(workspace, cli):
    store, began = workspace.store, datetime.now(UTC) - timedelta(hours=1)
    dataset = store.add_dataset("sums", [{"inputs": {"n": n}, "outputs": {"answer": str(n)}} for n in range(500)])
    runs = [
        {"outputs": {"answer": "wrong"}, "reference_example_id": key, "start_time": began + timedelta(seconds=n)}
        for n, key in enumerate(store.examples)
    ]
    store.add_runs(store.add_project("first", reference_dataset_id=dataset), runs)
    store.add_project("crashed at once", reference_dataset_id=dataset)
    results = cli("backtest", write("same.py", SAME), "--dataset", "sums", "--json").json["results"]
    assert [result["outcome"] for result in results] == ["fail"] * 200


def test_references_are_never_passed_off_as_real_outputs(workspace, cli):
    workspace.store.add_dataset("sums", [{"inputs": {"n": n}, "outputs": {"answer": str(n)}} for n in range(5)])
    text = cli("backtest", write("same.py", SAME), "--dataset", "sums").text
    assert "no real output" in text and "real runs" not in text.replace("(not real runs)", "")


def test_unfinished_runs_are_left_out_and_counted(cli):
    runs = shop_runs(5) + [run | {"status": "pending", "outputs": None} for run in shop_runs(2)]
    ran = cli("backtest", write("mine.py", NOT_EMPTY), "--traces", export(runs), "--json")
    assert len(ran.json["results"]) == 5 and "2 unfinished runs" in ran.text
