"""How well real exports are read and scanned, against the expectations in a folder's index.json."""

import json
from pathlib import Path

from evalsmith.evaluators.catalogue.scanning import FINDING_KINDS, flagged_in, inspect_runs
from evalsmith.traces.exports import Export
from evalsmith.traces.inspection import runs_of
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.scan import KINDS_WITHOUT_A_CHECK

KIND_OF_FAILURE = {"claimed_success": "false_success", "empty": "empty_answer"}
ONLY_FOR_A_JUDGE = ("hallucination",)


def report(folder):
    """Every miss, and then the totals."""
    sets = list(sets_in(folder))
    results = {}
    for name, readers, expectations in sets:
        for measure, miss in [*readings(readers, expectations), *findings(readers, expectations)]:
            results.setdefault(measure, []).append(miss and f"{name} {miss}")
    lines = [miss for misses in results.values() for miss in misses if miss]
    return lines + [f"{misses.count(None)} of {len(misses)} {measure}" for measure, misses in results.items()]


def sets_in(folder):
    """Each run is read with its group, as the product reads it."""
    for entry in json.loads((Path(folder) / "index.json").read_text(encoding="utf-8"))["sets"]:
        runs = list(Export(Path(folder) / entry["name"]))
        inspection, _ = inspect_runs(runs)
        yield entry["name"], [Reader(runs_of(group, runs)) for group in inspection.groups], entry["expectations"]


def readings(readers, expectations):
    """For each request, answer, tool list and context: what is measured, and None or how it was misread."""
    by_id = {reading.run["id"]: reading for reader in readers for reading in reader.readings}
    for expected in expectations:
        reading = by_id.get(expected["run_id"])
        for role in ("request", "answer", "tools"):
            found = getattr(reading, role) if reading else "(run not found)"
            if role in expected:
                right = expected[role]
            else:
                right = expected[f"{role}_first_80"]
                found = found and found[:80]
            if role == "tools" and reading:
                found = [name for name in found if name not in expected.get("tools_optional", ())]
            measure = "tool lists right" if role == "tools" else "requests and answers right"
            yield measure, None if agrees(found, right) else f"{role}: {found!r}, not {right!r}"
        if isinstance(expected.get("context"), str):
            is_held = reading and expected["context"] in (reading.context or "")
            yield "contexts right", None if is_held else f"context lacks {expected['context']!r}"


def agrees(found, right):
    """A structured answer may be read whole, or as its one field of text."""
    if isinstance(right, dict):
        texts = [value for value in right.values() if isinstance(value, str)]
        return found == json.dumps(right, ensure_ascii=False) or texts == [found or ""]
    return (found or None) == (right or None)


def findings(readers, expectations):
    """Only for runs whose expectation says what was planted, which may be nothing."""
    kinds = [kind for kind in FINDING_KINDS if kind not in KINDS_WITHOUT_A_CHECK]
    flagged = [each for reader in readers for kind in kinds for each in flagged_in(reader, kind)]
    for expected in expectations:
        if "failure" not in expected:
            continue
        run_id, failure = expected["run_id"], expected["failure"]
        found = {each.kind for each in flagged if each.run["id"] == run_id}
        planted = KIND_OF_FAILURE.get(failure, failure)
        if planted and failure not in ONLY_FOR_A_JUDGE:
            yield "planted failures found", None if planted in found else f"{run_id}: missed {planted}"
        for kind in sorted(found):
            yield "findings true", None if is_true(kind, planted, expected) else f"{run_id}: false {kind}"


def is_true(kind, planted, expected):
    """A false claim follows a failed tool, and a note can name a second failure."""
    if kind == planted or (kind, planted) == ("failed_tool", "false_success"):
        return True
    return f"also {kind.replace('_', ' ')}" in expected.get("note", "")
