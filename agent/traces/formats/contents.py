"""Goes through one file, and notes where each of its runs can be read again."""

from dataclasses import dataclass, field
from pathlib import Path

from ...common.records import Json
from ...errors import BadInput
from ..reading.portable import opened
from ..run import lineage, trace_of
from . import values_in
from .amounts import note_unread_amounts
from .causes import cause_in_opening, cause_in_value
from .columns import RUN_KEYS, exchange_keys
from .envelopes import CHILD_KEYS, is_patch, runs_in, typed, was_cut_short
from .foreign import ForeignFormat, platform_of
from .frames import rows_in
from .locations import Located, Locations
from .log_file import LogFile
from .log_ids import LogIds
from .log_notes import LogNotes
from .spool import Place, Spool
from .times import WrittenTimes
from .values import Parsed, is_too_deep, without_lone_surrogates

MAX_NOTED_LINES = 10
CUT_SHORT = "its inputs or outputs were cut short as they were saved; save them whole"

_TIME_FIELDS = ("start_time", "end_time")

type _Ids = tuple[str | None, str | None, str | None]
"""A run's own, its parent's and its trace's."""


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
        self._not_runs, self._not_logged = SkippedLines(), SkippedLines()
        self._times = WrittenTimes()
        self._amounts = LogNotes()
        self._undated: set[Place] = set()
        self.log = LogFile(path, spool, ids, self._times, self._spooled)
        self._first_cause: str | None = None
        try:
            for parsed in values_in(path):
                self._take_all(parsed)
        except BadInput:
            if cause := cause_in_opening(path):
                raise BadInput(f"{path} {cause}.") from None
            raise
        for row in self.log.gather():
            self._not_logged.add(row)
        self.records = self._runs

    def finish(self) -> None:
        """Makes a log's runs, which wait until it is known whether its conversations go on in other files."""
        if self.is_log:
            self.records = Locations(self.log.finish())
        self._settle_dates()

    @property
    def is_log(self) -> bool:
        return self.log.has_records and not self._runs

    @property
    def doubts(self) -> list[str]:
        """What was guessed or not read."""
        return [*(self.log.notes if self.is_log else ()), *self._amounts, *self._times.doubts()]

    @property
    def skipped(self) -> SkippedLines:
        return self._not_logged if self.is_log else self._not_runs

    @property
    def why_no_runs(self) -> str | None:
        """Words that follow the file's name. A log has notes of its own."""
        return cause_in_opening(self.path) or (None if self.is_log else self._first_cause)

    def _take_all(self, parsed: Parsed) -> None:
        value = opened(parsed.value)  # a record that was made JSON twice
        if value is not parsed.value and isinstance(value, dict) and not is_too_deep(value):
            parsed = parsed._replace(value=without_lone_surrogates(value), span=None)
        rows = [] if parsed.is_row or self._runs.ids else rows_in(parsed.value)
        for each in [Parsed(parsed.line, row, array=parsed.array) for row in rows] or [parsed]:
            self._take(each)

    def _take(self, parsed: Parsed) -> None:
        has_runs = bool(self._runs.ids)
        if not has_runs and not self.log.has_records and (platform := platform_of(parsed.value)):
            raise ForeignFormat(self.path, platform)
        records = _runs_in_row(parsed.value) if parsed.is_row else list(runs_in(parsed.value))
        # A log's record can have an id and an end too, as a run's patch has.
        may_be_logged = not has_runs and all(map(is_patch, records))
        if may_be_logged and self.log.take(parsed):
            self._not_runs.add(parsed)
        elif any(map(was_cut_short, records)):
            self._not_runs.add(parsed._replace(fault=CUT_SHORT))
        elif records:
            self._locate(records, parsed)
        else:
            self._not_runs.add(parsed)
            self._not_logged.add(parsed)
            self._first_cause = self._first_cause or cause_in_value(parsed.value)

    def _locate(self, records: list[Json], parsed: Parsed) -> None:
        """A run is read again from the file, unless that would parse much more than is wanted.

        So a root is spooled without its children, and so is each run of a value that holds several traces.
        """
        if len(records) == 1 and records[0] is parsed.value:
            self._add(parsed.value, _ids_of(parsed.value), parsed.span)
            return
        ids = list(map(_ids_of, records))
        held = {own for own, _, _ in ids if own}
        is_one_trace = all(parent in held for _, parent, _ in ids[1:])
        for nested, record in enumerate(records):
            self._add(record, ids[nested], parsed.span if nested and is_one_trace else None, nested)

    def _add(self, record: Json, ids: _Ids, span: Place | None, nested: int = 0) -> None:
        if span is None or self._note_times(record):  # a time can be rewritten only in the spool
            self._runs.add(*ids, None, self._put(record), 0)
        else:
            note_unread_amounts(record, self._amounts)
            self._runs.add(*ids, self.path, span, nested)

    def _note_times(self, record: Json) -> bool:
        """Whether either has to be read later."""
        start, end = self._times.note(record.get("start_time")), self._times.note(record.get("end_time"))
        return start or end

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
                    record[key] = self._times.iso(record[key]) or record[key]
            self.records.move(row, self._spool.put(record))

    def _spooled(self, record: Json) -> Located:
        return Located(*_ids_of(record), None, self._put(record))

    def _put(self, record: Json) -> Place:
        own = {key: value for key, value in record.items() if key not in CHILD_KEYS}
        place = self._spool.put(own)
        if self._note_times(own):
            self._undated.add(place)
        note_unread_amounts(own, self._amounts)
        return place


def _runs_in_row(row: Json) -> list[Json]:
    """Without an id, a row of inputs and outputs is a log's, and gets an id that outlasts sorting the table."""
    if RUN_KEYS.isdisjoint(row) or (not lineage(row)[0] and exchange_keys(row)):
        return []
    return list(runs_in(typed(row)))


def _ids_of(record: Json) -> _Ids:
    own, parent = lineage(record)
    return own, parent, trace_of(record, own)
