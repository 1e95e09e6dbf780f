"""Where records lie, and whose they are."""

from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .spool import Place


class Located(NamedTuple):
    id: str | None
    parent: str | None
    trace: str | None
    file: Path | None
    """None means the spool."""
    place: Place
    nested: int = 0
    """Its index among the runs that the value at that place holds, or 0 if it is the whole value."""


class Locations:
    """A list of `Located`, kept as columns: an export can have millions, and an object for each would fill memory."""

    def __init__(self, records: Iterable[Located] = ()) -> None:
        self.ids: list[str | None] = []
        self.parents: list[str | None] = []
        self.traces: list[str | None] = []
        self.files: list[Path | None] = []
        self.offsets, self.lengths = array("q"), array("q")
        self.nested = array("i")
        for record in records:
            self.add(*record)

    def __len__(self) -> int:
        return len(self.ids)

    def add(
        self, run_id: str | None, parent: str | None, trace: str | None, file: Path | None, place: Place, nested: int
    ) -> None:
        self.ids.append(run_id)
        self.parents.append(parent)
        self.traces.append(trace)
        self.files.append(file)
        self.offsets.append(place[0])
        self.lengths.append(place[1])
        self.nested.append(nested)

    def place(self, row: int) -> Place:
        return self.offsets[row], self.lengths[row]

    def move(self, row: int, place: Place) -> None:
        self.offsets[row], self.lengths[row] = place
