"""What an evaluator may need and a rule does not pass. No change to how it is read can mend that."""

from collections.abc import Sequence

from ...evaluators.adapt import language_of
from ...evaluators.adapt.remarks import USE_A_DATASET
from ...evaluators.spec import CodeEvaluator
from ...traces.records import Run
from ...traces.run import USAGE
from ..child_advice import advice_on_children
from ..sandbox import Call, Invocation, call_each

_TIMES = (
    "Timestamps are not known to be passed to an evaluator. "
    "Have the application put its duration in its outputs, or use a latency alert in LangSmith."
)
_CHILD_FIELDS = ("child_runs", "childRuns", "children", "child_run_ids")
_TIME_FIELDS = ("start_time", "end_time", "startTime", "endTime", "first_token_time", "latency")


def advice_on(path: tuple[str, ...], runs: Sequence[Run] = ()) -> str | None:
    """For a field that was sought on the run itself. The `runs` show which child to score in its place."""
    if len(path) > 1:
        return None
    if path[0] in _CHILD_FIELDS:
        return advice_on_children(runs)
    return _TIMES if path[0] in _TIME_FIELDS else None


def advice_on_crash(evaluator: CodeEvaluator, run: Run, *, for_dataset: bool) -> str | None:
    """Runs it again, to see whether the crash comes from something that is not passed."""
    if not for_dataset and language_of(evaluator).uses_example(evaluator.source):
        (alone,) = call_each(evaluator, [Invocation(run)])
        (paired,) = with_an_example(evaluator, [run])
        if paired.fault != alone.fault:
            return USE_A_DATASET
    (watched,) = call_each(evaluator, [Invocation(run)], watch=True)
    found = {lookup.path[0] for lookup in watched.observed.lookups if lookup.kind == "found"}
    if lacking := sorted(name for name in found & set(USAGE) if run.get(name) is None):
        return f"This run records no {lacking[0]}, so it is None. Have the model calls report their usage."
    sought = [lookup.path for lookup in watched.observed.lookups if lookup.kind in ("missing", "attribute")]
    return advice_on(sought[-1], [run]) if sought else None


def with_an_example(evaluator: CodeEvaluator, runs: Sequence[Run]) -> list[Call]:
    """As on a dataset whose references are the runs' own outputs."""
    return list(call_each(evaluator, [Invocation(run | {"reference_outputs": run["outputs"]}) for run in runs]))
