"""Gathers the messages of a log that has one a record into conversations, without holding them in memory."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...common.records import Json
from ..run import moment
from .chats import in_known_form, role_of
from .columns import exchange_keys
from .log_fields import LogFields
from .spool import Place, Spool
from .times import WrittenTimes, runs_backwards
from .values import Parsed

_MAY_NAME_A_CONVERSATION = ("trace_id", "run_id", "id", "ticket_id", "user_id", "customer_id")


class _Held(NamedTuple):
    place: Place
    time: str | None
    is_users: bool
    other_ids: tuple[str | None, ...]


class LooseMessages:
    def __init__(self, spool: Spool, times: WrittenTimes) -> None:
        self._spool, self._times = spool, times
        self._held: dict[str | int, list[_Held]] = defaultdict(list)
        """By their conversation's id, or else by the number of their array."""

    def take(self, parsed: Parsed) -> bool:
        """Whether it is a single message."""
        role = role_of(parsed.value)
        if not role or (role == "user" and exchange_keys(parsed.value)):
            return False
        fields = LogFields(parsed.value)
        message = in_known_form(parsed.value, is_row=parsed.is_row)
        thread, time = fields.thread, fields.time
        self._times.note(time)
        other_ids = () if thread else tuple(fields.first_id((key,)) for key in _MAY_NAME_A_CONVERSATION)
        self._held[thread or parsed.array].append(_Held(self._spool.put(message), time, role == "user", other_ids))
        return True

    def conversations(self) -> Iterator[tuple[str | None, Iterator[Json]]]:
        """Each one's id, if it has one, and its messages in order."""
        times = (self._times.iso(each.time) for held in self._held.values() for each in held if each.time)
        is_newest_first = runs_backwards(list(filter(None, times)))
        for key, as_written in self._held.items():
            all_held = [each._replace(time=each.time and self._times.iso(each.time)) for each in as_written]
            groups = {key: all_held} if isinstance(key, str) else _by_shared_id(all_held)
            for thread, held in groups.items():
                yield thread or None, map(self._message, _in_order(held, is_newest_first))

    def _message(self, held: _Held) -> Json:
        message: Json = self._spool.get(held.place)
        if held.time:
            return message | {"timestamp": held.time}
        return {key: value for key, value in message.items() if key != "timestamp"}


def _in_order(held: list[_Held], is_newest_first: bool) -> list[_Held]:
    """A spreadsheet drops seconds, so times are often equal. Those go whichever way has the speakers take turns."""
    if not all(each.time for each in held):
        return held
    forwards, backwards = (sorted(way, key=lambda each: moment(each.time or "")) for way in (held, held[::-1]))
    if forwards[0].time == forwards[-1].time:
        may_be_reversed = is_newest_first
    else:
        may_be_reversed = runs_backwards([each.time or "" for each in held])
    if not may_be_reversed:
        return forwards
    return min(forwards, backwards, key=_turns_missed)


def _turns_missed(held: list[_Held]) -> int:
    speakers = [False, *(each.is_users for each in held), True]
    return sum(one == following for one, following in pairwise(speakers))


def _by_shared_id(held: list[_Held]) -> dict[str, list[_Held]]:
    """An id that both speakers share names their conversation. One that they do not is a message's, or a speaker's."""
    for position in range(len(_MAY_NAME_A_CONVERSATION)):
        groups: dict[str, list[_Held]] = defaultdict(list)
        for each in held:
            groups[each.other_ids[position] or ""].append(each)
        shared = sum({each.is_users for each in group} == {True, False} for group in groups.values())
        if "" not in groups and 2 * shared >= len(groups):
            return groups
    return {"": held}
