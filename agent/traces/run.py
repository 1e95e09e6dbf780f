"""Brings runs from any exporter or API version to the one shape that `records.Run` describes."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator

from ..common.records import Json
from .masking.ids import safe_id
from .reading.portable import as_text, at, opened, parsed
from .records import Run

UUID_TEXT = re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}")
THREAD_KEYS = ("thread_id", "session_id")
USAGE = ("total_tokens", "prompt_tokens", "completion_tokens", "total_cost", "prompt_cost", "completion_cost")
STATISTICS = (*USAGE, "feedback_stats")
"""What a rule passes to its evaluator only if it asks for extended statistics."""
UNANSWERED = "unanswered_messages"
"""In the `extra` of a log's run: what the user said after it, and got no reply to."""
_UNFINISHED = ("pending", "running", "in_progress", "queued")
_LATEST_SECOND = 10**11
"""No trace is from after the year 5000."""


def normalise(raw: Json) -> Run:
    run_id, parent_id = lineage(raw)
    error = raw.get("error")
    if not error and str(raw.get("status")).lower() == "error":
        error = "The run failed, with no message."
    run: Run = {
        "id": run_id or "",
        "name": str(raw.get("name") or "unnamed"),
        "run_type": str(raw.get("run_type") or "chain").lower(),
        "inputs": _payload(raw.get("inputs"), "input") or {},
        "outputs": _payload(raw.get("outputs"), "output"),
        "error": as_text(error) if error else None,
    }
    extra = _decoded(raw.get("extra"), dict)
    if metadata := _decoded(raw.get("metadata") or raw.get("custom_metadata"), dict):
        extra = {"metadata": metadata} | (extra or {})
    known = {
        "trace_id": trace_of(raw, run_id),
        "parent_run_id": parent_id,
        "start_time": _iso(raw.get("start_time")),
        "end_time": _iso(raw.get("end_time")),
        "tags": _decoded(raw.get("tags"), list),
        "extra": extra,
        **{field: _usage(raw, field) for field in USAGE},
        "feedback_stats": _decoded(raw.get("feedback_stats"), dict),
        "reference_outputs": _decoded(raw.get("reference_outputs"), dict),
        "reference_example_id": raw.get("reference_example_id"),
        "pending": _is_unfinished(raw) or None,
    }
    return run | {key: value for key, value in known.items() if value is not None}


def lineage(raw: Json) -> tuple[str | None, str | None]:
    """A run's id and its parent's. Some logs give them only in `dotted_order`, as `<time>Z<id>` joined by dots."""
    own, parent = raw.get("id") or raw.get("run_id"), raw.get("parent_run_id")
    if not own and 0 in (raw.get("id"), raw.get("run_id")):  # a table's first row
        own = "0"
    if not parent and (ancestors := raw.get("parent_run_ids")):
        parent = at(parsed(ancestors), -1)
    order = raw.get("dotted_order")
    if isinstance(order, str):
        above, _, last = order.rpartition(".")
        own = own or _id_in(last)
        parent = parent or _id_in(above.rpartition(".")[2])
    if parent == own:
        parent = None
    return canonical_id(own) if own else None, _shared_id(str(parent)) if parent else None


def trace_of(raw: Json, run_id: str | None) -> str | None:
    trace = raw.get("trace_id")
    if not trace:
        return None
    return run_id if trace == run_id else _shared_id(str(trace))


def canonical_id(written: object) -> str:
    """What a run goes by, wherever its id is read. Ids are shown unmasked, so a private one gets a stand-in."""
    text = str(written)
    return text.lower() if UUID_TEXT.fullmatch(text) else safe_id(text)


type RunId = Annotated[str, AfterValidator(canonical_id)]
"""For a stored record, which may hold a private id from before it had a stand-in."""


def with_uuid_in_lower_case(text: str) -> str:
    """A UUID is the same in either letter case. Any other id is kept as it is."""
    return text.lower() if UUID_TEXT.fullmatch(text) else text


