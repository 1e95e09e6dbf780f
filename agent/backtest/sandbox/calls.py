"""What the sandbox is asked for one run, and what comes of it."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...common.records import Json
from ...evaluators.adapt.protocol import CaughtError
from ...evaluators.grading import Grading
from ...traces.records import Run
from ..results import Outcome, Result
from .metric import Metric, metric_of, storable

REPLIES_KEPT = 1000
LONGEST_REPLY_KEPT = 10_000


class Invocation(NamedTuple):
    run: Run
    """Of JSON's types alone, as every source gives them."""
    clock_shift: float = 0
    """Above 0, the evaluator is loaded afresh with its clock this many seconds ahead, and its sets reordered."""
    is_parsed: bool = False
    """The run is just as it was parsed, so it has no list or dict in two places, and can be sent more cheaply."""


class Part(NamedTuple):
    """Invocations for which the evaluator is loaded once."""

    invocations: Sequence[Invocation]
    watch: bool = False


class Fault(NamedTuple):
    """Why an invocation gave no result."""

    kind: Literal["crash", "hang", "bad_result", "too_large", "not_run"]
    error: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.error} (line {self.line})" if self.line else self.error


class Lookup(NamedTuple):
    """One field that the evaluator sought. `watch.py` lists the kinds.

    JavaScript adds `property`: a name that a string or an array was asked for, and lacks.
    """

    kind: str
    path: tuple[str, ...]
    line: int | None


class Observed(NamedTuple):
    """What watching showed. For JavaScript, only the lookups."""

    lookups: Sequence[Lookup] = ()
    caught: CaughtError | None = None
    lines_run: Sequence[int] = ()


_NOTHING_OBSERVED = Observed()


class Call(NamedTuple):
    """What came of one invocation."""

    result: Result
    fault: Fault | None = None
    observed: Observed = _NOTHING_OBSERVED
    seconds: float = 0
    """How long its reply was waited for. Replies come in batches, so only a sum over many calls means anything."""


class _Reply(NamedTuple):
    outcome: Outcome
    metric: Metric
    fault: Fault | None
    observed: Observed


class ReplyReader:
    """Reads the lines that `guest.py` or `guest.js` wrote. Most repeat, and their results then share their text."""

    def __init__(self, grading: Grading) -> None:
        self._grading = grading
        self._known: dict[bytes, _Reply] = {}

    def call(self, line: bytes, run_id: str, seconds: float) -> Call:
        reply = self._known.get(line)
        if reply is None:
            reply = self._read(line)
            if len(self._known) >= REPLIES_KEPT:
                self._known.clear()
            if len(line) <= LONGEST_REPLY_KEPT:
                self._known[line] = reply
        outcome, (key, score, comment, value), fault, observed = reply
        return Call(Result(run_id, outcome, score, value, key, comment), fault, observed, seconds)

    def _read(self, line: bytes) -> _Reply:
        reply = json.loads(line.decode(errors="replace"))
        if "fault" in reply:
            kind, error, *place = reply["fault"]
            return _crashed(Fault(kind, storable(error), *place), _observed(reply))
        try:
            metric = metric_of(reply.get("returned"))
        except ValueError as unusable:
            return _crashed(Fault("bad_result", str(unusable)), _NOTHING_OBSERVED)
        return _Reply(self._grading.outcome(metric.score, metric.value), metric, None, _observed(reply))


def failed_call(run_id: str, fault: Fault) -> Call:
    return Call(Result(run_id=run_id, outcome="crashed", comment=str(fault)), fault)


def _crashed(fault: Fault, observed: Observed) -> _Reply:
    return _Reply("crashed", Metric(None, None, str(fault)), fault, observed)


def _observed(reply: Json) -> Observed:
    if not reply.get("lookups") and "lines_run" not in reply:
        return _NOTHING_OBSERVED
    lookups = [Lookup(kind, tuple(path), line) for kind, path, line in reply.get("lookups", ())]
    caught = CaughtError(**reply["caught"]) if reply.get("caught") else None
    return Observed(lookups, caught, reply.get("lines_run", ()))
