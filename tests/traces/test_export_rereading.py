"""A run that is read again from its file is the run that was saved, however the file is laid out."""

import gzip
import json
from pathlib import Path

import pytest
from support import only

from evalsmith.errors import BadInput
from evalsmith.traces import run_reader
from evalsmith.traces.exports import Export
from evalsmith.traces.formats import json_documents, values
from evalsmith.traces.formats.spool import Spool

LAYOUTS = {
    "lines": lambda runs: "\n".join(map(json.dumps, runs)).encode(),
    "array": lambda runs: json.dumps(runs).encode(),
    "saved on Windows": lambda runs: (
        json.dumps(runs, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "wide spaces": lambda runs: ("[" + ",\u3000".join(map(json.dumps, runs)) + "]").encode(),
    "gzip": lambda runs: gzip.compress(json.dumps(runs).encode()),
}


def run(run_id, question="Open?", **fields):
    return {"id": run_id, "inputs": {"question": question}, "outputs": {"answer": "Yes"}} | fields


def trace(name):
    return run(name, child_runs=[run(f"{name}1", child_runs=[run(f"{name}11", name)]), run(f"{name}2")])


def export_of(runs, layout="array"):
    Path("runs.json").write_bytes(LAYOUTS[layout](runs))
    return Export(Path("runs.json"))


@pytest.fixture
def parses(monkeypatch):
    """The texts that were read again."""
    texts = []
    monkeypatch.setattr(run_reader, "decode", lambda text: texts.append(text) or values.decode(text))
    return texts


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("chunk", [7, 200, values.CHUNK])
def test_values_come_back_whole(monkeypatch, layout, chunk):
    monkeypatch.setattr(json_documents, "CHUNK", chunk)
    questions = ["plain", "café", "注文 🙂", "plain", "two\r\nlines", 2**70 + 1, "plain"]
    export = export_of([run(f"r{number}", each) for number, each in enumerate(questions)], layout)
    assert [root["inputs"]["question"] for root in export] == questions


@pytest.mark.parametrize("layout", LAYOUTS)
def test_nested_runs_come_back_under_their_parents(layout):
    root = only(list(export_of([trace("a"), trace("b")], layout).pick([1])))
    children = {child["id"]: (child["parent_run_id"], child["inputs"]["question"]) for child in root["children"]}
    assert children == {"b1": ("b", "Open?"), "b11": ("b1", "b"), "b2": ("b", "Open?")}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_times_and_costs_as_people_write_them_are_treated_alike_in_each_layout(layout):
    child = run("b", start_time="31/01/2027 09:01", total_cost="3 EUR")
    export = export_of([run("a", child_runs=[child]), run("c", start_time="31/01/2027 09:02")], layout)
    first, second = export
    assert only(first["children"])["start_time"] == "2027-01-31T09:01:00+00:00"
    assert second["start_time"] == "2027-01-31T09:02:00+00:00"
    assert "3 EUR" in only(export.notes)


@pytest.mark.parametrize("layout", ["lines", "array"])
def test_only_a_root_that_holds_its_children_is_copied(monkeypatch, layout):
    copied, put = [], Spool.put
    monkeypatch.setattr(Spool, "put", lambda spool, record: copied.append(record["id"]) or put(spool, record))
    assert len(export_of([trace("a"), run("b")], layout)) == 2
    assert copied == ["a"]


def test_a_trace_is_parsed_once_for_its_children_and_not_for_its_root(parses):
    export = export_of([trace("a"), trace("a"), trace("b")])
    assert len(export) == len(parses) == 2  # the two with one id are compared
    parses.clear()
    assert len(list(export.roots_alone())) == 2 and not parses
    assert len(list(export)) == 2 and len(parses) == 3


def test_a_page_of_many_traces_is_not_parsed_again_for_each(parses):
    assert len(list(export_of([{"runs": [trace("a"), trace("b")]}]))) == 2
    assert not parses


def test_a_file_that_has_lost_a_nested_run_is_refused():
    export = export_of([trace("a")])
    assert len(export) == 1
    export.path.write_text(json.dumps([run("a")]).strip("]").ljust(export.path.stat().st_size))
    with pytest.raises(BadInput, match="changed while it was being read"):
        list(export)
