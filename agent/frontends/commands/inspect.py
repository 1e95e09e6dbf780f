"""The `inspect` command."""

from collections.abc import Sequence

from ...errors import BadInput
from ...sources import Source
from ...traces.inspection import runs_of
from ...traces.reading.reader import Reader
from ...traces.reading.roles import Reading
from ...traces.records import Group, Run
from ...views.inspection import inspection_view, run_view
from ..terminal.screen import Screen


def inspect(screen: Screen, source: Source, *, each: bool, run_id: str | None) -> int:
    with screen.working():
        inspection, sample = source.inspect()
        wanted = [run for run in source.roots() if each or run["id"] == run_id] if each or run_id else []
        readings = _read_by_group(wanted, inspection.groups, sample)
    document = inspection.model_dump(mode="json")
    if run_id and not readings:
        raise BadInput(f"No root run among these has the id {run_id}.")
    if each or run_id:
        document["runs"] = [
            {"id": r.run["id"], "request": r.request, "answer": r.answer, "tools": r.tools} for r in readings
        ]
    screen.report(document)
    if run_id:
        screen.show(run_view(readings[0], "Run"))
        return 0
    screen.show(*inspection_view(source.target.name, inspection))
    if each and not screen.as_json:
        screen.show(*(run_view(reading, "Run") for reading in readings))
    return 0


def _read_by_group(runs: Sequence[Run], groups: Sequence[Group], sample: Sequence[Run]) -> list[Reading]:
    """Each run is read as an evaluator for its group would read it."""
    readers: dict[str, Reader] = {}
    for group in groups if runs else ():
        reader = Reader(runs_of(group, sample))
        readers |= {run["id"]: reader for run in runs_of(group, runs)}
    return [(readers.get(run["id"]) or Reader([run])).read(run) for run in runs]
