"""Puts invocations into the form that each engine reads fastest, and gathers them into chunks."""

import json
import marshal
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple

import orjson

from ...evaluators.spec import Language
from ...traces.records import Run
from ...traces.run import hosted_view
from .calls import Invocation

MAX_RUN_BYTES = 32 * 2**20
MAX_DEPTH = 500
CHUNK_BYTES = 8 * 2**20
FIRST_CHUNK_RUNS, MOST_CHUNK_RUNS = 500, 5000
MARSHAL_VERSION = 2
"""Every Python reads it. Later ones would keep two fields that share a value as one object, which JSON does not."""


class Encoded(NamedTuple):
    run_id: str
    data: bytes | None
    """None for a run beyond the limits."""


def as_json_values(value: Any) -> Any:
    """As it would arrive over HTTP: with lists for tuples, and text for keys and for whatever else JSON lacks."""
    return json.loads(_as_json(value))


def _as_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=str, option=orjson.OPT_PASSTHROUGH_DATETIME)
    except orjson.JSONEncodeError:  # keys that are not text, enormous integers, half characters and deep nesting
        return json.dumps(value, separators=(",", ":"), default=str).encode()


def _marshalled(value: Any) -> bytes:
    """WebAssembly reads this several times as fast as JSON. It only ever goes into the sandbox."""
    try:
        return marshal.dumps(value, MARSHAL_VERSION)
    except ValueError:  # a date, for one
        return marshal.dumps(as_json_values(value), MARSHAL_VERSION)


class _Format(NamedTuple):
    write: Callable[[Any], bytes]
    read: Callable[[bytes], Any]


_FORMATS = {"python": _Format(_marshalled, marshal.loads), "javascript": _Format(_as_json, json.loads)}


def encoded(invocations: Iterable[Invocation], language: Language, *, statistics: bool) -> Iterator[Encoded]:
    write = _FORMATS[language].write

    def encode(run: Run, clock_shift: float) -> Encoded:
        arguments = [hosted_view(run, statistics=statistics)]
        if "reference_outputs" in run:
            metadata = (run.get("extra") or {}).get("metadata") or {}
            arguments.append({"inputs": run["inputs"], "outputs": run["reference_outputs"], "metadata": metadata})
        try:
            data = write([clock_shift, arguments])
        except (RecursionError, ValueError):
            return Encoded(run["id"], None)
        return Encoded(run["id"], data if len(data) <= MAX_RUN_BYTES else None)

    if not isinstance(invocations, Sequence):
        yield from starmap(encode, invocations)
        return
    known: dict[int, Encoded] = {}  # a list may repeat an invocation, and keeps each alive, so its id is its own
    for invocation in invocations:
        if id(invocation) not in known:
            known[id(invocation)] = encode(*invocation)
        yield known[id(invocation)]


def in_chunks(invocations: Iterable[Encoded]) -> Iterator[list[Encoded]]:
    """Each chunk starts an interpreter, so they grow with the stream. The first are small, to busy every worker."""
    chunk: list[Encoded] = []
    size, most_runs = 0, FIRST_CHUNK_RUNS
    for count, invocation in enumerate(invocations):
        chunk.append(invocation)
        size += len(invocation.data or b"")
        if size >= CHUNK_BYTES or len(chunk) >= most_runs:
            yield chunk
            chunk, size = [], 0
            most_runs = min(max(count // 4, FIRST_CHUNK_RUNS), MOST_CHUNK_RUNS)
    if chunk:
        yield chunk


def as_one_chunk(invocations: Iterable[Encoded]) -> list[Encoded] | None:
    """None if they are too large for one."""
    chunk, size = [], 0
    for invocation in invocations:
        size += len(invocation.data or b"")
        if size > CHUNK_BYTES or not invocation.data:
            return None
        chunk.append(invocation)
    return chunk


def is_too_deep(data: bytes, language: Language) -> bool:
    """Asked only after an abort, since measuring every run would slow them all."""
    level = [_FORMATS[language].read(data)]
    for _ in range(MAX_DEPTH):
        level = [child for value in level for child in _children(value)]
    return bool(level)


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()
