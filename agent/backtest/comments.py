"""Keeps the comments of a large backtest out of memory. A million different ones could fill gigabytes."""

import sys
import threading
from dataclasses import astuple
from typing import Any

from ..traces.formats.spool import Place, Spool
from .results import Result

MOST_BYTES_HELD = 8 * 2**20
COMMENTS_A_PAGE = 32

_ONE_READER = threading.Lock()


class _Page:
    """Some runs' comments. Their results all refer to the page, so that none needs a place of its own."""

    def __init__(self, spool: Spool) -> None:
        self.comments: dict[str, str] = {}
        """By run id, until it is written."""
        self._spool = spool
        self._place: Place | None = None

    def write(self) -> None:
        self._place, self.comments = self._spool.put(self.comments), {}

    def comment_on(self, run_id: str) -> str:
        with _ONE_READER:
            comments: dict[str, str] = self._spool.get(self._place) if self._place else self.comments
        return comments[run_id]


class CommentFile:
    """A temporary one, which goes with the last result that refers to it."""

    def __init__(self) -> None:
        self._held: set[str] = set()
        self._bytes_held = 0
        self._spool = Spool()
        self._page = _Page(self._spool)

    def lightened(self, result: Result) -> Result:
        """The result itself while there is room, or if its comment is already held. Otherwise, one that reads alike."""
        if result.comment in self._held:
            return result
        if self._bytes_held < MOST_BYTES_HELD:
            self._held.add(result.comment)
            self._bytes_held += sys.getsizeof(result.comment)
            return result
        if len(self._page.comments) >= COMMENTS_A_PAGE or result.run_id in self._page.comments:
            self._page.write()
            self._page = _Page(self._spool)
        self._page.comments[result.run_id] = result.comment
        filed = _FiledResult(result.run_id, result.outcome, result.score, result.value, result.key)
        _COMMENT.__set__(filed, self._page)
        return filed


_COMMENT = vars(Result)["comment"]
"""The slot. In a filed result it holds the comment's page, until another comment is set."""


class _FiledResult(Result):
    __slots__ = ()

    @property
    def comment(self) -> str:
        held: str | _Page = _COMMENT.__get__(self)
        return held.comment_on(self.run_id) if isinstance(held, _Page) else held

    @comment.setter
    def comment(self, text: str) -> None:
        _COMMENT.__set__(self, text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and astuple(self) == astuple(other)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is an ordinary result."""
        return Result, astuple(self)
