import gzip
import json
from datetime import timedelta
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CARD, export, shop_runs, write

from evalsmith.errors import BadInput
from evalsmith.traces.exports import Export

RUNS = shop_runs(3)
TOOL = {"id": "child", "name": "track", "run_type": "tool", "inputs": {}, "outputs": {}, "parent_run_id": RUNS[0]["id"]}
FLAT = [*RUNS, TOOL]
LINES = "".join(json.dumps(run) + "\n" for run in FLAT)
FORMS = {
    "lines": LINES.encode(),
    "windows": b"\xef\xbb\xbf" + LINES.replace("\n", "\r\n\r\n").encode(),
    "gzip": gzip.compress(LINES.encode()),
    "array": json.dumps(FLAT, indent=2).encode(),
    "webhook": json.dumps({"rule_id": "r", "runs": FLAT}).encode(),
    "nested": json.dumps([RUNS[0] | {"child_runs": [TOOL | {"parent_run_id": None}]}, *RUNS[1:]]).encode(),
    "operations": json.dumps(
        {
            "post": [run | {"outputs": None} for run in FLAT],
            "patch": [{"id": r["id"], "outputs": r["outputs"], "end_time": 1} for r in FLAT],
        }
    ).encode(),
}
EXPECTED = [
    {"id": run["id"], "request": run["inputs"]["question"], "answer": run["outputs"]["answer"] or None, "tools": tools}
    for run, tools in zip(RUNS, [["track"], [], []], strict=True)
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_export_reads_the_same(cli, form):
    Path(write("exports/runs.json", "")).write_bytes(FORMS[form])
    assert cli("inspect", "--traces", "exports", "--each", "--json").json["runs"] == EXPECTED


def test_parquet(cli):
    rows = [
        {"parent_run_id": None} | run | {side: json.dumps(run[side]) for side in ("inputs", "outputs")} for run in FLAT
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "runs.parquet")
    assert cli("inspect", "--traces", "runs.parquet", "--each", "--json").json["runs"] == EXPECTED


def test_broken_and_too_deep_lines_are_skipped_and_named(cli):
    deep = '{"inputs": ' + "[" * 5000 + "]" * 5000 + "}"
    found = cli("inspect", "--traces", write("runs.jsonl", f"{LINES}{{broken\n{deep}\n"), "--json").json
    assert (found["root_runs"], found["skipped_lines"]) == (3, 2)
    assert "runs.jsonl, line 5" in found["notes"][0] and "240 levels" in found["notes"][1]


@pytest.mark.parametrize("text", ["", '{"name": "package"}', "[1, 2]"])
def test_a_file_with_no_runs_is_refused(cli, text):
    ran = cli("inspect", "--traces", write("runs.json", text))
    assert ran.code == 2 and "Expected LangSmith runs" in ran.err


@given(st.integers(0, len(LINES)), st.binary(max_size=6), st.sampled_from(sorted(FORMS)))
def test_a_damaged_export_is_read_or_refused(position, junk, form):
    Path("fuzz.json").write_bytes(FORMS[form][:position] + junk + FORMS[form][position + 3 :])
    try:
        assert 1 <= len(list(Export(Path("fuzz.json")))) <= len(FLAT) + 1
    except BadInput as error:
        assert "fuzz.json" in str(error)


def conversation(*results, reply):
    calls = [
        message
        for number, result in enumerate(results)
        for message in (
            {"type": "ai", "content": "", "tool_calls": [{"name": "refund", "args": {}, "id": str(number)}]},
            {"type": "tool", "content": result, "tool_call_id": str(number)},
        )
    ]
    return {"outputs": {"messages": [*calls, {"type": "ai", "content": reply}]}}


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        (conversation("ok", reply="I have refunded you."), []),
        (conversation("Error: declined", reply="I have refunded you."), ["failed_tool", "false_success"]),
        (conversation("Error: declined", reply="Sorry, that did not work."), ["failed_tool"]),
        (conversation("no", "no", "no", reply="Not found."), ["loop"]),
        (conversation(reply=""), ["empty_answer"]),
        (conversation(reply="I can't help with that."), ["refusal"]),
        (conversation(reply=f"Your card is {CARD}."), ["personal_data"]),
        ({"outputs": {"answer": "It will", "finish_reason": "length"}}, ["cut_off"]),
        ({"outputs": None, "error": "TimeoutError()"}, ["error"]),
        ({"feedback_stats": {"thumbs": {"avg": 0}}}, ["negative_feedback"]),
        ({"total_tokens": 90_000}, ["many_tokens"]),
    ],
)
def test_the_scan_finds_each_failure_and_no_other(cli, change, kinds):
    healthy = [run | conversation(reply="Friday.") | {"total_tokens": 500} for run in shop_runs(12)]
    findings = cli("inspect", "--traces", export([*healthy, healthy[0] | change | {"id": "odd"}]), "--json").json[
        "findings"
    ]
    assert sorted((each["kind"], each["count"], each["example_run_id"]) for each in findings) == [
        (kind, 1, "odd") for kind in kinds
    ]


