"""Exported runs, from a file or a folder, as whole traces.

A trace's records can lie anywhere in an export, so a first pass notes only where each is. Traces are then read back
one at a time.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path

from ..common.display import counted, first_few
from ..errors import BadInput
from . import namesakes
from .export_index import ExportIndex
from .formats import tables
from .formats.across_files import settle_shared_ids
from .formats.contents import MAX_NOTED_LINES, FileContents
from .formats.folder import Folder
from .formats.foreign import ForeignFormat
from .formats.log_ids import LogIds
from .formats.spool import Spool
from .masking import visible
from .records import Run
from .run import in_start_order
from .run_reader import RunReader

EXPECTED = (
    "Expected LangSmith runs, with inputs and outputs, or a log of messages or of questions and answers, "
    "as JSON, JSON Lines, CSV, gzip or Parquet, or a chat with lines such as `User: Hello` and `Bot: Hi`."
)
LOG_NOTE = (
    "This is a log, not LangSmith's own runs, so the project's runs may have other fields. "
    "Backtest an evaluator that was fitted to it on the project before you attach it."
)

_NOTES_IN_A_REFUSAL = 3
_FILES_IN_A_NOTE = 3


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
        return bool(self._index) and self._is_log

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[Run]:
        return self.pick(range(len(self)))

    def roots_alone(self) -> Iterator[Run]:
        return self.pick(range(len(self)), with_children=False)

    def find(self, run_id: str) -> Run | None:
        """A root or a child, without reading any other trace."""
        roots = self.pick(self._index.positions_that_may_hold(run_id))
        runs = (run for root in roots for run in (root, *root.get("children", ())))
        return next((run for run in runs if run["id"] == run_id), None)

    def roots_among(self, run_ids: Collection[str]) -> Iterator[Run]:
        return (root for root in self.pick(self._index.positions_of_roots(run_ids)) if root["id"] in run_ids)

    def pick(self, positions: Iterable[int], *, with_children: bool = True) -> Iterator[Run]:
        """Only these root runs, without reading the others again."""
        index = self._index
        with closing(RunReader(index, self._spool)) as reader:
            for position in positions:
                root = reader.read(index.root_of(position))
                if descendants := index.descendants_of(position):
                    if with_children:
                        root["children"] = in_start_order(map(reader.read, descendants))
                    else:
                        root["children_unread"] = True
                reader.forget_nested()
                yield root

    @cached_property
    def _index(self) -> ExportIndex:
        self.skipped_lines, self.notes = 0, []
        files = self._read_folder() if self.path.is_dir() else [self._read_file()]
        self._note_doubts(files)
        for contents in files:
            self._is_log = self._is_log or contents.is_log
            self._note_skipped(contents)
        if not any(contents.records for contents in files):
            if not self.path.is_dir() and (cause := files[0].why_no_runs):
                raise BadInput(visible(f"{self.path} holds no runs. It {cause}. {EXPECTED}"))
            raise BadInput(" ".join([f"{self.path} holds no runs.", *self.notes[:_NOTES_IN_A_REFUSAL], EXPECTED]))
        if self._is_log:
            self.notes.insert(0, LOG_NOTE)
        if self.skipped_lines > MAX_NOTED_LINES:
            self.notes.append(f"{counted(self.skipped_lines - MAX_NOTED_LINES, 'more line')} skipped.")
        index = self._index_of(files)
        if not index:
            raise BadInput(f"{self.path} holds no root runs: its runs name one another as parents.")
        if not index.has_roots:
            self.notes.append("The export has no root runs, so its topmost child runs stand in for them.")
        if index.orphans:
            self.notes.append(f"Left out {counted(index.orphans, 'child run')} whose root is not in the export.")
        return index

    def _index_of(self, files: list[FileContents]) -> ExportIndex:
        """Records of one id are one run, unless their contents show otherwise."""
        index = ExportIndex(files, {})
        with closing(RunReader(index, self._spool)) as reader:
            shared = map(reader.last_first, index.runs_of_several_rows())
            new_ids = {row: new_id for records in shared for row, new_id in namesakes.new_ids(records)}
        if not new_ids:
            return index
        ids = [run_id for contents in files for run_id in contents.records.ids]
        parents = {parent for contents in files for parent in contents.records.parents}
        if unclear := next((ids[row] for row in new_ids if ids[row] in parents), None):
            raise BadInput(
                f"{self.path} has different runs with the id {visible(unclear)}, so nothing shows which of them its "
                "child runs belong to. Give each run an id of its own."
            )
        self.notes.append(namesakes.NOTE.format(counted(len(set(new_ids.values())), "run")))
        return ExportIndex(files, new_ids)

    def _read_file(self) -> FileContents:
        contents = FileContents(self.path, self._spool, LogIds())
        contents.finish()
        return contents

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
        has_runs = any(contents.records for contents in files)
        settle_shared_ids([contents.log for contents in files if contents.is_log], ids)
        for contents in files:
            contents.finish()
        kept = []
        for contents in files:
            if has_runs and contents.is_log:
                folder.skip(contents.path, "a log beside LangSmith's runs, which is read only if given alone")
            elif contents.records or contents.doubts or any(why for _, why in contents.skipped.first):
                kept.append(contents)
            else:
                folder.skip(contents.path, "no runs, messages, or questions with answers")
        self.notes.extend(map(visible, folder.notes()))
        return kept

    def _note_doubts(self, files: list[FileContents]) -> None:
        paths = defaultdict(list)
        for contents in files:
            for doubt in contents.doubts:
                paths[doubt].append(str(contents.path))
        for doubt, where in paths.items():
            self.notes.append(visible(f"In {', '.join(first_few(where, _FILES_IN_A_NOTE))}, {doubt}"))

    def _note_skipped(self, contents: FileContents) -> None:
        room = max(MAX_NOTED_LINES - self.skipped_lines, 0)
        for line, fault in contents.skipped.first[:room]:
            self.notes.append(visible(f"Skipped {contents.path}, line {line}: {fault or 'not a run'}."))
        if contents.skipped.count and not room and not contents.records:
            self.notes.append(visible(f"Skipped {contents.path}: no line of it could be read."))
        self.skipped_lines += contents.skipped.count