@lru_cache(maxsize=4096)
def _shared_id(written: str) -> str:
    """An id that many runs name is worked out once, and held once."""
    return canonical_id(written)


def with_children(roots: Iterable[Run], descendants: Iterable[Run]) -> list[Run]:
    by_trace: dict[str | None, list[Run]] = defaultdict(list)
    for run in descendants:
        if run.get("parent_run_id"):
            by_trace[run.get("trace_id")].append(run)
    return [root | {"children": in_start_order(by_trace[root.get("trace_id", root["id"])])} for root in roots]


def in_start_order(runs: Iterable[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: moment(run.get("start_time") or "1970-01-01"))


def hosted_view(run: Run, *, statistics: bool = True) -> Json:
    """What LangSmith passes to a code evaluator."""
    view = {key: run.get(key) for key in ("id", "name", "run_type", "inputs", "outputs", "error")}
    if statistics:
        view |= {field: run.get(field) for field in USAGE} | {"feedback_stats": run.get("feedback_stats") or {}}
    return view | {"tags": run.get("tags") or [], "attachments": {}, "feedback": run.get("feedback") or []}


def statistics_of(run: Run) -> Json:
    """Those that are known."""
    return {field: run[field] for field in STATISTICS if field in run}


def thread_of(run: Run) -> str | None:
    thread = thread_id_in(run)
    return None if thread is None else str(thread)


def thread_id_in(run: Run) -> object:
    """As the application wrote it, which may be a number."""
    written = (at(run, "extra", "metadata", key) for key in THREAD_KEYS)
    return next((value for value in written if value not in (None, "")), None)


def moment(time: str) -> datetime:
    """LangSmith's times are UTC, whether or not they say so."""
    when = datetime.fromisoformat(time)
    return when if when.tzinfo else when.replace(tzinfo=UTC)


def seconds_taken(run: Run) -> float | None:
    start, end = run.get("start_time"), run.get("end_time")
    return (moment(end) - moment(start)).total_seconds() if start and end else None


def _is_unfinished(raw: Json) -> bool:
    """An end outweighs a status, which may be left over from the record that began the run."""
    if raw.get("end_time") or raw.get("error"):
        return False
    if status := raw.get("status"):
        return str(status).lower() in _UNFINISHED
    outputs = parsed(raw.get("outputs"))
    is_from_a_tracer = "end_time" in raw or "dotted_order" in raw  # which begins a run with empty outputs
    has_no_outputs = outputs in (None, "") or (outputs == {} and is_from_a_tracer)
    return bool(raw.get("start_time")) and has_no_outputs


def _usage(raw: Json, field: str) -> float | None:
    """The v1 API and tables write costs as text."""
    value = raw.get(field)
    if not value and ("token_usage" in raw or "costs" in raw):
        value = at(raw, "token_usage", field) or at(raw, "costs", field) or value
    if value is None:
        return None
    if isinstance(value, str | Decimal):
        with suppress(ValueError):
            value = float(value)
    return value if isinstance(value, int | float) and abs(value) < math.inf else None


def _id_in(segment: str) -> str:
    return segment.partition("Z")[2]


def _payload(value: Any, key: str) -> Json | None:
    value = opened(value)
    return value if value is None or isinstance(value, dict) else {key: value}


def _decoded(value: Any, kind: type) -> Any:
    """Tables hold nested fields as JSON text."""
    value = parsed(value)
    return value if isinstance(value, kind) else None


def _iso(time: Any) -> str | None:
    if isinstance(time, int | float):
        # The JavaScript SDK counts milliseconds.
        seconds = time / 1000 if _LATEST_SECOND < time < 1000 * _LATEST_SECOND else time
        return datetime.fromtimestamp(seconds, UTC).isoformat() if 0 <= seconds <= _LATEST_SECOND else None
    if isinstance(time, str):
        with suppress(ValueError):
            datetime.fromisoformat(time)
            return time
    return time.isoformat() if isinstance(time, datetime) else None
