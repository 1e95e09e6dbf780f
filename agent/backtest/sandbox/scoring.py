"""Calls an evaluator on a stream of runs, a chunk at a time."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...common.records import Json
from ...evaluators.adapt.javascript.typescript import require_js_extra
from ...evaluators.spec import CodeEvaluator
from ...traces.records import Run
from ...traces.run import hosted_view
from ..results import Result, outcome_of
from .metric import metric_of, storable
from .process import WORKERS, Stopped, Worker

SECONDS_PER_RUN = 5.0
MAX_RUN_BYTES = 32 * 2**20
MAX_DEPTH = 500
CHUNK_BYTES = 2 * 2**20
CHUNK_RUNS = 500
MAX_ABORTS = 10
"""In one chunk. Beyond that the evaluator is the cause, and each abort costs a new process."""


class Invocation(NamedTuple):
    run: Run
    later: float = 0
    """Above 0, the evaluator is loaded afresh with its clock this many seconds ahead."""


class Fault(NamedTuple):
    kind: Literal["crash", "hang", "bad_result", "too_large", "not_run"]
    cause: str
    line: int | None = None


@dataclass
class Call:
    result: Result
    fault: Fault | None = None
    observed: Json = field(default_factory=dict)
    """What a watched call read: see `watch.py`."""


_ABORT = Fault("crash", "it stopped the interpreter, by exiting or by nesting too deeply")
_NOT_RUN = Fault("not_run", "not run, because the evaluator hung or kept stopping on other runs")


class _Encoded(NamedTuple):
    run_id: str
    text: str | None
    """None for a run beyond the limits."""


def score_runs(evaluator: CodeEvaluator, runs: Iterable[Run]) -> list[Result]:
    """One result for each run. Those after a hang are not run, and count as crashed."""
    return [call.result for call in call_each(evaluator, map(Invocation, runs))]


def call_each(evaluator: CodeEvaluator, invocations: Iterable[Invocation], *, watch: bool = False) -> Iterator[Call]:
    if evaluator.language == "javascript":
        require_js_extra()
    job = _Job(evaluator, watch)
    with ThreadPoolExecutor(WORKERS) as pool:
        try:
            started: deque[Future[list[Call]]] = deque()
            for chunk in _chunks(map(_encode, invocations)):
                started.append(pool.submit(job.finish, chunk))
                if len(started) > WORKERS:
                    yield from started.popleft().result()
            while started:
                yield from started.popleft().result()
        finally:
            job.is_stopped = True


@dataclass
class _Job:
    evaluator: CodeEvaluator
    watch: bool
    is_stopped: bool = False

    def finish(self, chunk: list[_Encoded]) -> list[Call]:
        calls: list[Call] = []
        aborts, is_searching = 0, False
        while (pending := chunk[len(calls) :]) and not self.is_stopped:
            fault = self._attempt(pending[:1] if is_searching else pending, calls)
            # An abort loses the replies that were on their way, so the run at fault is found by going one at a time.
            if fault is _ABORT and not is_searching:
                is_searching = True
            elif fault is _ABORT and _is_too_deep(pending[0].text):
                calls.append(_too_large(pending[0].run_id))
                is_searching = False
            elif fault:
                calls.append(_failed(chunk[len(calls)].run_id, fault))
                aborts, is_searching = aborts + 1, False
                if fault is not _ABORT or aborts >= MAX_ABORTS:
                    self.is_stopped = True
        return calls + [_failed(run_id, _NOT_RUN) for run_id, _ in pending]

    def _attempt(self, batch: list[_Encoded], calls: list[Call]) -> Fault | None:
        """Adds to `calls`, and returns what cut the batch short, if anything did."""
        if not batch[0].text:  # a worker is never given an empty job
            calls.append(_too_large(batch[0].run_id))
            return None
        job = {"language": self.evaluator.language, "source": self.evaluator.source, "watch": self.watch}
        worker = Worker.take()
        with ExitStack() as unless_finished:
            unless_finished.callback(worker.close)
            worker.start(job, [text for _, text in batch if text])
            try:
                for run_id, text in batch:
                    if self.is_stopped:
                        return None
                    calls.append(
                        _read(self.evaluator, run_id, worker.line(SECONDS_PER_RUN)) if text else _too_large(run_id)
                    )
            except TimeoutError:
                return Fault("hang", f"it did not finish in {SECONDS_PER_RUN:g} seconds")
            except (Stopped, json.JSONDecodeError):
                return _ABORT
            unless_finished.pop_all()
        worker.release()
        return None


def _is_too_deep(text: str | None) -> bool:
    """Asked only after an abort, since measuring every run would slow them all."""
    level = [json.loads(text or "null")]
    for _ in range(MAX_DEPTH):
        containers = (
            value.values() if isinstance(value, dict) else value for value in level if isinstance(value, dict | list)
        )
        level = [item for container in containers for item in container]
    return bool(level)


def _too_large(run_id: str) -> Call:
    return _failed(run_id, Fault("too_large", f"the run is over {MAX_RUN_BYTES >> 20} MB or {MAX_DEPTH} levels deep"))


def _encode(invocation: Invocation) -> _Encoded:
    run, arguments = invocation.run, [hosted_view(invocation.run)]
    if "reference_outputs" in run:
        metadata = (run.get("extra") or {}).get("metadata") or {}
        arguments.append({"inputs": run["inputs"], "outputs": run["reference_outputs"], "metadata": metadata})
    try:
        text = json.dumps([invocation.later, arguments], separators=(",", ":"), default=str)
    except RecursionError:
        return _Encoded(run["id"], None)
    return _Encoded(run["id"], text if len(text) <= MAX_RUN_BYTES else None)


def _chunks(calls: Iterable[_Encoded]) -> Iterator[list[_Encoded]]:
    chunk: list[_Encoded] = []
    size = 0
    for call in calls:
        chunk.append(call)
        size += len(call.text or "")
        if size >= CHUNK_BYTES or len(chunk) >= CHUNK_RUNS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _read(evaluator: CodeEvaluator, run_id: str, line: bytes) -> Call:
    reply = json.loads(line)
    if "fault" in reply:
        kind, cause, *place = reply["fault"]
        return _failed(run_id, Fault(kind, storable(cause), *place))
    try:
        key, score, comment = metric_of(reply.get("returned"))
    except ValueError as error:
        return _failed(run_id, Fault("bad_result", str(error)))
    outcome = outcome_of(score, evaluator.pass_at)
    result = Result(run_id=run_id, outcome=outcome, score=score, key=key, comment=comment)
    return Call(result, observed=reply.get("observed") or {})


def _failed(run_id: str, fault: Fault) -> Call:
    comment = f"{fault.cause} (line {fault.line})" if fault.line else fault.cause
    return Call(Result(run_id=run_id, outcome="crashed", comment=comment), fault)
