"""What the sandbox is asked for one run, and what comes of it."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...common.records import Json
from ...evaluators.adapt.protocol import CaughtError
from ...evaluators.grading import Grading
from ...traces.records import Run
from ..results import Result
from .metric import metric_of, storable


class Invocation(NamedTuple):
    run: Run
    clock_shift: float = 0
    """Above 0, the evaluator is loaded afresh with its clock this many seconds ahead."""


class Fault(NamedTuple):
    """Why an invocation gave no result."""

    kind: Literal["crash", "hang", "bad_result", "too_large", "not_run"]
    error: str
    line: int | None = None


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


class Call(NamedTuple):
    """What came of one invocation."""

    result: Result
    fault: Fault | None = None
    observed: Observed = Observed()


def call_from_reply(line: bytes, run_id: str, grading: Grading) -> Call:
    """Reads a line that `guest.py` or `guest.js` wrote."""
    reply = json.loads(line)
    if "fault" in reply:
        kind, error, *place = reply["fault"]
        return failed_call(run_id, Fault(kind, storable(error), *place))._replace(observed=_observed(reply))
    try:
        key, score, comment, value = metric_of(reply.get("returned"))
    except ValueError as unusable:
        return failed_call(run_id, Fault("bad_result", str(unusable)))
    result = Result(
        run_id=run_id, outcome=grading.outcome(score, value), score=score, value=value, key=key, comment=comment
    )
    return Call(result, observed=_observed(reply)) if "lookups" in reply else Call(result)


def failed_call(run_id: str, fault: Fault) -> Call:
    comment = f"{fault.error} (line {fault.line})" if fault.line else fault.error
    return Call(Result(run_id=run_id, outcome="crashed", comment=comment), fault)


def _observed(reply: Json) -> Observed:
    lookups = [Lookup(kind, tuple(path), line) for kind, path, line in reply.get("lookups", ())]
    caught = CaughtError(**reply["caught"]) if reply.get("caught") else None
    return Observed(lookups, caught, reply.get("lines_run", ()))
