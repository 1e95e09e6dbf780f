"""What a search or an opened run gives a program. All trace text in these records is masked."""

from typing import Self

from pydantic import Field

from ..common.records import Data
from ..traces.masking import mask
from ..traces.reading.roles import Reading
from ..traces.run import thread_of
from ..traces.transcript import masked_role
from .explorer import Found

RUNS_FOR_A_PROGRAM = 1000


class RunSummary(Data):
    id: str
    thread: str | None = Field(default=None, exclude_if=lambda thread: thread is None)
    request: str | None
    answer: str | None
    tools: list[str]

    @classmethod
    def of(cls, reading: Reading) -> Self:
        return cls(
            id=reading.run["id"],
            thread=mask(thread) if (thread := thread_of(reading.run)) else None,
            request=masked_role(reading, "request") or None,
            answer=masked_role(reading, "answer") or None,
            tools=[mask(name) for name in reading.tools],
        )


class Matches(Data):
    searched: int
    matched: int
    runs: list[RunSummary]
    """The first of those that matched."""
    window: str
    """Which runs were searched, where they may not be all."""

    @classmethod
    def of(cls, found: Found, window: str) -> Self:
        runs = [RunSummary.of(reading) for reading, _ in found.kept]
        return cls(searched=found.searched, matched=found.matched, runs=runs, window=window)
