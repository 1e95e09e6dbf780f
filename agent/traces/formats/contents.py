"""Goes through one file, and notes where each of its runs can be read again."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ...common.records import Json
from ..run import UNANSWERED, lineage, thread_of, trace_of
from . import values_in
from .columns import RUN_KEYS, exchange_keys
from .envelopes import CHILD_KEYS, is_patch, runs_in, typed
from .foreign import ForeignFormat, platform_of
from .locations import Located, Locations
from .logs import Log, LogIds
from .loose_messages import LooseMessages
from .spool import Place, Spool
from .times import WrittenTimes, runs_backwards
from .values import Parsed

MAX_NOTED_LINES = 10

_TIME_FIELDS = ("start_time", "end_time")


class _LoneTurn(NamedTuple):
    """A turn of a thread that has a record to itself."""

    position: int
    time: str


@dataclass
class SkippedLines:
    count: int = 0
    first: list[tuple[int, str | None]] = field(default_factory=list)
    """Each one's number and fault. A sound line that is no run has no fault."""

    def add(self, parsed: Parsed) -> None:
        self.count += 1
        if self.count <= MAX_NOTED_LINES:
            self.first.append((parsed.line, parsed.fault))


class FileContents:
    """A file holds LangSmith's runs or is a log. Among runs, a line that looks like a log's is only a stray one."""

    def __init__(self, path: Path, spool: Spool, ids: LogIds) -> None:
        self.path, self._spool = path, spool
        self._runs = Locations()
        self._logged: list[Located] = []
        self._not_runs, self._not_logged = SkippedLines(), SkippedLines()
        self._log = Log(path.stem, ids)
        self.times = WrittenTimes()
        self._undated: set[Place] = set()
        self._loose = LooseMessages(spool, self.times)
        self._lone_turns: dict[str, list[_LoneTurn]] = defaultdict(list)
        self._ends_unanswered: dict[str | None, bool] = {}
        self.unasked_conversations = 0
        for parsed in values_in(path):
            self._take(parsed)
        for thread, messages in self._loose.conversations():
            self.unasked_conversations += not self._add_logged(self._log.runs_of(thread, messages))
        self._turn_equal_times_round()
        self._logged = [each for each in self._logged if each.id not in self._log.superseded]
        self.records = self._runs or Locations(self._logged)
        self._settle_dates()

    @property
    def unanswered_endings(self) -> int:
        return sum(self._ends_unanswered.values())

    @property
    def is_log(self) -> bool:
        return bool(self._logged) and not self._runs

    @property
    def skipped(self) -> SkippedLines:
        return self._not_logged if self.is_log else self._not_runs

    def _take(self, parsed: Parsed) -> None:
        has_runs = bool(self._runs.ids)
        if not has_runs and not self._logged and (platform := platform_of(parsed.value)):
            raise ForeignFormat(self.path, platform)
        records = _runs_in_row(parsed.value) if parsed.is_row else list(runs_in(parsed.value))
        # A log's record can have an id and an end too, as a run's patch has.
        may_be_logged = not has_runs and all(map(is_patch, records))
        if may_be_logged and self._take_logged(parsed):
            self._not_runs.add(parsed)
        elif records:
            for record in records:
                if parsed.span and record is parsed.value:
                    self._runs.add(*_ids_of(record), self.path, parsed.span)
                else:
                    self._runs.add(*self._spooled(record))
        else:
            self._not_runs.add(parsed)
            self._not_logged.add(parsed)

    def _take_logged(self, parsed: Parsed) -> bool:
        if self._loose.take(parsed):
            return True
        runs = list(self._log.runs_in(parsed.value))
        if len(runs) == 1 and runs[0]["start_time"] and (thread := thread_of(runs[0])):
            self._lone_turns[thread].append(_LoneTurn(len(self._logged), runs[0]["start_time"]))
        return self._add_logged(runs)

    def _add_logged(self, runs: Iterable[Json]) -> bool:
        """Whether there were any."""
        before = len(self._logged)
        for run in runs:
            self._logged.append(self._spooled(run))
            self._ends_unanswered[thread_of(run)] = UNANSWERED in run["extra"]
        return len(self._logged) > before

    def _turn_equal_times_round(self) -> None:
        """Turns of one time keep their order in the file, which is the wrong one in a thread that is newest first."""
        for turns in self._lone_turns.values():
            if not runs_backwards([time for turn in turns if (time := self.times.iso(turn.time))]):
                continue
            for _, together in groupby(turns, key=lambda turn: turn.time):
                positions = [turn.position for turn in together]
                records = [self._logged[position] for position in positions]
                for position, record in zip(positions, reversed(records), strict=True):
                    self._logged[position] = record

    def _settle_dates(self) -> None:
        """Only the whole file shows how its times are written."""
        if not self._undated:
            return
        for row, file in enumerate(self.records.files):
            place = self.records.place(row)
            if file or place not in self._undated:
                continue
            record = self._spool.get(place)
            for key in _TIME_FIELDS:
                if isinstance(record.get(key), str):
                    record[key] = self.times.iso(record[key]) or record[key]
            self.records.move(row, self._spool.put(record))

    def _spooled(self, record: Json) -> Located:
        own = {key: value for key, value in record.items() if key not in CHILD_KEYS}
        place = self._spool.put(own)
        for key in _TIME_FIELDS:
            if self.times.note(own.get(key)):
                self._undated.add(place)
        return Located(*_ids_of(record), None, place)


def _runs_in_row(row: Json) -> list[Json]:
    """Without an id, a row of inputs and outputs is a log's, and gets an id that outlasts sorting the table."""
    if RUN_KEYS.isdisjoint(row) or (not lineage(row)[0] and exchange_keys(row)):
        return []
    return list(runs_in(typed(row)))


def _ids_of(record: Json) -> tuple[str | None, str | None, str | None]:
    """Its own, its parent's and its trace's."""
    own, parent = lineage(record)
    return own, parent, trace_of(record, own)
