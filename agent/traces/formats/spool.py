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
        self._size = 0
        self._is_at_end = True

    def put(self, value: Any) -> Place:
        if not self._is_at_end:  # to seek every time would write out the buffer every time
            self._file.seek(self._size)
            self._is_at_end = True
        offset, length = self._size, self._file.write(pickle.dumps(value))
        self._size += length
        return offset, length

    def get(self, place: Place) -> Any:
        offset, length = place
        self._is_at_end = False
        self._file.seek(offset)
        return pickle.loads(self._file.read(length))
