"""How well real exports are read, against the expected readings in a folder's index.json."""

import json
from pathlib import Path

from evalsmith.traces.exports import Export
from evalsmith.traces.reading.roles import Reading


def disagreements(folder):
    """For each request, answer and tool list in the folder's index.json: None, or how it was misread."""

    for entry in json.loads((Path(folder) / "index.json").read_text(encoding="utf-8"))["sets"]:
        runs = {run["id"]: run for run in Export(Path(folder) / entry["name"])}
        for expected in entry["expectations"]:
            reading = Reading(runs[expected["run_id"]]) if expected["run_id"] in runs else None
            for role, key in (("request", "request_first_80"), ("answer", "answer_first_80"), ("tools", "tools")):
                found = getattr(reading, role) if reading else "(run not found)"
                found = found[:80] if isinstance(found, str) else found
                yield None if found == expected[key] else f"{entry['name']} {role}: {found!r}, not {expected[key]!r}"
