"""LangSmith's own test of a judge."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from ..errors import InfrastructureError
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.paths import ROOTS, is_blank, resolve
from ..traces.records import Run
from .api import Api
from .targets import Target


def hosted_blanks(api: Api, evaluator_id: str, target: Target, prompt: JudgePrompt, runs: Sequence[Run]) -> list[str]:
    """The variables that LangSmith resolves to nothing on a run where they resolve here. Costs one judge call."""
    complete = (run for run in runs if not any(is_blank(resolve(path, run)) for path in prompt.variables.values()))
    for run in islice(complete, 1):
        test = {f"test_{part}": run.get(part) for part in ROOTS.values()}
        body = {"display_name": "test", "sampling_rate": 1, "evaluator_id": evaluator_id, **target.rule_field, **test}
        # Only a second opinion, so a server that cannot give it does not stop the conversation.
        with suppress(InfrastructureError, LookupError, TypeError):
            resolved = api.send("POST", "/api/v1/runs/rules/validate", body)[0]["inputs"]
            return [name for name in prompt.variables if name in resolved and is_blank(resolved[name])]
    return []
