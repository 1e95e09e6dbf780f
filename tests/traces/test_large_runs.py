"""Runs too large to scan a thousand of."""

import gzip
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import script

from evalsmith.backtest.engine import Backtest
from evalsmith.evaluators.catalogue.scanning import inspect_runs
from evalsmith.sources.export import ExportSource
from evalsmith.traces import sample
from evalsmith.traces.exports import Export
from evalsmith.traces.formats.values import MAX_DEPTH, is_too_deep
from evalsmith.traces.sample import FEWEST_RUNS, in_batches, sample_of, weight_of
from evalsmith.views.inspection import inspection_view

ROOM = 1_000_000


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(sample, "MOST_WEIGHT", ROOM)


def root(number, padding=0):
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=10 * number)
    outputs = {"answer": "" if number % 4 == 0 else "It comes on Friday.", "log": ["x" * padding]}
    return {
        "id": f"r{number}",
        "name": "shop",
        "run_type": "chain",
        "start_time": start.isoformat(),
        "inputs": {"question": "When does it come?"},
        "outputs": outputs,
    }


def tool(number, step):
    ids = {"id": f"r{number}.{step}", "parent_run_id": f"r{number}"}
    return ids | {"name": "track", "run_type": "tool", "inputs": {"step": step}, "outputs": {"output": "x" * 1000}}


