"""Exported runs, from a file or a folder, as whole traces.

A trace's records can lie anywhere in an export, so a first pass notes only where each is. Traces are then read back
one at a time.
"""

import pickle
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from ..common.display import counted
from ..common.records import Json
from ..errors import BadInput
from .formats import values_in
from .formats.values import Parsed, decode
from .masking import visible
from .records import Run
from .run import canonical_id, in_start_order, lineage, normalise

SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz", ".parquet")
MAX_NOTED_LINES = 10
EXPECTED = "Expected LangSmith runs, with inputs and outputs, as JSON, JSON Lines, gzip or Parquet."

_RUN_KEYS = frozenset({"inputs", "outputs", "run_type", "dotted_order"})
_NESTED = ("child_runs", "children", "runs")
_ENVELOPES = ("post", "patch", "root_run", "root", "run", "trace", "traces", "items", "data", "results", *_NESTED)
_SPOOL_IN_MEMORY = 16_000_000


@dataclass(slots=True)
class _Indexed:
    id: str
    spans: list[tuple[Path | None, int, int]]
    """File, offset and length of each of the run's records. No file means the spool."""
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
        # Holds the records that cannot be read again where they lie, such as those of a gzip file.
        self._spool = SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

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

            def record(path: Path | None, offset: int, length: int) -> Any:
                nonlocal current
                if path is None:
                    self._spool.seek(offset)
                    return pickle.loads(self._spool.read(length))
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
        for path in self._files():
            self._index(path, runs)
        if not runs:
            raise BadInput(" ".join([f"{self.path} holds no runs.", *self.notes[:1], EXPECTED]))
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

    def _files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        found = []
        for path in self.path.rglob("*"):
            is_hidden = any(part.startswith(".") for part in path.relative_to(self.path).parts)
            if path.suffix.lower() in SUFFIXES and path.is_file() and not is_hidden:
                found.append(path)
        return sorted(found)

    def _index(self, path: Path, runs: dict[str, _Indexed]) -> None:
        first_skipped: list[tuple[int, str | None]] = []
        skipped, has_runs = 0, False
        for parsed in values_in(path):
            records = list(_records(parsed.value))
            for record in records:
                self._add(record, parsed, path, runs)
                has_runs = True
            if not records:
                skipped += 1
                if skipped <= MAX_NOTED_LINES:
                    first_skipped.append((parsed.line, parsed.fault))
        # Sound JSON that holds no run at all is some other file, not a broken export.
        if has_runs or any(fault for _, fault in first_skipped):
            room = max(MAX_NOTED_LINES - self.skipped_lines, 0)
            for line, fault in first_skipped[:room]:
                self.notes.append(visible(f"Skipped {path}, line {line}: {fault or 'not a run'}."))
            self.skipped_lines += skipped

    def _add(self, record: Json, parsed: Parsed, path: Path, runs: dict[str, _Indexed]) -> None:
        run_id, parent = lineage(record)
        run_id = run_id or f"{path.stem}-{len(runs) + 1}"
        if run_id not in runs:
            runs[run_id] = _Indexed(run_id, [])
        run = runs[run_id]
        if parsed.span and record is parsed.value:
            run.spans.append((path, *parsed.span))
        else:
            run.spans.append(self._spooled(record))
        run.parent = parent or run.parent
        if record.get("trace_id"):
            run.trace = canonical_id(record["trace_id"])

    def _spooled(self, record: Json) -> tuple[None, int, int]:
        own = {key: value for key, value in record.items() if key not in _NESTED}
        return None, self._spool.seek(0, 2), self._spool.write(pickle.dumps(own))


def _nearest_ancestor(run: _Indexed, runs: dict[str, _Indexed]) -> str | None:
    """Its parent, or the root of its trace where the export has that but lacks the parent."""
    if run.parent not in runs and run.trace in runs and run.trace != run.id:
        return run.trace
    return run.parent


def _records(value: Any, parent: str | None = None) -> Iterator[Json]:
    """The run records in a JSON value, out of their envelopes and with nested children made flat."""
    if isinstance(value, list):
        for item in value:
            yield from _records(item, parent)
    elif isinstance(value, dict):
        is_patch = "id" in value and ("end_time" in value or "operation" in value) and "runs" not in value
        if is_patch or not _RUN_KEYS.isdisjoint(value):
            yield value | {"parent_run_id": parent} if parent and not value.get("parent_run_id") else value
            for key in _NESTED:
                if value.get(key):
                    yield from _records(value[key], lineage(value)[0])
        else:
            for key in _ENVELOPES:
                yield from _records(value.get(key), parent)


def _merged(records: list[Json]) -> Json:
    """A run's post and patches as one record. The one that ends the run has the last word, but erases nothing."""
    merged, *later = sorted(records, key=lambda record: bool(record.get("end_time")))
    for record in later:
        merged |= {key: value for key, value in record.items() if value or merged.get(key) is None}
    return merged
