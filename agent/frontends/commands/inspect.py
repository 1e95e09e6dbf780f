"""The `inspect` command."""

from ...errors import BadInput
from ...sources import ExportSource, ProjectSource
from ...traces.reading.roles import Reading
from ...views.inspection import inspection_view, run_view
from ..terminal.screen import Screen


def inspect(screen: Screen, source: ExportSource | ProjectSource, *, each: bool, run_id: str | None) -> int:
    with screen.working():
        inspection, _ = source.inspect()
        wanted = (run for run in source.roots() if each or run["id"] == run_id) if each or run_id else ()
        readings = list(map(Reading, wanted))
    document = inspection.model_dump(mode="json")
    if run_id and not readings:
        raise BadInput(f"No root run among these has the id {run_id}.")
    if each or run_id:
        document["runs"] = [
            {"id": r.run["id"], "request": r.request, "answer": r.answer, "tools": r.tools} for r in readings
        ]
    screen.report(document)
    if run_id:
        screen.show(run_view(readings[0].run, "Run"))
        return 0
    screen.show(*inspection_view(source.name, inspection))
    if each and not screen.as_json:
        screen.show(*(run_view(reading.run, "Run") for reading in readings))
    return 0
