"""Puts invocations into the form that each engine reads fastest, and gathers them into chunks."""

import json
import marshal
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple

import orjson

from ...evaluators.spec import Language
from ...traces.records import Run
from ...traces.run import hosted_view
from ..workers import MARSHAL_VERSION
from .calls import Invocation

MAX_RUN_BYTES = 32 * 2**20
MAX_DEPTH = 500
CHUNK_BYTES = 8 * 2**20
FIRST_CHUNK_RUNS, MOST_CHUNK_RUNS = 500, 5000
UNSHARING_MARSHAL_VERSION = 2
"""The last that makes two objects of a value that two fields share, as JSON does. It is slower to read."""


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


def _marshalled(value: Any, version: int) -> bytes:
    """WebAssembly reads this several times as fast as JSON. It only ever goes into the sandbox."""
    try:
        return marshal.dumps(value, version)
    except ValueError:  # a date, for one
        return marshal.dumps(as_json_values(value), version)


def encoded(invocations: Iterable[Invocation], language: Language, *, statistics: bool) -> Iterator[Encoded]:
    def encode(run: Run, clock_shift: float, is_parsed: bool) -> Encoded:
        arguments = [hosted_view(run, statistics=statistics)]
        if "reference_outputs" in run:
            metadata = (run.get("extra") or {}).get("metadata") or {}
            arguments.append({"inputs": run["inputs"], "outputs": run["reference_outputs"], "metadata": metadata})
        shares_nothing = is_parsed and len(arguments) == 1  # an example has the run's own inputs
        version = MARSHAL_VERSION if shares_nothing else UNSHARING_MARSHAL_VERSION
        try:
            sent = [clock_shift, arguments]
            data = _marshalled(sent, version) if language == "python" else _as_json(sent)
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
    level = [marshal.loads(data) if language == "python" else json.loads(data)]
    for _ in range(MAX_DEPTH):
        level = [child for value in level for child in _children(value)]
    return bool(level)


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()
