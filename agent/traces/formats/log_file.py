"""The runs that one file makes when it is read as a log."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ...common.records import Json
from ...errors import BadInput
from ..run import UNANSWERED, moment, thread_of
from .conversation_ids import Conversation
from .held_messages import NUMBERS_REPEAT, HeldMessage
from .locations import Located
from .log_ids import LogIds
from .log_notes import LogNotes
from .logs import Log
from .loose_messages import LooseMessages, is_message
from .ratings import note_unread_ratings
from .sheet import Sheet
from .spool import Spool
from .time_fields import number_in
from .times import TIME_FILLED, WrittenTimes, runs_backwards, without_gaps
from .values import Parsed

_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d\d")
_NO_MESSAGES = "no list of messages. Give a transcript one message a row, under conversation_id, role and content"
_UNASKED = "no user speaks in {}, which were left out."
_UNANSWERED = "the user's last message has no reply in {}. It is no run of its own, but a thread's judge reads it."


class Extent(NamedTuple):
    """How one file's part of a conversation begins and ends."""

    first_time: str | None
    last_time: str | None
    first_number: float | None
    last_number: float | None
    opens_on_a_reply: bool = False
    ends_on_a_request: bool = False


class _Turn(NamedTuple):
    position: int
    time: str | None
    number: float | None
    is_alone: bool
    """Whether it had a record to itself."""


class LogFile:
    """Give it each record with `take`. Then `gather`, settle ids with any other files, and `finish`."""

    def __init__(
        self, path: Path, spool: Spool, ids: LogIds, times: WrittenTimes, keep: Callable[[Json], Located]
    ) -> None:
        self.path, self.notes = path, LogNotes()
        self.has_records = False
        self._spool, self._times, self._keep = spool, times, keep
        self._log = Log(path.stem, ids, self.notes)
        self._sheet = Sheet(spool, self.notes)
        self._loose = LooseMessages(spool, times, self.notes)
        self._chats: list[Conversation] = []
        self._named_chats: dict[str, list[HeldMessage]] = {}
        self._runs: list[Located] = []
        self._turns: dict[str, list[_Turn]] = defaultdict(list)
        self._new_names: dict[str, str] = {}
        self._ends_unanswered: dict[str | None, bool] = {}

    def take(self, parsed: Parsed) -> bool:
        """Whether it can be part of a log."""
        if parsed.is_row:
            self._sheet.add(parsed)
        elif is_message(parsed.value):
            self._loose.add(parsed)
        elif not self._take_runs_in(parsed):
            return False
        self.has_records = True
        return True

    def gather(self) -> list[Parsed]:
        """Returns the rows that turned out to hold nothing."""
        empty, holds_messages = [], self._sheet.holds_messages
        for row in self._sheet.rows():
            if holds_messages:
                self._loose.add(row)
            elif not self._take_runs_in(row):
                empty.append(Parsed(row.line, fault=_NO_MESSAGES))
        self._chats = self._loose.conversations()
        self._named_chats = {thread: held for thread, held in self._chats if thread}
        if rounded := next(filter(_ROUNDED.fullmatch, [*self._named_chats, *self._turns]), None):
            raise BadInput(
                f"{self.path} has a conversation with the id {rounded}. A spreadsheet has rounded its ids, so "
                "different chats share one. Export it again, and do not open it, or format that column as text."
            )
        if self._chats or self._runs:
            self._sheet.note_unused_columns()
        return empty

    def extents(self) -> dict[str, Extent]:
        """By the id of each conversation."""
        extents = {}
        for thread, turns in self._turns.items():
            times = sorted(self._times_of(turns), key=moment) or [""]
            numbers = [turn.number for turn in turns if turn.number is not None]
            extents[thread] = Extent(times[0], times[-1], min(numbers, default=None), max(numbers, default=None))
        for thread, held in self._named_chats.items():
            first, last = held[0], held[-1]
            ends = first.role == "assistant", last.role == "user"
            extents[thread] = Extent(first.time, last.time, first.number, last.number, *ends)
        return extents

    def hand_over(self, thread: str, home: "LogFile") -> None:
        """A file can end between a request and its answer. Exports of overlapping days repeat messages."""
        if thread in self._named_chats and thread in home._named_chats:
            own, theirs = self._named_chats[thread], home._named_chats[thread]
            repeated = {each.identity for each in theirs if each.time}
            theirs[:] = home._loose.ordered(theirs + [each for each in own if each.identity not in repeated])
            own.clear()

    def rename(self, thread: str, name: str) -> None:
        if name != thread:
            self._new_names[thread] = name

    def finish(self) -> list[Located]:
        for thread, turns in self._turns.items():
            self._put_in_order(self._all_timed([turn for turn in turns if turn.is_alone]))
            if thread in self._new_names:
                self._move(turns, self._new_names[thread])
        for chat, held in self._chats:
            runs = self._log.runs_of(chat and self._new_names.get(chat, chat), self._loose.messages(held))
            if held and not self._add(runs):
                self.notes.count(_UNASKED, "conversation")
        self.notes.count(_UNANSWERED, "conversation", sum(self._ends_unanswered.values()))
        self._chats, self._named_chats, self._turns = [], {}, {}
        return [each for each in self._runs if each.id not in self._log.superseded]

    def _take_runs_in(self, parsed: Parsed) -> bool:
        runs = list(self._log.runs_in(parsed.value))
        for position, run in enumerate(runs, start=len(self._runs)):
            if thread := thread_of(run):
                number = number_in(run["extra"]["metadata"].get("turn"))
                self._turns[thread].append(_Turn(position, run["start_time"], number, len(runs) == 1))
        return self._add(runs)

    def _add(self, runs: Iterable[Json]) -> bool:
        """Whether there were any."""
        before = len(self._runs)
        for run in runs:
            self._runs.append(self._keep(run))
            note_unread_ratings(run, self.notes)
            self._ends_unanswered[thread_of(run)] = UNANSWERED in run["extra"]
        return len(self._runs) > before

    def _times_of(self, turns: list[_Turn]) -> list[str]:
        return [time for turn in turns if turn.time and (time := self._times.iso(turn.time))]

    def _all_timed(self, turns: list[_Turn]) -> list[_Turn]:
        timed = []
        for turn, time in zip(turns, without_gaps([turn.time for turn in turns]), strict=True):
            if time != turn.time:
                run = self._spool.get(self._runs[turn.position].place)
                self._runs[turn.position] = self._keep(run | {"start_time": time})
                self.notes.count(TIME_FILLED, "row")
            timed.append(turn._replace(time=time))
        return timed

    def _put_in_order(self, turns: list[_Turn]) -> None:
        """A thread sorts its turns by time. Those with no time, or the same one, keep the order that they get here."""
        numbers = [turn.number for turn in turns]
        if None not in numbers and len(set(numbers)) == len(numbers):
            wanted = sorted(turns, key=lambda turn: turn.number or 0)
        elif runs_backwards(self._times_of(turns)):
            wanted = [each for _, tied in groupby(turns, key=lambda turn: turn.time) for each in reversed(list(tied))]
        else:
            self.notes.count(NUMBERS_REPEAT, "conversation", None not in numbers)
            return
        runs = [self._runs[turn.position] for turn in wanted]
        for turn, run in zip(turns, runs, strict=True):
            self._runs[turn.position] = run

    def _move(self, turns: list[_Turn], thread: str) -> None:
        for turn in turns:
            run = self._spool.get(self._runs[turn.position].place)
            run["extra"]["metadata"]["thread_id"] = thread
            self._runs[turn.position] = self._keep(run)
