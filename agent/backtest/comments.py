"""Keeps the comments of a large backtest out of memory. A million different ones could fill gigabytes."""

import os
import sys
import tempfile
import weakref
from dataclasses import astuple
from functools import cached_property
from typing import IO, Any

from .results import Result

MOST_BYTES_HELD = 8 * 2**20
LENGTH_BYTES = 4


class CommentFile:
    """It has no name, only its owner can read it, and it goes with the last result that refers to it."""

    def __init__(self) -> None:
        self._held: set[str] = set()
        self._bytes_held = 0
        self._size = 0

    def lightened(self, result: Result) -> Result:
        """The result itself while there is room, or if its comment is already held. Otherwise, one that reads alike."""
        comment = result.comment
        if comment in self._held:
            return result
        if self._bytes_held < MOST_BYTES_HELD:
            self._held.add(comment)
            self._bytes_held += sys.getsizeof(comment)
            return result
        filed = _FiledResult(result.run_id, result.outcome, result.score, result.value, result.key)
        filed.file = self
        _COMMENT.__set__(filed, self._write(comment))
        return filed

    def read(self, offset: int) -> str:
        self._file.flush()
        length = int.from_bytes(os.pread(self._file.fileno(), LENGTH_BYTES, offset))
        return os.pread(self._file.fileno(), length, offset + LENGTH_BYTES).decode()

    def _write(self, comment: str) -> int:
        data, offset = comment.encode(), self._size
        self._size += self._file.write(len(data).to_bytes(LENGTH_BYTES) + data)
        return offset

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


_COMMENT = vars(Result)["comment"]
"""The slot. In a filed result it holds the comment's offset, until another comment is set."""


class _FiledResult(Result):
    __slots__ = ("file",)
    file: CommentFile

    @property
    def comment(self) -> str:
        held: str | int = _COMMENT.__get__(self)
        return self.file.read(held) if isinstance(held, int) else held

    @comment.setter
    def comment(self, text: str) -> None:
        _COMMENT.__set__(self, text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and astuple(self) == astuple(other)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is an ordinary result."""
        return Result, astuple(self)
