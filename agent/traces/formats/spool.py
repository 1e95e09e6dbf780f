"""Holds the records that cannot be read again where they lie, such as those of a gzip file or a table."""

import pickle
import weakref
from tempfile import SpooledTemporaryFile
from typing import Any

type Place = tuple[int, int]
"""Offset and length."""

_IN_MEMORY = 16_000_000


class Spool:
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, value: Any) -> Place:
        return self._file.seek(0, 2), self._file.write(pickle.dumps(value))

    def get(self, place: Place) -> Any:
        offset, length = place
        self._file.seek(offset)
        return pickle.loads(self._file.read(length))
