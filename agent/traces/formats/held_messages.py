"""What is remembered of a log's message while its words wait in the spool, and the order that messages go in."""

from itertools import groupby, pairwise
from typing import NamedTuple

from ..run import moment
from .log_notes import LogNotes
from .spool import Place
from .times import TIME_FILLED, runs_backwards, without_gaps

NUMBERS_REPEAT = "the turn numbers repeat within {}, so they were not used to order those."
_BY_SERIAL = "the messages of {} were put in the order of their ids, for want of times or turn numbers."


class HeldMessage(NamedTuple):
    place: Place
    role: str | None
    stranger: str
    """The speaker's name, if it is no known role."""
    thread: str | None
    time: str | None
    number: float | None
    serial: int | None
    """Its own id, if that is a number, as a database gives."""
    details: dict[str, str]
    """The short fields that may name its conversation."""
    identity: int
    """A hash of its speaker, words, time and id."""


def in_order(held: list[HeldMessage], notes: LogNotes, *, is_newest_first: bool) -> list[HeldMessage]:
    """By time, then by turn number, then by id."""
    is_numbered = all(each.number is not None for each in held)
    if is_numbered:
        stretches = [key for key, _ in groupby((each.number, each.role) for each in held)]
        is_numbered = len(stretches) == len(set(stretches))
        notes.count(NUMBERS_REPEAT, "conversation", not is_numbered)
    if is_numbered and any(each.number != held[0].number for each in held):
        held = _all_timed(_by_number(held), notes)
        return _by_time(held) if held[0].time else held
    held = _all_timed(held, notes)
    times = {each.time for each in held}
    if len(times) == 1 and len({each.serial for each in held} - {None}) == len(held):
        by_serial = min(sorted(held, key=lambda each: each.serial or 0), held, key=_turns_missed)
        notes.count(_BY_SERIAL, "conversation", by_serial != held)
        return by_serial
    if None in times:
        return held
    # A spreadsheet drops seconds, so times are often equal. Those go whichever way has the speakers take turns.
    forwards, backwards = _by_time(held), _by_time(held[::-1])
    if forwards[0].time == forwards[-1].time:
        may_be_reversed = is_newest_first
    else:
        may_be_reversed = runs_backwards([each.time or "" for each in held])
    return min(forwards, backwards, key=_turns_missed) if may_be_reversed else forwards


def _all_timed(held: list[HeldMessage], notes: LogNotes) -> list[HeldMessage]:
    """Or none of them."""
    missing = sum(not each.time for each in held)
    if missing in (0, len(held)):
        return held
    notes.count(TIME_FILLED, "row", missing)
    times = without_gaps([each.time for each in held])
    return [each._replace(time=time) for each, time in zip(held, times, strict=True)]


def _by_number(held: list[HeldMessage]) -> list[HeldMessage]:
    """A request and its answer may share a number."""
    forwards, backwards = (sorted(way, key=lambda each: each.number or 0) for way in (held, held[::-1]))
    asked_first = sorted(forwards, key=lambda each: (each.number, each.role != "user"))
    return min(backwards if backwards == held[::-1] else forwards, asked_first, key=_turns_missed)


def _by_time(held: list[HeldMessage]) -> list[HeldMessage]:
    return sorted(held, key=lambda each: moment(each.time or ""))


def _turns_missed(held: list[HeldMessage]) -> int:
    speakers = [False, *(each.role == "user" for each in held), True]
    return sum(one == following for one, following in pairwise(speakers))