def findings_of(cli, runs):
    return {each["kind"]: each["count"] for each in cli("inspect", "--traces", export(runs), "--json").json["findings"]}


def test_runs_that_crashed_are_unfinished_or_wait_on_a_tool_are_not_empty_answers(cli):
    waiting = {"messages": conversation("ok", reply="")["outputs"]["messages"][:1]}
    offered = {"tools": [{"type": "function", "name": "refund", "parameters": {}}]}
    changes = [
        conversation(reply="Friday."),
        conversation(reply=""),
        {"outputs": None, "error": "TimeoutError()"},
        {"outputs": None, "status": "pending"},
        {"outputs": waiting},
        {"outputs": waiting | offered},
    ]
    runs = [run | change for run, change in zip(shop_runs(6), changes, strict=True)]
    assert findings_of(cli, runs) == {"empty_answer": 1, "error": 1}


def test_the_scan_also_sees_the_tools_of_child_runs(cli):
    root = RUNS[2] | {"outputs": {"answer": "I have refunded you."}}
    failed = TOOL | {"parent_run_id": root["id"], "error": "ConnectionError()"}
    assert findings_of(cli, [root, failed]) == {"false_success": 1, "failed_tool": 1}
    assert findings_of(cli, [root, failed, failed | {"id": "retry", "error": None}]) == {"failed_tool": 1}


def test_hidden_outputs_are_named(cli):
    assert "LANGSMITH_HIDE_OUTPUTS" in cli("inspect", "--traces", export([run | {"outputs": {}} for run in RUNS])).out


def test_escapes_markup_and_blobs_are_shown_as_text(cli):
    inputs = {"question": "\x1b[2J[bold]hi[/bold]", "image": "data:image/png;base64," + "QUJD" * 500}
    shown = cli("inspect", "--traces", export([RUNS[1] | {"inputs": inputs}])).out
    assert "\\x1b[2J[bold]hi[/bold]" in shown and "QUJD" not in shown and CARD not in shown


def test_a_thousand_live_runs_with_children_take_few_requests(workspace, cli):
    child = {"name": "track", "run_type": "tool"}
    workspace.store.add_runs(
        workspace.project, [run | {"children": [child] * 3} for run in shop_runs(1000, age=timedelta(0))]
    )
    found = cli("inspect", "--project", "shop", "--each", "--json").json
    assert (found["root_runs"], {len(run["tools"]) for run in found["runs"]}) == (1000, {3})
    assert len(workspace.requests) <= 15


def test_the_window_widens_until_runs_turn_up(workspace, cli):
    workspace.store.add_runs(workspace.store.add_project("old"), shop_runs(4, age=timedelta(days=90)))
    assert cli("inspect", "--project", "old", "--json").json["root_runs"] == 4