def exported(runs, name="runs.jsonl"):
    text = "".join(json.dumps(run) + "\n" for run in runs).encode()
    Path(name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    return Path(name)


def ids(runs):
    return [run["id"] for run in runs]


def test_every_root_is_counted_and_so_are_cheap_failures():
    inspection, scanned = ExportSource(exported(root(n, 20_000) for n in range(200))).inspect()
    assert inspection.root_runs == 200
    assert 30 < inspection.scanned == len(scanned) < 50
    assert sum(map(weight_of, scanned)) <= ROOM
    [finding] = inspection.findings
    assert finding.share_of(len(scanned)) == "50 of 200"
    assert f"a uniform sample of {len(scanned)}" in inspection_view("runs", inspection)[0].text


def conversation(number, *ending, reason="stop", **changes):
    turns = [{"role": role, "content": f"{turn} " * 200} for turn in range(20) for role in ("user", "assistant")]
    asked = [*turns, {"role": "user", "content": "When does it come?"}]
    said = [{"role": "assistant", "content": text, "finish_reason": reason} for text in ending]
    return root(number) | {"inputs": {"messages": asked}, "outputs": {"messages": asked + said}} | changes


def with_rare_failures():
    """Each is in one run, of those that a sample takes last."""
    runs = [conversation(number, "On Friday.") for number in range(100)]
    blank, silent, crashed, cut, refused, paused = sample.positions_drawn(100)[-6:]
    runs[blank], runs[silent] = conversation(blank, ""), conversation(silent)
    runs[crashed] = conversation(crashed, outputs=None, error="KeyError('parcel')")
    runs[cut] = conversation(cut, "On", reason="length")
    runs[refused] = conversation(refused, "I can't help with that.")
    runs[paused] = conversation(paused)
    return exported([*runs, tool(paused, 0) | {"error": "GraphInterrupt()"}])


def test_a_rare_failure_beyond_the_sample_is_found_as_a_whole_scan_finds_it(monkeypatch):
    source = ExportSource(with_rare_failures())
    sampled, scanned = source.inspect()
    monkeypatch.setattr(sample, "MOST_WEIGHT", 100 * ROOM)
    whole, _ = source.inspect()
    assert len(scanned) < 50 and whole.scanned == 100
    for findings in (sampled.findings, sampled.groups[0].findings):
        shown = [(each.title, each.share_of(len(scanned)), each.example) for each in findings]
        assert shown == [(each.title, each.share_of(100), each.example) for each in whole.findings]
    assert [each.kind for each in sampled.findings] == ["empty_answer", "error", "cut_off", "refusal"]


def test_each_group_counts_its_own_runs_beyond_the_sample():
    runs = [root(n, 20_000) | {"name": "shop" if n % 2 else "till"} for n in range(200)]
    inspection, _ = ExportSource(exported(runs)).inspect()
    shares = {group.label: [each.share_of(group.count) for each in group.findings] for group in inspection.groups}
    assert shares == {"shop": [], "till": ["50 of 100"]}


def test_a_conversation_backtests_a_failure_that_lies_beyond_its_sample(cli):
    shown = cli("chat", "--traces", with_rare_failures(), "--script", script(project=None)).out
    assert "2 of 100 runs" in shown and "Scored False: run r" in shown


def test_a_conversation_does_not_run_the_same_backtest_twice(cli, monkeypatch):
    tests, run = [], Backtest.run
    monkeypatch.setattr(Backtest, "run", lambda test: tests.append(test) or run(test))
    shown = cli("chat", "--traces", exported(map(root, range(20))), "--script", script(project=None)).out
    assert "has-answer on 20 real runs" in shown and len(tests) == 1


def test_the_sample_does_not_depend_on_the_format():
    runs = [root(n, 20_000) for n in range(200)]
    plain, packed = (sample_of(Export(exported(runs, name)))[1] for name in ("runs.jsonl", "runs.jsonl.gz"))
    assert ids(plain) == ids(packed) == ids(sample_of(plain)[1])


@pytest.mark.parametrize("kind", [list, iter])
def test_a_sample_favours_neither_small_runs_nor_early_ones(kind):
    chance, large, early, drawn = random.Random(1), 0, 0, 0
    for total in range(200, 240):
        runs = [root(n, chance.choice([0, 40_000])) for n in range(total)]
        counted, scanned = sample_of(kind(runs))
        assert counted == total
        assert sum(map(weight_of, scanned)) <= ROOM
        large += sum(bool(run["outputs"]["log"][0]) for run in scanned)
        early += sum(int(run["id"][1:]) < total / 2 for run in scanned)
        drawn += len(scanned)
    assert large / drawn == pytest.approx(0.5, abs=0.05)
    assert early / drawn == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("kind", [list, iter])
def test_giants_do_not_crowd_out_the_rest(kind):
    assert len(sample_of(kind([root(0, 2 * ROOM), *map(root, range(1, 100))]))[1]) == 100
    assert len(sample_of(kind([root(n, ROOM) for n in range(20)]))[1]) == FEWEST_RUNS


def test_roots_are_all_scanned_where_only_their_children_do_not_fit():
    source = ExportSource(exported(run for n in range(60) for run in (root(n), *(tool(n, s) for s in range(20)))))
    inspection, scanned = source.inspect()
    whole = [run for run in scanned if "children" in run]
    assert inspection.scanned == 60
    assert inspection.findings[0].count == 15
    assert FEWEST_RUNS < len(whole) == inspection.groups[0].children_read < 60
    assert inspection.tools[0].calls == 20 * len(whole)
    assert f"Child runs were read for {len(whole)} of the 60" in inspection.notes[0]
    assert {len(source.with_children(run)["children"]) for run in scanned} == {20}
    assert inspect_runs(scanned)[0].groups[0].children_read == len(whole)


def test_the_pace_is_of_the_whole_export():
    source = ExportSource(exported(root(n, 5000) for n in range(900)))
    scanned = source.inspect()[1]
    assert len(scanned) < 200
    assert source.runs_per_day("", scanned) == pytest.approx(144, rel=0.01)


def test_a_conversation_backtests_as_many_as_it_is_asked_to(cli):
    path = exported(root(n, 20_000) for n in range(200))
    ran = cli("chat", "--traces", path, "--json", "--script", script(project=None, after_backtest="sample 150"))
    assert "150 runs" in ran.err


def test_batches_hold_every_run_and_few_at_once():
    runs = [root(n, 20_000) for n in range(200)]
    batches = list(in_batches(runs))
    assert [run for batch in batches for run in batch] == runs
    assert max(map(len, batches)) < 50
    source = ExportSource(exported(runs))
    for _ in range(2):
        assert ids(run for reader in source.readers() for run in reader.runs) == ids(runs)


def test_any_run_is_found_by_its_id():
    export = Export(exported([tool(1, 0), root(0), root(1), {"inputs": {"question": "Who?"}, "outputs": {}}]))
    wanted = ["r0", "r1", "r1.0", "runs-4"]
    assert ids(map(export.find, wanted)) == wanted
    assert export.find("r2") is None


def test_parquet_gives_only_the_types_of_json():
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    counts = pyarrow.array([[("parcels", 2)]], pyarrow.map_(pyarrow.string(), pyarrow.int64()))
    columns = {"id": ["r0"], "run_type": ["chain"], "inputs": [b'{"question": "When?"}'], "outputs": counts}
    parquet.write_table(pyarrow.table(columns), "runs.parquet")
    [run] = Export(Path("runs.parquet"))
    assert (run["inputs"], run["outputs"]) == ({"question": "When?"}, {"output": [["parcels", 2]]})


@pytest.mark.parametrize("innermost", [[], {}, [1], {"key": "text"}])
def test_the_limit_on_depth_is_exact(innermost):
    value = innermost
    for level in range(MAX_DEPTH - 1):
        value = [value] if level % 2 else {"key": value}
    assert not is_too_deep(value)
    assert is_too_deep([value])
