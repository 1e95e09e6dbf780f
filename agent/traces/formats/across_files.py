"""Settles whether a conversation's id means the same conversation in each of a folder's logs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from ..run import moment
from .conversation_ids import counts_from_one
from .log_file import Extent, LogFile
from .log_ids import LogIds

_LONGEST_PAUSE = timedelta(minutes=10)
_JOINED = "the id of {} is also in another file, and was read as the same conversation."
_PARTED = (
    "the id of {} is also in another file. Each file counts its chats from 1, so they were read as different ones. "
    "To join them, put them in one file."
)


def settle_shared_ids(logs: Sequence[LogFile], ids: LogIds) -> None:
    """An id means one conversation, unless each file counts from 1 and nothing shows that one part follows another."""
    parts: dict[str, list[tuple[LogFile, Extent]]] = defaultdict(list)
    counting = set()
    for log in sorted(logs, key=lambda log: _in_counting_order(log.path)):
        extents = log.extents()
        for thread, extent in extents.items():
            parts[thread].append((log, extent))
        if counts_from_one(extents):
            counting.add(log)
    for thread, found in parts.items():
        if all(extent.first_time for _, extent in found):
            found.sort(key=lambda part: moment(part[1].first_time or ""))
        (home, before), *others = found
        name = thread
        for log, extent in others:
            if log in counting and home in counting and not _goes_on(before, extent):
                home, name = log, ids.unique(f"{log.path.stem}/{thread}")
                log.notes.count(_PARTED, "conversation")
            else:
                log.hand_over(thread, home)
                log.notes.count(_JOINED, "conversation")
            log.rename(thread, name)
            before = extent


def _goes_on(before: Extent, after: Extent) -> bool:
    if before.last_number is not None and after.first_number is not None:
        return after.first_number >= before.last_number and after.first_number != before.first_number
    if before.last_time and after.first_time:
        pause = moment(after.first_time) - moment(before.last_time)
        if timedelta(0) < pause <= _LONGEST_PAUSE:
            return True
    return before.ends_on_a_request and after.opens_on_a_reply and not before.opens_on_a_reply


def _in_counting_order(path: Path) -> str:
    """Puts part2 before part10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path))
