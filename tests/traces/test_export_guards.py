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
