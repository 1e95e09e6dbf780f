"""Exported runs, from a file or a folder, as whole traces.

A trace's records can lie anywhere in an export, so a first pass notes only where each is. Traces are then read back
one at a time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..common.display import counted
from ..common.records import Json
from ..errors import BadInput
from .formats import tables
from .formats.contents import MAX_NOTED_LINES, FileContents, Located
from .formats.folder import Folder
from .formats.foreign import ForeignFormat
from .formats.logs import LogIds
from .formats.spool import Place, Spool
from .formats.values import decode
from .masking import visible
from .records import Run
from .run import in_start_order, normalise

EXPECTED = (
    "Expected LangSmith runs, with inputs and outputs, or a log of messages or of questions and answers, "
    "as JSON, JSON Lines, CSV, gzip or Parquet."
)
LOG_NOTE = (
    "This is a log, not LangSmith's own runs, so the project's runs may have other fields. "
    "Backtest an evaluator that was fitted to it on the project before you attach it."
)

_NOTES_IN_A_REFUSAL = 3


@dataclass(slots=True)
class _Indexed:
    id: str
    spans: list[tuple[Path | None, Place]]
    """The file and place of each of the run's records. No file means the spool."""
    parent: str | None = None
    trace: str | None = None


class Export:
    """Iterating yields the root runs, each with its children."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise BadInput(f"{path} does not exist. Give a file or folder of exported runs.")
        self.path = path
        self.skipped_lines = 0
        self.notes: list[str] = []
        self._is_log = False
        self._spool = Spool()

    @property
    def is_log(self) -> bool:
        """Whether its runs were made from a log. Their shape is then ours, and says nothing of the project's."""
        return bool(self._traces) and self._is_log

    def __len__(self) -> int:
        return len(self._traces)

    def __iter__(self) -> Iterator[Run]:
        return self.pick(range(len(self)))

    def find(self, run_id: str) -> Run | None:
        """A root or a child, without reading any other trace."""
        for position, trace in enumerate(self._traces):
            if any(indexed.id == run_id for indexed in trace):
                [root] = self.pick([position])
                return next(run for run in (root, *root.get("children", ())) if run["id"] == run_id)
        return None

    def pick(self, positions: Iterable[int]) -> Iterator[Run]:
        """Only these root runs, without reading the others again."""
        with ExitStack() as files:
            current = None

            def record(path: Path | None, place: Place) -> Any:
                nonlocal current
                if path is None:
                    return self._spool.get(place)
                offset, length = place
                try:
                    if current is None or current[0] is not path:
                        files.close()
                        current = path, files.enter_context(path.open("rb", buffering=0))
                    current[1].seek(offset)
                    return decode(current[1].read(length))
                except (OSError, ValueError) as error:
                    raise BadInput(f"{path} changed while it was being read. Try again.") from error

            for position in positions:
                root, *children = (
                    normalise(_merged([record(*span) for span in run.spans]) | {"id": run.id})
                    for run in self._traces[position]
                )
                yield root | {"children": in_start_order(children)} if children else root

    @cached_property
    def _traces(self) -> list[list[_Indexed]]:
        self.skipped_lines, self.notes = 0, []
        runs: dict[str, _Indexed] = {}
        for contents in self._read_folder() if self.path.is_dir() else [FileContents(self.path, self._spool, LogIds())]:
            self._is_log = self._is_log or contents.is_log
            self._note_skipped(contents)
            for record in contents.records:
                _add(record, contents.path, runs)
        if not runs:
            raise BadInput(" ".join([f"{self.path} holds no runs.", *self.notes[:_NOTES_IN_A_REFUSAL], EXPECTED]))
        if self._is_log:
            self.notes.insert(0, LOG_NOTE)
        if self.skipped_lines > MAX_NOTED_LINES:
            self.notes.append(f"{counted(self.skipped_lines - MAX_NOTED_LINES, 'more line')} skipped.")
        return self._as_traces(runs)

    def _as_traces(self, runs: dict[str, _Indexed]) -> list[list[_Indexed]]:
        """Each root, followed by all its descendants."""
        below: dict[str | None, list[_Indexed]] = defaultdict(list)
        for run in runs.values():
            below[_nearest_ancestor(run, runs)].append(run)
        tops = below.get(None)
        if not tops:
            tops = [run for parent, children in below.items() if parent not in runs for run in children]
            self.notes.append("The export has no root runs, so its topmost child runs stand in for them.")
        if not tops:
            raise BadInput(f"{self.path} holds no root runs: its runs name one another as parents.")
        traces = [[top] for top in tops]
        for trace in traces:
            for run in trace:
                trace.extend(below.get(run.id, ()))
        if orphans := len(runs) - sum(map(len, traces)):
            self.notes.append(f"Left out {counted(orphans, 'child run')} whose root is not in the export.")
        return traces

    def _read_folder(self) -> list[FileContents]:
        folder, ids = Folder(self.path), LogIds()
        files: list[FileContents] = []
        for path in folder.files():
            try:
                files.append(FileContents(path, self._spool, ids))
            except BadInput as error:
                # A table is often some other data. A broken export must not pass for a smaller one.
                if not isinstance(error, ForeignFormat) and path.suffix.lower() not in tables.SUFFIXES:
                    raise
                folder.skip(path, str(error).replace(str(path), "it").removesuffix("."))
        has_runs = any(contents.records and not contents.is_log for contents in files)
        kept = []
        for contents in files:
            if has_runs and contents.is_log:
                folder.skip(contents.path, "a log beside LangSmith's runs, which is read only if given alone")
            elif contents.records or contents.unasked_conversations or any(why for _, why in contents.skipped.first):
                kept.append(contents)
            else:
                folder.skip(contents.path, "no runs, messages, or questions with answers")
        self.notes.extend(map(visible, folder.notes()))
        return kept

    def _note_skipped(self, contents: FileContents) -> None:
        if contents.unasked_conversations and (contents.is_log or not contents.records):
            unasked = counted(contents.unasked_conversations, "conversation")
            self.notes.append(visible(f"Left out {unasked} in {contents.path} in which no user speaks."))
        if contents.unanswered_endings and contents.is_log:
            ending = counted(contents.unanswered_endings, "conversation")
            self.notes.append(
                visible(f"In {contents.path}, the user's last message has no reply in {ending}. ")
                + "It is no run of its own, but a thread's judge reads it."
            )
        self.notes += [visible(f"In {contents.path}, {doubt}") for doubt in contents.times.doubts()]
        room = max(MAX_NOTED_LINES - self.skipped_lines, 0)
        for line, fault in contents.skipped.first[:room]:
            self.notes.append(visible(f"Skipped {contents.path}, line {line}: {fault or 'not a run'}."))
        if contents.skipped.count and not room and not contents.records:
            self.notes.append(visible(f"Skipped {contents.path}: no line of it could be read."))
        self.skipped_lines += contents.skipped.count


def _add(record: Located, path: Path, runs: dict[str, _Indexed]) -> None:
    run_id = record.id or f"{path.stem}-{len(runs) + 1}"
    if run_id not in runs:
        runs[run_id] = _Indexed(run_id, [])
    run = runs[run_id]
    run.spans.append((record.file, record.place))
    run.parent = record.parent or run.parent
    run.trace = record.trace or run.trace


def _nearest_ancestor(run: _Indexed, runs: dict[str, _Indexed]) -> str | None:
    """Its parent, or the root of its trace where the export has that but lacks the parent."""
    if run.parent not in runs and run.trace in runs and run.trace != run.id:
        return run.trace
    return run.parent


def _merged(records: list[Json]) -> Json:
    """A run's post and patches as one record. The one that ends the run has the last word, but erases nothing."""
    merged, *later = sorted(records, key=lambda record: bool(record.get("end_time")))
    for record in later:
        merged |= {key: value for key, value in record.items() if value or merged.get(key) is None}
    return merged
