"""Compares the first scores that LangSmith gave with a local replay of the same runs."""

import math
from collections.abc import Sequence

from ..common.records import Json
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.remark import Remark
from ..evaluators.spec import RESERVED_NAMES, CodeEvaluator, Evaluator, Judge
from ..settings import Settings
from ..traces.records import Run
from .judge.runner import JudgeRunner
from .results import JudgeUsage, Result, outcome_of
from .sandbox import score_runs

REPLAYED_RUNS = 10
SIGNIFICANCE = 0.05


def compare(
    settings: Settings, evaluator: Evaluator, runs: Sequence[Run], feedback: Sequence[Json], usage: JudgeUsage | None
) -> tuple[int, list[Remark]]:
    """How many runs were compared, and the mismatches. `feedback` is all feedback on those runs."""
    for row in feedback:
        if row["key"] in RESERVED_NAMES and not any(other["key"] == evaluator.name for other in feedback):
            message = f"LangSmith stored the result under the key {row['key']!r}, not {evaluator.name!r}."
            return 0, [Remark(kind="hosted_key", message=message, run_id=row["run_id"])]
    hosted = {row["run_id"]: row.get("score") for row in feedback if row["key"] == evaluator.name}
    scored = [run for run in runs if run["id"] in hosted]
    if isinstance(evaluator, CodeEvaluator):
        replayed = score_runs(evaluator, scored)
        return len(replayed), [_mismatch(r, hosted[r.run_id]) for r in replayed if not _same(r, hosted[r.run_id])]
    if not settings.has_model:
        return 0, []
    graded = [run for run in scored if hosted[run["id"]] is not None]
    replayed = [r for r in JudgeRunner(settings, JudgePrompt.of(evaluator), evaluator.pass_at).score(graded) if r.key]
    differing = [
        result for result in replayed if result.differs_from(_as_result(evaluator, result, hosted[result.run_id]))
    ]
    if _chance_of(len(differing), len(replayed), usage) >= SIGNIFICANCE:
        return len(replayed), []
    return len(replayed), [_mismatch(result, hosted[result.run_id]) for result in differing]


def _same(local: Result, hosted: float | None) -> bool:
    if local.score is None or hosted is None:
        return local.score is None and hosted is None
    return math.isclose(local.score, hosted, abs_tol=1e-4)  # LangSmith keeps four decimals


def _as_result(judge: Judge, local: Result, score: float | None) -> Result:
    value = bool(score) if judge.score == "bool" else score
    return Result(run_id=local.run_id, outcome=outcome_of(value, judge.pass_at), score=value)


def _chance_of(differing: int, compared: int, usage: JudgeUsage | None) -> float:
    """Of this many disagreements or more, from the judge's own flips alone."""
    # A few repeats with no flip do not show that it never flips, hence Laplace's rule.
    rate = (usage.flipped + 1) / (usage.repeated + 2) if usage else 0.25
    terms = (math.comb(compared, k) * rate**k * (1 - rate) ** (compared - k) for k in range(differing, compared + 1))
    return sum(terms)


def _mismatch(local: Result, hosted: float | None) -> Remark:
    message = f"LangSmith scored {hosted}, but the same evaluator gives {local.score} here."
    return Remark(kind="hosted_score", message=message, run_id=local.run_id)
