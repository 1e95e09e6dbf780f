"""Calls an evaluator on a stream of runs, a chunk at a time."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...evaluators.adapt import language_of
from ...evaluators.spec import CodeEvaluator
from ...traces.records import Run
from ...traces.run import hosted_view
from ..results import Result
from .calls import Call, Fault, Invocation, call_from_reply, failed_call
from .process import WORKERS, Stopped, Worker

SECONDS_PER_RUN = 5.0
MAX_RUN_BYTES = 32 * 2**20
MAX_DEPTH = 500
CHUNK_BYTES = 2 * 2**20
CHUNK_RUNS = 500
MAX_ABORTS = 10
"""In one chunk. Beyond that the evaluator is the cause, and each abort costs a new process."""

_ABORT = Fault("crash", "it stopped the interpreter, by exiting or by nesting too deeply")
_NOT_RUN = Fault("not_run", "not run, because the evaluator hung or kept stopping on other runs")


class _Encoded(NamedTuple):
    run_id: str
    text: str | None
    """None for a run beyond the limits."""


def score_runs(evaluator: CodeEvaluator, runs: Iterable[Run], *, statistics: bool | None = None) -> list[Result]:
    """One result for each run. Those after a hang are not run, and count as crashed."""
    return [call.result for call in call_each(evaluator, map(Invocation, runs), statistics=statistics)]


def call_each(
    evaluator: CodeEvaluator, invocations: Iterable[Invocation], *, watch: bool = False, statistics: bool | None = None
) -> Iterator[Call]:
    """`statistics` is whether the rule asks for them. By default it does if the evaluator reads them."""
    language_of(evaluator).require_installed()
    if statistics is None:
        statistics = evaluator.needs_statistics
    scoring = _Scoring(evaluator, watch)
    with ThreadPoolExecutor(WORKERS) as pool:
        try:
            started: deque[Future[list[Call]]] = deque()
            for chunk in _chunks(_encode(invocation, statistics) for invocation in invocations):
                started.append(pool.submit(scoring.finish, chunk))
                if len(started) > WORKERS:
                    yield from started.popleft().result()
            while started:
                yield from started.popleft().result()
        finally:
            scoring.is_stopped = True


@dataclass
class _Scoring:
    """One evaluator on one stream of runs. The threads that finish its chunks share it, so that they stop together."""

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
                calls.append(failed_call(chunk[len(calls)].run_id, fault))
                aborts, is_searching = aborts + 1, False
                if fault is not _ABORT or aborts >= MAX_ABORTS:
                    self.is_stopped = True
        return calls + [failed_call(run_id, _NOT_RUN) for run_id, _ in pending]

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
                    if text:
                        calls.append(call_from_reply(worker.line(SECONDS_PER_RUN), run_id, self.evaluator.grading))
                    else:
                        calls.append(_too_large(run_id))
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
        level = [child for value in level for child in _children(value)]
    return bool(level)


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def _too_large(run_id: str) -> Call:
    return failed_call(
        run_id, Fault("too_large", f"the run is over {MAX_RUN_BYTES >> 20} MB or {MAX_DEPTH} levels deep")
    )


def _encode(invocation: Invocation, statistics: bool) -> _Encoded:
    run, arguments = invocation.run, [hosted_view(invocation.run, statistics=statistics)]
    if "reference_outputs" in run:
        metadata = (run.get("extra") or {}).get("metadata") or {}
        arguments.append({"inputs": run["inputs"], "outputs": run["reference_outputs"], "metadata": metadata})
    try:
        text = json.dumps([invocation.clock_shift, arguments], separators=(",", ":"), default=str)
    except RecursionError:
        return _Encoded(run["id"], None)
    return _Encoded(run["id"], text if len(text) <= MAX_RUN_BYTES else None)


def _chunks(invocations: Iterable[_Encoded]) -> Iterator[list[_Encoded]]:
    chunk: list[_Encoded] = []
    size = 0
    for invocation in invocations:
        chunk.append(invocation)
        size += len(invocation.text or "")
        if size >= CHUNK_BYTES or len(chunk) >= CHUNK_RUNS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
