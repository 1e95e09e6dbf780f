"""Gathers the messages of a log that has one a record into conversations, without holding them in memory."""

from collections import defaultdict
from collections.abc import Iterator

from ...common.records import Json
from .chats import DETAILS, MESSAGE_KEYS, content_of, in_known_form
from .columns import CONTENT_KEYS, MESSAGE_ID_KEYS, SPEAKER_KEYS, answer_key, exchange_keys
from .conversation_ids import Conversation, conversations_in
from .held_messages import HeldMessage, in_order
from .log_fields import LogFields, is_read
from .log_notes import LogNotes
from .speakers import (
    ASIDES_LEFT_OUT,
    is_aside,
    note_if_staff,
    role_of,
    role_of_strangers,
    speaker_named_in,
    with_a_role,
)
from .spool import Spool
from .times import WrittenTimes, runs_backwards
from .values import Parsed

_OF_THE_MESSAGE = frozenset({*MESSAGE_KEYS, *CONTENT_KEYS, *SPEAKER_KEYS})
_LONGEST_ID = 100
_REPEATS = "messages that repeat another's id and words were read once: {}."
_SAME_SPEAKER = "the speaker is blank in {}. As with merged cells, each took the speaker above it."


def is_message(record: object) -> bool:
    """Of JSON, in which a record with a speaker can still hold a whole exchange."""
    if not isinstance(record, dict):
        return False
    role = role_of(record)
    if role and role != "user":
        return True
    is_spoken = role or (speaker_named_in(record) and isinstance(content_of(record), str) and content_of(record))
    return bool(is_spoken) and not (answer_key(record) and exchange_keys(record))


class LooseMessages:
    def __init__(self, spool: Spool, times: WrittenTimes, notes: LogNotes) -> None:
        self._spool, self._times, self._notes = spool, times, notes
        self._arrays: dict[int, list[HeldMessage]] = defaultdict(list)
        self._seen: set[tuple[str | None, int]] = set()
        self._is_table = self._is_newest_first = False

    def add(self, parsed: Parsed) -> None:
        record, held = with_a_role(parsed.value), self._arrays[parsed.array]
        self._is_table = parsed.is_row
        if is_aside(record):
            self._notes.count(ASIDES_LEFT_OUT, "message")
            return
        role, speaker = role_of(record), speaker_named_in(record, is_row=parsed.is_row)
        note_if_staff(speaker, self._notes)
        if not role and not speaker and held and content_of(record):
            role, speaker = held[-1].role, held[-1].stranger
            self._notes.count(_SAME_SPEAKER, "row")
        if not role and not speaker:
            self._notes.count("nobody speaks in {}, which were left out.", "row")
            return
        fields = LogFields(record)
        thread, time, message_id = fields.thread, fields.time, fields.first_id(MESSAGE_ID_KEYS)
        identity = hash((role or speaker, str(content_of(record)), time, message_id))
        if message_id:  # a join in SQL repeats rows
            if (thread, identity) in self._seen:
                self._notes.count(_REPEATS, "row")
                return
            self._seen.add((thread, identity))
        self._times.note(time)
        details = {key: value for key, value in fields.details.items() if key not in _OF_THE_MESSAGE}
        if not role_of(record):
            record = record | {"role": role or "user"}  # a stranger's is settled with its conversation
        place = self._spool.put(in_known_form(record, is_row=parsed.is_row) | {DETAILS: details})
        stranger, ids = "" if role else speaker, _ids_in(fields, details)
        if address := fields.first_id(("from" if role == "user" else "to",)):  # of text messages and e-mail
            ids["from/to"] = address
        own_id = message_id or ids.get("id", "")
        serial = int(own_id) if own_id.isdecimal() and len(own_id) <= _LONGEST_ID else None
        held.append(HeldMessage(place, role, stranger, thread, time, fields.number, serial, ids, identity))

    def conversations(self) -> list[Conversation]:
        """Once the whole file is read."""
        named: dict[str, list[HeldMessage]] = defaultdict(list)
        found: list[Conversation] = []
        times: list[str] = []
        while self._arrays:
            as_written = self._arrays.pop(next(iter(self._arrays)))
            held = [each._replace(time=each.time and self._times.iso(each.time)) for each in as_written]
            times += [each.time for each in held if each.time]
            for thread, messages in conversations_in(held, self._notes, is_table=self._is_table) if held else ():
                if not thread:
                    found.append((None, messages))
                    continue
                if thread not in named:
                    found.append((thread, named[thread]))
                named[thread] += messages
        self._is_newest_first = runs_backwards(times)
        return [(thread, self.ordered(messages)) for thread, held in found if (messages := self._with_roles(held))]

    def ordered(self, held: list[HeldMessage]) -> list[HeldMessage]:
        return in_order(held, self._notes, is_newest_first=self._is_newest_first)

    def messages(self, held: list[HeldMessage]) -> Iterator[Json]:
        for each in held:
            message: Json = self._spool.get(each.place)
            message.pop("timestamp", None)
            if each.time:
                message["timestamp"] = each.time
            if each.stranger:
                message["role"] = each.role
            yield message

    def _with_roles(self, held: list[HeldMessage]) -> list[HeldMessage]:
        """None of them, if a speaker cannot be placed: the rest would pair the wrong requests and answers."""
        strangers = [each.stranger for each in held if each.stranger]
        if not strangers:
            return held
        role = role_of_strangers(strangers, {each.role for each in held}, self._notes)
        return [each._replace(role=each.role or role) for each in held] if role else []


def _ids_in(fields: LogFields, details: Json) -> dict[str, str]:
    """The values that could tell one conversation from another."""
    keys = [key for key in details if not is_read(key)]
    values = {key: fields.first_id((key,)) for key in ("trace_id", "run_id", "id", *keys)}
    return {key: value for key, value in values.items() if value and len(value) <= _LONGEST_ID}
