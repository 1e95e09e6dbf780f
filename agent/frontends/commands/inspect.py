"""The `inspect` and `runs` commands."""

from collections.abc import Iterable, Iterator, Sequence

from ...common.records import Json
from ...exploring.explorer import Explorer
from ...exploring.records import RUNS_FOR_A_PROGRAM, Matches, RunSummary
from ...settings import Settings
from ...sources import Source
from ...traces.inspection import runs_of
from ...traces.reading.reader import Reader
from ...traces.reading.roles import Reading
from ...traces.records import Group, Run
from ...traces.sample import in_batches
from ...traces.transcript import transcript_of
from ...views.inspection import inspection_view, run_view
from ...views.transcript import found_view, transcript_view
from ..terminal.screen import Screen

RUNS_ON_SCREEN = 20


def inspect(screen: Screen, source: Source, *, each: bool) -> int:
    with screen.working():
        inspection, sample = source.inspect()
        document = inspection.model_dump(mode="json")
        readings = _read_by_group(source.roots(), inspection.groups, sample) if each else ()
        if each and screen.as_json:
            document["runs"] = [_unmasked(reading) for reading in readings]
    screen.report(document)
    screen.show(*inspection_view(source.target.name, inspection))
    for reading in readings:  # JSON has used them up
        screen.show(run_view(reading, "Run"))
    return 0


def show_run(screen: Screen, settings: Settings, source: Source, run_id: str, *, each: bool) -> int:
    with screen.working():
        reading = Explorer(settings, source, is_owner=True).open(run_id)
    if screen.as_json:
        run = _unmasked(reading) if each else RunSummary.of(reading).model_dump()
        transcript = [passage.model_dump() for passage in transcript_of(reading)]
        screen.report(source.inspect()[0].model_dump(mode="json") | {"runs": [run], "transcript": transcript})
    screen.show_paged(transcript_view(reading))
    return 0


def find_runs(
    screen: Screen,
    settings: Settings,
    source: Source,
    *,
    text: str,
    tool: str,
    finding: str,
    matching: str,
    limit: int | None,
) -> int:
    keep = slice(0, limit or (RUNS_FOR_A_PROGRAM if screen.as_json else RUNS_ON_SCREEN))
    with screen.working():
        explorer = Explorer(settings, source, is_owner=True)
        found = explorer.search(text=text, tool=tool, finding=finding, matching=matching, keep=keep)
    if screen.as_json:
        screen.report(Matches.of(found, source.window).model_dump())
        return 0
    screen.show(*found_view(found.searched, found.matched, found.hits))
    if source.window:
        screen.say(source.window, "quiet")
    if len(found.hits) < found.matched:
        screen.say("For more, give --limit N.", "quiet")
    if found.hits:
        screen.say("To read one whole, use `evalsmith inspect` with --run ID.", "quiet")
    return 0


def _unmasked(reading: Reading) -> Json:
    return {"id": reading.run["id"], "request": reading.request, "answer": reading.answer, "tools": reading.tools}


def _read_by_group(runs: Iterable[Run], groups: Sequence[Group], sample: Sequence[Run]) -> Iterator[Reading]:
    """Each run is read as an evaluator for its group would read it."""
    group_readers = [(group, Reader(runs_of(group, sample))) for group in groups]
    for batch in in_batches(runs):
        readers = {run["id"]: reader for group, reader in group_readers for run in runs_of(group, batch)}
        yield from ((readers.get(run["id"]) or Reader([run])).read(run) for run in batch)
