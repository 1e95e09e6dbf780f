"""Counts what a function returns over the masked runs, in the sandbox."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..backtest.sandbox import score_runs
from ..evaluators.spec import CodeEvaluator
from ..traces.masking import masked
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.transcript import masked_role, transcript_of

# The sandbox runs evaluators, so the function's values travel in a comment, which has a limited length.
_AS_EVALUATOR = """

def perform_eval(run, example=None):
    import json

    value = tally(run["inputs"])
    values = list(value) if isinstance(value, (list, set)) or hasattr(value, "__next__") else [value]
    times = {}
    for each in values:
        if each is not None:
            text = each if isinstance(each, str) else json.dumps(each, default=str)
            if len(text) > 160:
                text = text[:159] + "…"
            times[text] = times.get(text, 0) + 1
    counts = list(times.items())
    kept = len(counts)
    while len(json.dumps(counts[:kept], ensure_ascii=False)) > 1900:
        kept -= 1
    return {"score": len(counts) - kept, "comment": json.dumps(counts[:kept], ensure_ascii=False)}
"""


class Counted(NamedTuple):
    value: str
    times: int
    run_ids: list[str]


class Tallied(NamedTuple):
    values: list[Counted]
    """Most frequent first."""
    crashes: list[str]
    left_out: int
    """Values beyond what one run can return."""


def tally(code: str, runs: Sequence[Run]) -> Tallied:
    """`runs` come from `for_tally`."""
    times: dict[str, int] = defaultdict(int)
    run_ids: dict[str, list[str]] = defaultdict(list)
    crashes, left_out = [], 0
    for result in score_runs(CodeEvaluator(name="tally", source=code + _AS_EVALUATOR), runs):
        if result.outcome == "crashed":
            crashes.append(f"{result.comment}, on run {result.run_id}")
            continue
        left_out += int(result.score or 0)
        for value, count in json.loads(result.comment):
            times[value] += count
            run_ids[value].append(result.run_id)
    values = [Counted(value, times[value], run_ids[value]) for value in sorted(times, key=lambda value: -times[value])]
    return Tallied(values, crashes, left_out)


def for_tally(reading: Reading) -> Run:
    run = reading.run
    given = masked({key: run.get(key) for key in ("name", "inputs", "outputs", "error", "tags")})
    given |= {role: masked_role(reading, role) for role in ("request", "answer")}
    given |= {"id": run["id"], "start_time": run.get("start_time"), "calls": masked(reading.calls)}
    given["turns"] = [passage.model_dump() for passage in transcript_of(reading)]
    return {"id": run["id"], "inputs": given}
