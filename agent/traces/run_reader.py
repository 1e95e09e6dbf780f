"""Reads an export's runs back from where its index says that they lie."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ..common.records import Json
from ..errors import BadInput
from .export_index import ExportIndex
from .formats.envelopes import runs_in
from .formats.spool import Place, Spool
from .formats.values import decode
from .records import Run
from .run import normalise

_READ_AHEAD = 2**16
_NESTS_KEPT = 8


class RunReader:
    """Keeps the latest file open, since the next record is usually in it too."""

    def __init__(self, index: ExportIndex, spool: Spool) -> None:
        self._index, self._spool = index, spool
        self._path: Path | None = None
        self._file: IO[bytes] | None = None
        self._nests: dict[tuple[Path, Place], list[Json]] = {}
        """The runs in each value that holds several, so that it is parsed once for all of a trace."""

    def read(self, run: int) -> Run:
        records = [self._record(*self._index.span_of(row)) for row in self._index.rows_of(run)]
        record = records[0] if len(records) == 1 else _merged(records)
        if run in self._index.given_ids:
            if record.get("trace_id") == record.get("id"):
                record.pop("trace_id", None)
            record["id"] = self._index.given_ids[run]
        return normalise(record)

    def last_first(self, run: int) -> Iterator[tuple[int, Json]]:
        """Its records, each with its row."""
        for row in reversed(self._index.rows_of(run)):
            if len(self._nests) > _NESTS_KEPT:
                self.forget_nested()
            yield row, self._record(*self._index.span_of(row))

    def forget_nested(self) -> None:
        self._nests.clear()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _record(self, path: Path | None, place: Place, nested: int) -> Any:
        if path is None:
            return self._spool.get(place)
        try:
            if not nested:
                return self._value(path, place)
            if (path, place) not in self._nests:
                self._nests[path, place] = list(runs_in(self._value(path, place)))
            return self._nests[path, place][nested]
        except (OSError, ValueError, IndexError) as error:
            raise BadInput(f"{path} changed while it was being read. Try again.") from error

    def _value(self, path: Path, place: Place) -> Any:
        if self._file is None or path is not self._path:
            self.close()
            self._path, self._file = path, path.open("rb", buffering=_READ_AHEAD)
        offset, length = place
        self._file.seek(offset)
        return decode(self._file.read(length))


def _merged(records: list[Json]) -> Json:
    """A run's post and patches as one record. The one that ends the run has the last word, but erases nothing."""
    merged, *later = sorted(records, key=lambda record: bool(record.get("end_time")))
    for record in later:
        merged |= {key: value for key, value in record.items() if value or merged.get(key) is None}
    return merged
