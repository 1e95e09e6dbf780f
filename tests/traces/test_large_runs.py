"""Runs too large to scan a thousand of."""

import gzip
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import script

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


def test_every_root_is_counted_and_the_findings_are_of_those_scanned():
    inspection, scanned = ExportSource(exported(root(n, 20_000) for n in range(200))).inspect()
    assert inspection.root_runs == 200
    assert 30 < inspection.scanned == len(scanned) < 50
    assert sum(map(weight_of, scanned)) <= ROOM
    [finding] = inspection.findings
    assert finding.count == sum(not run["outputs"]["answer"] for run in scanned)
    assert f"a uniform sample of {len(scanned)}" in inspection_view("runs", inspection)[0].text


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
