"""What a log says about an exchange, apart from its words: ids, times, errors and the like."""

from functools import lru_cache
from typing import Self

from ...common.patterns import deferred
from ...common.records import Json
from ..run import USAGE, canonical_id, with_uuid_in_lower_case
from .amounts import NO_AMOUNT
from .columns import MESSAGE_ID_KEYS, snake_case
from .envelopes import WRITTEN_NULLS, typed
from .ratings import names_a_rating, ratings_in
from .time_fields import TIME_KEYS, number_in, time_in

_ID_KEYS = ("run_id", "trace_id", "id", "uuid", "request_id")
_THREAD_KEYS = (
    *("thread_id", "conversation_id", "session_id", "chat_id", "conv_id", "dialogue_id", "dialog_id", "ticket_id"),
    *("thread", "conversation", "session"),
)
_OTHER_NAMES = {
    "conversation_id": deferred(r"(convo|chat_session)_id|(conversation|thread|session|chat)_(uuid|sid|key)"),
    "timestamp": deferred(r"(message_)?(sent(_at|_on|_date|_time)?|date_time|time_?stamp)(_utc)?"),
    "created_at": deferred(r"(message_)?created_(at|on|time|date)(_utc)?"),
    "time": deferred(r"message_time|time_(utc|sent)"),
    "date": deferred(r"message_date|date_(utc|sent|created)"),
    "turn": deferred(r"(turn|message|msg|sequence|seq)_(number|no|num|index|idx|order)|seq|sequence"),
    "total_tokens": deferred(r"tokens(_used|_total)?|token_count"),
    "prompt_tokens": deferred(r"input_tokens|tokens_in"),
    "completion_tokens": deferred(r"output_tokens|tokens_out"),
    "total_cost": deferred(r"(total_)?cost(_in)?(_usd)?"),
}
_RUN_FIELDS = ("end_time", "tags", "feedback_stats", "token_usage", *USAGE)
_TOKEN_PARTS = ("prompt_tokens", "completion_tokens")
_PLACING_KEYS = frozenset({*_ID_KEYS, *MESSAGE_ID_KEYS, *_THREAD_KEYS, *TIME_KEYS, "turn"})
_NO_ERROR = (*WRITTEN_NULLS, None, False, "false", "False", "FALSE", "0", "no", "No", "none", "-", "N/A")


class LogFields:
    def __init__(self, record: Json) -> None:
        """`langsmith-fetch` keeps a run's fields under `metadata`, and its metadata and costs under that."""
        fields = {snake_case(key): value for key, value in record.items()}
        for wrapper in ("metadata", "custom_metadata", "costs"):
            if isinstance(fields.get(wrapper), dict):
                inner = fields.pop(wrapper)
                fields = inner | fields
        filled = {key: value for key, value in fields.items() if value not in ("", None)}
        self._fields = typed({_usual_name(key): value for key, value in filled.items()} | filled)

    @classmethod
    def of_turn(cls, details: list[Json]) -> Self:
        """From the `details` of its messages. Amounts add up, and of anything else the last one counts."""
        fields = {key: value for each in details for key, value in each.items()}
        for key in USAGE:
            amounts = [each[key] for each in details if key in each and each[key] not in NO_AMOUNT]
            unread = [amount for amount in amounts if not isinstance(amount, int | float)]
            if amounts:
                fields[key] = unread[0] if unread else sum(amounts)
        return cls(fields)

    @staticmethod
    def names_a_thread(key: str) -> bool:
        return _usual_name(key) in _THREAD_KEYS

    @property
    def details(self) -> Json:
        """The plain values that do not say which record this is, or when and where it belongs."""
        plain = {key: value for key, value in self._fields.items() if isinstance(value, str | int | float)}
        return {key: value for key, value in plain.items() if _usual_name(key) not in _PLACING_KEYS}

    @property
    def number(self) -> float | None:
        """Its place in its conversation."""
        return number_in(self._fields.get("turn"))

    @property
    def id(self) -> str | None:
        written = self.first_id(_ID_KEYS)
        return written and canonical_id(written)

    @property
    def names_one_trace(self) -> bool:
        return bool(self.first_id(("trace_id", "run_id")))

    @property
    def thread(self) -> str | None:
        return self.first_id(_THREAD_KEYS)

    @property
    def time(self) -> str | None:
        return time_in(self._fields)

    def as_run(self, thread: str | None) -> Json:
        fields = self._fields
        run = {key: fields[key] for key in _RUN_FIELDS if key in fields}
        if "total_tokens" not in run and all(isinstance(run.get(key), int) for key in _TOKEN_PARTS):
            run["total_tokens"] = sum(run[key] for key in _TOKEN_PARTS)
        if ratings := ratings_in(fields):
            run.setdefault("feedback_stats", ratings)
        if fields.get("error") not in _NO_ERROR:
            run["error"] = fields["error"]
        if fields.get("status") == "error":
            run["status"] = "error"
        metadata = {key: value for key, value in fields.items() if key not in (*run, *_ID_KEYS)}
        if thread:
            metadata["thread_id"] = thread
        # In most logs, a name is a person's.
        name = fields.get("name") if self.names_one_trace else None
        return run | {"name": name or "log", "start_time": self.time, "extra": {"metadata": metadata}}

    def first_id(self, keys: tuple[str, ...]) -> str | None:
        for key in keys:
            value = self._fields.get(key)
            if isinstance(value, str | int) and str(value).strip() not in WRITTEN_NULLS:
                return with_uuid_in_lower_case(str(value).strip())
        return None


def is_read(key: str) -> bool:
    """Whether such a field becomes more than metadata."""
    name = _usual_name(key)
    return name in _PLACING_KEYS or name in (*_RUN_FIELDS, "error", "metadata") or names_a_rating(name)


@lru_cache(maxsize=1024)
def _usual_name(key: str) -> str:
    return next((usual for usual, others in _OTHER_NAMES.items() if others.fullmatch(key)), key)
