"""Makes all that the practice workspace holds older, so that there is room for later days."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ..common.records import Json
from .store import Store, timestamp

_TIME_ENDINGS = ("_at", "_time", "backfill_from")
_USERS_OWN = ("inputs", "outputs", "metadata", "extra", "manifest", "inline", "value", "correction")


def make_older(store: Store, span: timedelta) -> None:
    with store.lock:
        # A record that is held in two places must move only once.
        records = {id(record): record for record in _records_in(list(vars(store).values()))}
        for record in records.values():
            for field, value in record.items():
                if isinstance(field, str) and field.endswith(_TIME_ENDINGS) and isinstance(value, str):
                    record[field] = timestamp(datetime.fromisoformat(value) - span)


def _records_in(held: object) -> Iterator[Json]:
    if isinstance(held, list):
        for item in held:
            yield from _records_in(item)
    elif isinstance(held, dict):
        yield held
        yield from _records_in([value for field, value in held.items() if field not in _USERS_OWN])
