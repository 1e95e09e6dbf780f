"""Which records of an export make up each run, and which runs each trace.

A row is a record's number in the export, and a run goes by the row of its first record.
"""

from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .formats.contents import FileContents
from .formats.spool import Place
from .run import canonical_id


class ExportIndex:
    """Once built it keeps a few numbers for each record, and no text."""

    def __init__(self, files: Sequence[FileContents], new_ids: Mapping[int, str]) -> None:
        """`new_ids` are by row, for records that only share their id with a run."""
        self._files = [file for contents in files for file in contents.records.files]
        self._offsets, self._lengths = array("q"), array("q")
        self._nested = array("i")
        for contents in files:
            self._offsets += contents.records.offsets
            self._lengths += contents.records.lengths
            self._nested += contents.records.nested
        self.given_ids: dict[int, str] = dict(new_ids)
        """Of the runs that came with none, or with another's."""
        self._patches: dict[int, list[int]] = defaultdict(list)
        self._id_hashes = array("q")
        self._members = array("q")
        """Each root, followed by all its descendants."""
        self._starts = array("q", [0])
        """Where each trace begins in `_members`, and where the last ends."""

        runs = self._runs_in(files)
        below = self._below_each(files, runs, new_ids)
        self.has_roots = None in below
        tops = below.get(None) or [row for parent, rows in below.items() if parent not in runs for row in rows]
        self._arrange(tops, {runs[parent]: rows for parent, rows in below.items() if parent in runs})
        self.orphans = len(runs) - len(self._members)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def root_of(self, position: int) -> int:
        return self._members[self._starts[position]]

    def descendants_of(self, position: int) -> Sequence[int]:
        return self._members[self._starts[position] + 1 : self._starts[position + 1]]

    def rows_of(self, run: int) -> tuple[int, ...]:
        return run, *self._patches.get(run, ())

    def runs_of_several_rows(self) -> Iterable[int]:
        return self._patches.keys()

    def span_of(self, row: int) -> tuple[Path | None, Place, int]:
        """Its `file`, `place` and `nested`, as `Located` describes them."""
        return self._files[row], (self._offsets[row], self._lengths[row]), self._nested[row]

    def positions_that_may_hold(self, run_id: str) -> Iterator[int]:
        """Two ids can have one hash, so the caller must look."""
        member = -1
        with suppress(ValueError):
            while True:
                member = self._id_hashes.index(hash(run_id), member + 1)
                yield bisect(self._starts, member) - 1

    def positions_of_roots(self, run_ids: Iterable[str]) -> list[int]:
        """In order. Here too the caller must look."""
        wanted = set(map(hash, run_ids))
        return [position for position, start in enumerate(self._starts[:-1]) if self._id_hashes[start] in wanted]

    def _runs_in(self, files: Sequence[FileContents]) -> dict[str, int]:
        """By id."""
        runs: dict[str, int] = {}
        row = 0
        for contents in files:
            for run_id in contents.records.ids:
                if row in self.given_ids:
                    run_id = self.given_ids[row]
                elif not run_id:
                    run_id = self.given_ids[row] = canonical_id(f"{contents.path.stem}-{len(runs) + 1}")
                run = runs.setdefault(run_id, row)
                if run != row:
                    self._patches[run].append(row)
                self._id_hashes.append(hash(run_id))
                row += 1
        return runs

    def _below_each(
        self, files: Sequence[FileContents], runs: dict[str, int], renamed: Iterable[int]
    ) -> dict[str | None, list[int]]:
        """By the id of each run's parent, or of its trace's root where the export has that but lacks the parent."""
        parents = [parent for contents in files for parent in contents.records.parents]
        traces = [trace for contents in files for trace in contents.records.traces]
        for row in renamed:  # a root names its old id as its trace's
            traces[row] = traces[row] if parents[row] else None
        for run, patches in self._patches.items():
            for patch in patches:
                parents[run] = parents[patch] or parents[run]
                traces[run] = traces[patch] or traces[run]
        below: dict[str | None, list[int]] = defaultdict(list)
        for run_id, run in runs.items():
            parent, trace = parents[run], traces[run]
            if trace != run_id and parent not in runs and trace in runs:
                parent = trace
            below[parent].append(run)
        return below

    def _arrange(self, tops: Sequence[int], children: dict[int, list[int]]) -> None:
        for top in tops:
            trace = [top]
            for run in trace:
                if run in children:
                    trace += children[run]
            self._members.extend(trace)
            self._starts.append(len(self._members))
        self._id_hashes = array("q", map(self._id_hashes.__getitem__, self._members))
