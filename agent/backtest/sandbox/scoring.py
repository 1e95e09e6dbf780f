"""Calls an evaluator on a stream of runs, a chunk at a time."""

import json
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, islice

from ...common.records import Json
from ...evaluators.adapt import language_of
from ...evaluators.spec import CodeEvaluator
from ...traces.records import Run
from ..results import Result
from ..workers import WORKERS, Stopped, Worker
from . import encoding
from .calls import Call, Fault, Invocation, Part, ReplyReader, failed_call
from .encoding import Encoded

SECONDS_PER_RUN = 5.0
SECONDS_PER_BATCH = 1.0
"""A silence this long may be a hang. Replies then come one by one, to show on which run."""
MAX_ABORTS = 10
"""In one chunk. Beyond that the evaluator is the cause, and each abort costs a new process."""

_ABORT = Fault("crash", "it stopped the interpreter, by exiting or by nesting too deeply")
_NOT_RUN = Fault("not_run", "not run, because the evaluator hung or kept stopping on other runs")


def score_runs(evaluator: CodeEvaluator, runs: Iterable[Run], *, statistics: bool | None = None) -> list[Result]:
    """One result for each run, which may hold any values. Those after a hang are not run, and count as crashed."""
    invocations = (Invocation(as_it_would_arrive(run)) for run in runs)
    return [call.result for call in call_each(evaluator, invocations, statistics=statistics)]


def as_it_would_arrive(run: Run) -> Run:
    """For a run that was not read from JSON, such as a case."""
    with suppress(RecursionError):  # which is reported when it is sent
        return run | {field: encoding.as_json_values(value) for field, value in run.items() if field != "children"}
    return run


def call_each(
    evaluator: CodeEvaluator, invocations: Iterable[Invocation], *, watch: bool = False, statistics: bool | None = None
) -> Iterator[Call]:
    """`statistics` is whether the rule asks for them. By default it does if the evaluator reads them."""
    language_of(evaluator).require_installed()
    if statistics is None:
        statistics = evaluator.needs_statistics
    scoring = _Scoring(evaluator, watch)
    chunks = encoding.in_chunks(encoding.encoded(invocations, evaluator.language, statistics=statistics))
    first, second = next(chunks, []), next(chunks, None)
    if second is None:
        yield from scoring.finish(first)
        return
    with ThreadPoolExecutor(WORKERS) as pool:
        try:
            started: deque[Future[list[Call]]] = deque()
            for chunk in chain([first, second], chunks):
                started.append(pool.submit(scoring.finish, chunk))
                if len(started) > WORKERS:
                    yield from started.popleft().result()
            while started:
                yield from started.popleft().result()
        finally:
            scoring.is_stopped = True


def call_in_parts(evaluator: CodeEvaluator, parts: Sequence[Part]) -> list[Iterable[Call]]:
    """The calls of each part, from one interpreter, since starting one costs as much as hundreds of calls.

    If the parts are large, or one stalls or aborts, each is instead run by itself once its calls are asked for.
    A part that shifts the clock must come last.
    """
    invocations = [invocation for part in parts for invocation in part.invocations]
    together = encoding.as_one_chunk(
        encoding.encoded(invocations, evaluator.language, statistics=evaluator.needs_statistics)
    )
    if together and (calls := _Scoring(evaluator, watch=False).in_one_go(together, parts)):
        unshared = iter(calls)
        return [list(islice(unshared, len(part.invocations))) for part in parts]
    return [call_each(evaluator, part.invocations, watch=part.watch) for part in parts]


class _Scoring:
    """One evaluator on one stream of runs. The threads that finish its chunks share it, so that they stop together."""

    def __init__(self, evaluator: CodeEvaluator, watch: bool) -> None:
        self._language = evaluator.language
        self._job = {"language": evaluator.language, "source": evaluator.source}
        self._watch = watch
        self._replies = ReplyReader(evaluator.grading)
        self._takes_batches = True
        self.is_stopped = False

    def in_one_go(self, chunk: list[Encoded], parts: Sequence[Part]) -> list[Call] | None:
        calls: list[Call] = []
        counts = [{"watch": part.watch, "count": len(part.invocations)} for part in parts]
        return None if self._attempt(chunk, calls, in_batches=True, parts=counts) else calls

    def finish(self, chunk: list[Encoded]) -> list[Call]:
        calls: list[Call] = []
        if self._takes_batches and not self.is_stopped and self._attempt(chunk, calls, in_batches=True):
            # The last batch is lost, and with it any sign of which run was at fault.
            self._takes_batches = False
            calls.clear()
        self._finish_one_by_one(chunk, calls)
        return calls + [failed_call(run_id, _NOT_RUN) for run_id, _ in chunk[len(calls) :]]

    def _finish_one_by_one(self, chunk: list[Encoded], calls: list[Call]) -> None:
        aborts, is_searching = 0, False
        while (pending := chunk[len(calls) :]) and not self.is_stopped:
            fault = self._attempt(pending[:1] if is_searching else pending, calls, in_batches=False)
            # An abort loses the replies that were on their way, so the run at fault is found by going one at a time.
            if fault is _ABORT and not is_searching:
                is_searching = True
            elif fault is _ABORT and encoding.is_too_deep(pending[0].data or b"", self._language):
                calls.append(_too_large(pending[0].run_id))
                is_searching = False
            elif fault:
                calls.append(failed_call(chunk[len(calls)].run_id, fault))
                aborts, is_searching = aborts + 1, False
                if fault is not _ABORT or aborts >= MAX_ABORTS:
                    self.is_stopped = True

    def _attempt(
        self, pending: list[Encoded], calls: list[Call], *, in_batches: bool, parts: list[Json] | None = None
    ) -> Fault | None:
        """Adds to `calls`, and returns what cut them short, if anything did."""
        if not (sendable := [data for _, data in pending if data]):  # a worker is never given an empty job
            calls += [_too_large(run_id) for run_id, _ in pending]
            return None
        parts = parts or [{"watch": self._watch, "count": len(sendable)}]
        patience = min(SECONDS_PER_BATCH, SECONDS_PER_RUN) if in_batches else SECONDS_PER_RUN
        worker = Worker.take()
        with ExitStack() as unless_finished:
            unless_finished.callback(worker.close)
            worker.start(self._job | {"in_batches": in_batches, "parts": parts}, sendable)
            clock = time.monotonic()
            try:
                for run_id, data in pending:
                    if self.is_stopped:
                        return None
                    if not data:
                        calls.append(_too_large(run_id))
                        continue
                    line = worker.line(patience)
                    earlier, clock = clock, time.monotonic()
                    calls.append(self._replies.call(line, run_id, clock - earlier))
            except TimeoutError:
                return Fault("hang", f"it did not finish in {SECONDS_PER_RUN:g} seconds")
            except (Stopped, json.JSONDecodeError):
                return _ABORT
            unless_finished.pop_all()
        worker.release()
        return None


def _too_large(run_id: str) -> Call:
    limits = f"{encoding.MAX_RUN_BYTES >> 20} MB or {encoding.MAX_DEPTH} levels deep"
    return failed_call(run_id, Fault("too_large", f"the run is over {limits}"))
