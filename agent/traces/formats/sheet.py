"""The rows of a log that is a table. Only all of them together show what a row is, and which cells were merged."""

from collections.abc import Iterator

from ...common.records import Json
from ..run import USAGE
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
_SURELY_ANSWERS = ("answer", "response", "reply")
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_UNUSED = "these columns are only kept as metadata, which a filter can use but no evaluator reads: {}."
_SECOND_TEXT = "these columns were not read, since a message has one text: {}."
_CONTINUED = "the request is blank in {}. Each answer was added to the one above it."
_NOTHING_SAID = "there is neither a request nor an answer in {}, which were left out."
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
        if role_of(row) == "assistant" and not any(map(row.get, _SURELY_ANSWERS)):
            self._has_a_reply = True
        self._rows.append((parsed.line, self._spool.put(row)))

    @property
    def holds_messages(self) -> bool:
        """Beside a speaker's column, one such as `reply_to` or `summary` holds no answer."""
        return has_message_columns(self._columns) and (self._has_a_reply or not answer_key(self._columns))

    def rows(self) -> Iterator[Parsed]:
        if self._rows and _sums_up(self._row(self._rows[-1][1])):
            self._rows.pop()
            self._notes.count("the last row was left out as a row of totals.", "row")
        rows = (Parsed(line, self._row(place), is_row=True) for line, place in self._rows)
        keys = exchange_keys(self._columns)
        return self._whole_exchanges(rows, *keys) if keys and not self.holds_messages else rows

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

    def _whole_exchanges(self, rows: Iterator[Parsed], request: str, answer: str) -> Iterator[Parsed]:
        """An answer with no request goes on from the row above: the request is a merged cell, or has its own row."""
        above = None
        for parsed, thread in zip(rows, self._threads(), strict=True):
            row = parsed.value
            if row[request] == row[answer] == "" and not any(map(row.get, ("error", *CONVERSATION_KEYS))):
                self._notes.count(_NOTHING_SAID, "row")
                continue
            if thread:
                row["thread_id"] = thread
            if above and _goes_on(above.value, row, request, answer):
                above = above._replace(value=_with_more_answer(above.value, row, answer))
                self._notes.count(_CONTINUED, "row")
                continue
            if above:
                yield above
            above = parsed
        if above:
            yield above

    def _threads(self) -> list[str | None]:
        if not any(map(LogFields.names_a_thread, self._columns)):
            return [None] * len(self._rows)
        written = [LogFields(self._row(place)).thread for _, place in self._rows]
        threads = list(filled_down(written))
        self._notes.count(FILLED_DOWN, "row", written.count(None) - threads.count(None))
        return threads


def _goes_on(above: Json, row: Json, request: str, answer: str) -> bool:
    if row[request] or not above[request] or not all(isinstance(each[answer], str) for each in (above, row)):
        return False
    if thread := row.get("thread_id"):
        return bool(row[answer]) and thread == above.get("thread_id")
    return [name for name, cell in row.items() if cell] == [answer]


def _with_more_answer(above: Json, row: Json, answer: str) -> Json:
    totals = LogFields.of_turn([LogFields(above).details, LogFields(row).details]).details
    joined = row | {name: cell for name, cell in above.items() if cell != ""}
    joined |= {key: totals[key] for key in USAGE if key in totals}
    return joined | {answer: "\n\n".join(filter(None, (above[answer], row[answer])))}


def _sums_up(row: Json) -> bool:
    """A label, and nothing else but figures."""
    cells = [str(cell).strip() for cell in row.values() if cell != ""]
    if not cells or cells[0].lower().removesuffix(":") not in _TOTALS:
        return False
    keys = exchange_keys(row)
    is_answered = keys and row[keys[0]] and row[keys[1]]
    return not is_answered and not role_of(row)
