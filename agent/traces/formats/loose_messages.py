"""Gathers the messages of a log that has one a record into conversations, without holding them in memory."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...common.records import Json
from ..run import moment
from .chats import in_known_form, role_of
from .columns import exchange_keys
from .log_fields import LogFields
from .spool import Place, Spool
from .values import Parsed

_MAY_NAME_A_CONVERSATION = ("trace_id", "run_id", "id", "ticket_id", "user_id", "customer_id")


class _Held(NamedTuple):
    place: Place
    time: str | None
    is_users: bool
    other_ids: tuple[str | None, ...]


class LooseMessages:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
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
        if time:
            message = message | {"timestamp": time}
        other_ids = () if thread else tuple(fields.first_id((key,)) for key in _MAY_NAME_A_CONVERSATION)
        self._held[thread or parsed.array].append(_Held(self._spool.put(message), time, role == "user", other_ids))
        return True

    def conversations(self) -> Iterator[tuple[str | None, Iterator[Json]]]:
        """Each one's id, if it has one, and its messages in order."""
        for key, all_held in self._held.items():
            groups = {key: all_held} if isinstance(key, str) else _by_shared_id(all_held)
            for thread, held in groups.items():
                if all(each.time for each in held):
                    held.sort(key=lambda each: moment(each.time or ""))
                yield thread or None, (self._spool.get(each.place) for each in held)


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
