"""Works out whose conversation a record is in, where a log does not say so plainly."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise

from .held_messages import HeldMessage
from .log_notes import LogNotes

type Conversation = tuple[str | None, list[HeldMessage]]
"""Its id, if it has one, and its messages."""

FILLED_DOWN = "the conversation's id is blank in {}. As with merged cells, each took the id above it."

_STRAYS = "the conversation's id is blank in {}. Each stretch of them was read as a conversation of its own."
_GUESSED = "conversations were told apart by {}. If another field names them, call that one conversation_id."
_RESTARTS = "nothing names the conversations, so a new one was begun wherever the turn numbers start again ({})."
_ALL_ONE = "nothing names the conversations, so all {} were read as one. To part them, add a conversation_id column."
_PER_CUSTOMER = "different customers share the number of {}. Each customer's messages were read as their own."
_CUSTOMER_KEYS = ("customer_id", "user_id", "visitor_id", "contact_id", "customer", "user", "customer_email", "email")
_ID_WORDS = ("id", "no", "number", "ref", "reference", "ticket", "case", "claim", "order", "from/to")
_TIME_OR_FRACTION = re.compile(r"\d:\d\d|^-?\d+[.,]\d+$|^\d{1,4}[./-]\d\d?[./-]\d{1,4}$")
_ID_MARK = re.compile(r"[\d@]")
_COUNTED_ID = re.compile(r"\D{0,15}(?P<number>\d{1,6})")
_MOSTLY = 0.75


def filled_down(ids: Sequence[str | None]) -> Sequence[str | None]:
    """Merged cells are saved with their value in the top row alone. Where ids are written out, a blank is a blank."""
    uses = Counter(ids)
    pairs = [(one, following) for one, following in pairwise(ids) if one]
    over_a_blank = sum(not following for _, following in pairs)
    written_out = sum(uses[one] > 1 for one, following in pairs if following)
    if over_a_blank <= written_out:
        return ids
    filled = list(ids)
    for row in range(1, len(filled)):
        filled[row] = filled[row] or filled[row - 1]
    return filled


def counts_from_one(ids: Collection[str]) -> bool:
    """Such ids, as 1, 2, 3 or chat-1, chat-2, mean something only beside one another."""
    numbers = {int(found["number"]) for each in ids if (found := _COUNTED_ID.fullmatch(each))}
    return bool(numbers) and min(numbers) <= 1 and len(numbers) >= _MOSTLY * max(numbers)


def conversations_in(held: list[HeldMessage], notes: LogNotes, *, is_table: bool) -> list[Conversation]:
    """Of the messages of one table or array."""
    written = [each.thread for each in held]
    if not any(written) and (key := _naming_key(held)):
        notes.name(_GUESSED, key)
        written = [each.details.get(key) for each in held]
    if not any(written):
        parts = _parted_where_numbers_restart(held)
        notes.count(_RESTARTS, "time", len(parts) - 1)
        if is_table and len(parts) == 1:
            notes.count(_ALL_ONE, "message", len(held))
        return [(None, part) for part in parts]
    named, strays = _grouped(held, written, notes)
    if counts_from_one(named):
        return [*(part for thread, each in named.items() for part in _by_customer(thread, each, notes)), *strays]
    return [*named.items(), *strays]


def _grouped(
    held: list[HeldMessage], written: list[str | None], notes: LogNotes
) -> tuple[dict[str, list[HeldMessage]], list[Conversation]]:
    """Those with an id, and those without."""
    ids = filled_down(written)
    notes.count(FILLED_DOWN, "row", written.count(None) - ids.count(None))
    stretches = [(thread, [held[n] for n in rows]) for thread, rows in groupby(range(len(held)), ids.__getitem__)]
    named: dict[str, list[HeldMessage]] = defaultdict(list)
    strays: list[Conversation] = []
    above = None
    for thread, messages in stretches:
        if thread:
            named[thread] += messages
        elif above and not {"user", "assistant"} <= {each.role for each in messages}:  # no conversation by itself
            named[above] += messages
            notes.count(FILLED_DOWN, "row", len(messages))
        else:
            strays.append((None, messages))
            notes.count(_STRAYS, "row", len(messages))
        above = thread
    return named, strays


def _naming_key(held: list[HeldMessage]) -> str | None:
    """Of the likely fields, the one that parts the messages most finely, so that two customers are not mixed."""
    ranks = {}
    for key in dict.fromkeys(key for each in held for key in each.details):
        written = [each.details.get(key) for each in held]
        values = filled_down(written)
        is_named_as_one = key.rpartition("_")[2] in _ID_WORDS or key in _CUSTOMER_KEYS
        if (is_named_as_one or (written[0] and _look_like_ids(values))) and _is_shared(values, held):
            # A field that only one speaker fills, such as a sentiment, can pass for merged cells.
            ranks[key] = (len(set(values)) > 1, is_named_as_one or all(written), len(set(values)))
    return max(ranks, key=ranks.__getitem__, default=None)


def _look_like_ids(values: Sequence[str | None]) -> bool:
    """Words such as "billing" come back all through a file. A customer's name stays in one place."""
    distinct = set(filter(None, values))
    if len(distinct) < 2 or any(map(_TIME_OR_FRACTION.search, distinct)):
        return False
    stretches = sum(bool(value) for value, _ in groupby(values))
    return stretches == len(distinct) or all(map(_ID_MARK.search, distinct))


def _is_shared(values: Sequence[str | None], held: list[HeldMessage]) -> bool:
    """An id that both sides share names their conversation. One that they do not is a message's, or a speaker's.

    One side is enough to show it: many chats hold only a greeting, or only a request.
    """
    speakers = defaultdict(set)
    for value, each in zip(values, held, strict=True):
        if value and each.role not in ("system", "tool"):
            speakers[value].add(each.role or each.stranger)
    rows = Counter(each.role for each in held)
    shared = Counter(each.role for value, each in zip(values, held, strict=True) if len(speakers[value or ""]) > 1)
    return any(2 * shared[role] >= rows[role] > 0 for role in ("user", "assistant", None))


def _parted_where_numbers_restart(held: list[HeldMessage]) -> list[list[HeldMessage]]:
    parts = [held[:1]]
    for above, each in pairwise(held):
        if each.number == held[0].number != above.number and each.role == held[0].role:
            parts.append([])
        parts[-1].append(each)
    return parts


def _by_customer(thread: str, held: list[HeldMessage], notes: LogNotes) -> Iterator[Conversation]:
    """Some logs count each customer's chats from 1."""
    for key in _CUSTOMER_KEYS:
        customers = [each.details[key] for each in held if each.role == "user" and key in each.details]
        if len(distinct := set(customers)) > 1:
            break
    else:
        yield thread, held
        return
    notes.count(_PER_CUSTOMER, "conversation")
    parts, customer = defaultdict(list), customers[0]
    for each in held:
        if each.details.get(key) in distinct:
            customer = each.details[key]
        parts[f"{customer}/{thread}"].append(each)
    yield from parts.items()
