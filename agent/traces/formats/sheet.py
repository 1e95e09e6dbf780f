"""The rows of a log that is a table. Only all of them together show what a row is, and which cells were merged."""

from collections.abc import Iterator

from ...common.records import Json
from .chats import MESSAGE_KEYS
from .columns import (
    CONTENT_KEYS,
    CONVERSATION_KEYS,
    MESSAGE_ID_KEYS,
    SPEAKER_KEYS,
    answer_key,
    exchange_keys,
    has_message_columns,
)
from .conversation_ids import FILLED_DOWN, filled_down
from .exchanges import side_of
from .log_fields import LogFields, is_read
from .log_notes import LogNotes
from .speakers import VISIBILITY_KEYS, role_of
from .spool import Place, Spool
from .values import Parsed

_SQL_NULLS = ("NULL", "\\N")
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_UNUSED = "these columns are only kept as metadata, which a filter can use but no evaluator reads: {}."
_SECOND_TEXT = "these columns were not read, since a message has one text: {}."
_DOLLARS = "the column {} was read as the model's cost in US dollars."


class Sheet:
    def __init__(self, spool: Spool, notes: LogNotes) -> None:
        self._spool, self._notes = spool, notes
        self._rows: list[tuple[int, Place]] = []
        self._columns: dict[str, bool] = {}
        """Whether each has anything in it."""
        self._has_a_reply = False

    def add(self, parsed: Parsed) -> None:
        row = {name: "" if cell in _SQL_NULLS else cell for name, cell in parsed.value.items()}
        for name, cell in row.items():
            self._columns[name] = self._columns.get(name) or cell != ""
        self._has_a_reply = self._has_a_reply or role_of(row) == "assistant"
        self._rows.append((parsed.line, self._spool.put(row)))

    @property
    def holds_messages(self) -> bool:
        """Beside a speaker's column, one such as `reply_to` or `summary` holds no answer."""
        return has_message_columns(self._columns) and (self._has_a_reply or not answer_key(self._columns))

    def rows(self) -> Iterator[Parsed]:
        if self._rows and _sums_up(self._row(self._rows[-1][1])):
            self._rows.pop()
            self._notes.count("the last row was left out as a row of totals.", "row")
        threads = [] if self.holds_messages else self._threads_of_merged_cells()
        for position, (line, place) in enumerate(self._rows):
            row = self._row(place)
            if threads and threads[position]:
                row["thread_id"] = threads[position]
            yield Parsed(line, row, is_row=True)

    def note_unused_columns(self) -> None:
        columns = [name for name, is_filled in self._columns.items() if is_filled]
        if self.holds_messages:
            for name in [key for key in CONTENT_KEYS if key in columns][1:]:
                self._notes.name(_SECOND_TEXT, name)
            used = {*CONTENT_KEYS, *SPEAKER_KEYS, *MESSAGE_KEYS, *MESSAGE_ID_KEYS, *VISIBILITY_KEYS}
        else:
            used = {*(exchange_keys(self._columns) or ()), *CONVERSATION_KEYS, *filter(side_of, columns)}
        for name in columns:
            if name not in used and not is_read(name) and not self._notes.has_named(name):
                self._notes.name(_UNUSED, name)
        if "cost" in columns:
            self._notes.name(_DOLLARS, "cost")

    def _row(self, place: Place) -> Json:
        """A row that was cut short has its last cells blank."""
        row: Json = self._spool.get(place)
        return dict.fromkeys(self._columns, "") | row

    def _threads_of_merged_cells(self) -> list[str | None]:
        """Of a table of exchanges. A row that holds a whole conversation goes on from no other."""
        if not exchange_keys(self._columns) or not any(map(LogFields.names_a_thread, self._columns)):
            return []
        written = [LogFields(self._row(place)).thread for _, place in self._rows]
        threads = list(filled_down(written))
        self._notes.count(FILLED_DOWN, "row", written.count(None) - threads.count(None))
        return threads


def _sums_up(row: Json) -> bool:
    """A label, and nothing else but figures."""
    cells = [str(cell).strip() for cell in row.values() if cell != ""]
    if not cells or cells[0].lower().removesuffix(":") not in _TOTALS:
        return False
    keys = exchange_keys(row)
    is_answered = keys and row[keys[0]] and row[keys[1]]
    return not is_answered and not role_of(row)
