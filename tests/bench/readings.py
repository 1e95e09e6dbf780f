"""How well real exports are read, against the expected readings in a folder's index.json."""

import json
from pathlib import Path

from evalsmith.evaluators.catalogue.scanning import inspect_runs
from evalsmith.traces.exports import Export
from evalsmith.traces.inspection import runs_of
from evalsmith.traces.reading.reader import Reader


def disagreements(folder):
    """For each request, answer and tool list in the folder's index.json: None, or how it was misread."""
    for entry in json.loads((Path(folder) / "index.json").read_text(encoding="utf-8"))["sets"]:
        readings = readings_by_id(list(Export(Path(folder) / entry["name"])))
        for expected in entry["expectations"]:
            reading = readings.get(expected["run_id"])
            for role in ("request", "answer", "tools"):
                found = getattr(reading, role) if reading else "(run not found)"
                if role in expected:
                    right = expected[role]
                else:
                    right = expected[f"{role}_first_80"]
                    found = found and found[:80]
                agrees = (found or None) == (right or None)
                yield None if agrees else f"{entry['name']} {role}: {found!r}, not {right!r}"


def readings_by_id(runs):
    """Each run is read with its group, as the product reads it."""
    inspection, _ = inspect_runs(runs)
    readers = [Reader(runs_of(group, runs)) for group in inspection.groups]
    return {reading.run["id"]: reading for reader in readers for reading in reader.readings}
