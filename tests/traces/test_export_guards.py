"""An export that is too big, too deep, broken or in pieces is never read as a sound and smaller one."""

import json
from pathlib import Path

import pytest
from support import only, write

from evalsmith.errors import BadInput
from evalsmith.traces.exports import Export
from evalsmith.traces.formats import json_documents, json_lines, values


def run(run_id, **fields):
    return {"id": run_id, "inputs": {"question": "Open?"}, "outputs": {"answer": "Yes"}} | fields


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_array(records):
    return "[\n" + ",\n".join(map(json.dumps, records)) + "\n]"


def as_quoted_lines(records):
    return as_lines(map(json.dumps, records))


def read(*records, form=as_lines):
    export = Export(Path(write("runs.json", form(records))))
    return list(export), " ".join(export.notes)


@pytest.mark.parametrize(("form", "kept"), [(as_lines, ["a", "c"]), (as_array, ["a"])])
def test_a_value_over_the_size_limit_is_not_read(monkeypatch, form, kept):
    for module in (json_lines, json_documents):
        monkeypatch.setattr(module, "MAX_BYTES", 300)
        monkeypatch.setattr(module, "CHUNK", 50)
    runs, notes = read(run("a"), run("b", name="long" * 500), run("c"), form=form)
    assert [each["id"] for each in runs] == kept and "over the limit" in notes


@pytest.mark.parametrize("form", [as_lines, as_array, as_quoted_lines])
def test_a_value_that_is_nested_too_deeply_is_skipped(form):
    deep = "end"
    for _ in range(values.MAX_DEPTH):
        deep = [deep]
    runs, notes = read(run("a"), run("b", inputs={"question": deep}), form=form)
    assert only(runs)["id"] == "a" and "Skipped" in notes


@pytest.mark.parametrize("form", [as_lines, as_array, as_quoted_lines])
def test_half_an_emoji_becomes_the_replacement_character(form):
    runs, _ = read(run("a", name="cut \ud83d"), form=form)
    assert only(runs)["name"] == "cut \ufffd"


def test_a_patch_ends_its_run_and_erases_nothing():
    patch = {"id": "a", "inputs": {}, "end_time": "2027-01-04T09:00:00", "status": "success"}
    runs, _ = read(run("a"), patch)
    assert (only(runs)["inputs"], runs[0]["end_time"]) == ({"question": "Open?"}, patch["end_time"])


def test_a_patch_that_looks_like_a_line_of_a_log_is_still_a_patch():
    runs, _ = read(run("a"), {"id": "a", "end_time": "2027-01-04T09:00:00", "question": "Open?", "error": "Timeout"})
    assert only(runs)["error"] == "Timeout"


def test_a_run_that_names_itself_as_its_parent_is_a_root():
    assert len(read(run("a"), run("b", parent_run_id="b"))[0]) == 2


def test_children_without_their_root_are_counted():
    runs, notes = read(run("a"), run("b", parent_run_id="gone"))
    assert len(runs) == 1 and "Left out 1 child run" in notes


def test_a_run_whose_own_data_looks_like_another_platforms_is_read():
    assert len(read(run("a", inputs={"traceID": "t", "spans": []}))[0]) == 1


def test_an_unreadable_export_in_a_folder_stops_the_whole():
    write("all/a.jsonl", as_lines([run("a")]))
    Path("all/b.jsonl.gz").write_bytes(b"\x1f\x8b broken")
    with pytest.raises(BadInput, match=r"Cannot read all.b\.jsonl\.gz"):
        len(Export(Path("all")))


def test_a_file_that_changes_between_the_two_passes_is_refused():
    export = Export(Path(write("runs.jsonl", as_lines([run("a")]))))
    assert len(export) == 1
    write("runs.jsonl", "{")
    with pytest.raises(BadInput, match="changed while it was being read"):
        list(export)


UUID = "3b0c15fe-1e3a-4aef-afa8-48df15879c00"
AT_NINE, AT_TEN = {"start_time": "2027-01-04T09:00:00Z"}, {"start_time": "2027-01-04T10:00:00Z"}
OTHER_REQUEST, OTHER_ANSWER = {"inputs": {"question": "Shut?"}}, {"outputs": {"answer": ""}}


@pytest.mark.parametrize("form", [as_lines, as_array, lambda runs: json.dumps({"v1": runs[:1], "v2": runs[1:]})])
@pytest.mark.parametrize(
    ("shared", "other"),
    [
        ("1", OTHER_REQUEST),
        ("1", OTHER_ANSWER),
        ("1", OTHER_REQUEST | {"outputs": None}),
        ("1", {"outputs": None, "error": "It broke"}),
        ("1", OTHER_ANSWER | AT_TEN),
        (UUID, OTHER_REQUEST),
        (UUID, OTHER_ANSWER | AT_NINE),
    ],
)
def test_different_runs_with_one_id_are_all_kept(form, shared, other):
    last = run(shared, trace_id=shared, **AT_TEN)
    (first, second), notes = read(run(shared, trace_id=shared, **other), last, form=form)
    assert all(first[key] == other[key] for key in other.keys() - {"start_time"})
    assert first["id"].startswith(f"{shared}-") and first.get("trace_id") != shared and "1 run with the id" in notes
    assert [second] == read(last)[0]


@pytest.mark.parametrize(
    "records",
    [
        [run("1"), run("1")],
        [run("1", outputs=None), run("1")],
        [run("1", outputs=None), {"id": "1", "outputs": {"answer": "Yes"}, "end_time": "2027-01-04T11:00:00Z"}],
        [run(UUID, inputs={"input": ""}, outputs={}), run(UUID)],
        [run(UUID, **OTHER_ANSWER, start_time="2027-01-04 10:00:00+00:00"), run(UUID, **AT_TEN)],
        [run(UUID, **AT_NINE), run(UUID, **AT_TEN)],
    ],
)
def test_the_records_of_one_run_stay_one_run(records):
    runs, notes = read(*records)
    assert (only(runs)["inputs"], only(runs)["outputs"], notes) == ({"question": "Open?"}, {"answer": "Yes"}, "")


def test_runs_with_one_id_are_refused_where_their_children_could_be_of_either():
    with pytest.raises(BadInput, match="different runs with the id 1, so"):
        read(run("1"), run("1", **OTHER_REQUEST), run("2", parent_run_id="1"))
