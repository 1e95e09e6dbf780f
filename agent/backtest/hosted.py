"""Compares the first scores that LangSmith gave with a local replay of the same runs."""

from collections.abc import Sequence

from ..common.records import Json
from ..evaluators.adapt.protocol import CATEGORY
from ..evaluators.remark import Remark
from ..evaluators.scales import Mark
from ..evaluators.spec import RESERVED_NAMES
from ..traces.masking import mask
from ..traces.records import Run
from ..workspace.scores import feedback_error
from .engine import Backtest
from .results import JudgeUsage

REPLAYED_RUNS = 10


def compare(
    test: Backtest, runs: Sequence[Run], feedback: Sequence[Json], usage: JudgeUsage | None
) -> tuple[int, list[Remark]]:
    """How many runs were compared, and the mismatches. `feedback` is all feedback on those runs."""
    name = test.evaluator.name
    hosted = {row["run_id"]: _reply_in(row) for row in feedback if row["key"] == name and not feedback_error(row)}
    for row in feedback:
        if row["key"] in (*RESERVED_NAMES, CATEGORY) and not hosted:
            message = f"LangSmith stored the result under the key {row['key']!r}, not {name!r}."
            return 0, [Remark(kind="hosted_key", message=message, run_id=row["run_id"])]
    compared, differing = test.tester.replay([run for run in runs if run["id"] in hosted], hosted, usage)
    return compared, [
        Remark(
            kind="hosted_score",
            message=mask(
                f"LangSmith scored {_shown(hosted[local.run_id])}, but the same evaluator gives {local.reply} here."
            ),
            run_id=local.run_id,
        )
        for local in differing
    ]


def _reply_in(row: Json) -> Mark:
    """A category is stored as a value, with a null score."""
    score, value = row.get("score"), row.get("value")
    return Mark(value=value) if score is None and isinstance(value, str) else Mark(score)


def _shown(reply: Mark) -> object:
    return reply.score if reply.value is None else reply.value
