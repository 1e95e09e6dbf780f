"""LangSmith's own test of a judge."""

import re
from collections.abc import Sequence

from ..common.records import Json
from ..errors import InfrastructureError
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.manifest import model_name
from ..evaluators.paths import ROOTS, is_blank, resolve
from ..traces.masking import masked, preview
from ..traces.records import Run
from .api import Api, Refused
from .targets import Target

LONGEST_CAUSE = 500


def validate_judge(api: Api, prompt: JudgePrompt, model: Json, target: Target, runs: Sequence[Run]) -> list[str]:
    """Has LangSmith run the judge once, which saves nothing and costs one call. Raises if it cannot run there.

    Returns the variables that LangSmith resolves to a blank, though they have a value here.
    """
    run: Run = max(runs, key=lambda run: len(_filled(prompt, run)), default={})
    try:
        reply = api.query("/api/v1/runs/rules/validate", _trial_rule(prompt, model, target, run))
    except Refused as error:
        if _lacks_the_route(error):
            return []
        raise InfrastructureError(f"LangSmith does not accept this judge. {error}") from None
    trial = reply[0] if isinstance(reply, list) and reply else {}
    if failure := _failure(trial):
        cause = preview(api.settings.without_keys(failure), LONGEST_CAUSE)
        raise InfrastructureError(f"LangSmith tried this judge on {model_name(model)}, and it failed: {cause}")
    resolved = trial.get("inputs") or {}
    return [name for name in _filled(prompt, run) if name in resolved and is_blank(resolved[name])]


def _filled(prompt: JudgePrompt, run: Run) -> list[str]:
    return [name for name, path in prompt.variables.items() if not is_blank(resolve(path, run))]


def _trial_rule(prompt: JudgePrompt, model: Json, target: Target, run: Run) -> Json:
    judge = {
        "prompt": prompt.messages,
        "template_format": prompt.template_format,
        "schema": prompt.response_schema,
        "variable_mapping": prompt.variables,
        "model": model,
    }
    rule = {"display_name": "test", "sampling_rate": 1, "evaluators": [{"structured": judge}], **target.rule_field}
    # The run may come from an export, which LangSmith and its model have never seen.
    return rule | {f"test_{part}": masked(run.get(part) or {}) for part in ROOTS.values()}


def _lacks_the_route(error: Refused) -> bool:
    """A 404 may also be about the target or the model, and then names it."""
    names_something = re.search(r"session|project|dataset|model", str(error), re.IGNORECASE)
    return error.status in (405, 501) or (error.status == 404 and not names_something)


def _failure(trial: Json) -> str | None:
    """A judge that fails still gives a result: it is marked as an error, or has only a comment."""
    if trial.get("error"):
        return str(trial["error"])
    for result in (trial.get("outputs") or {}).get("results") or []:
        error = (result.get("extra") or {}).get("error")
        if error or (result.get("score") is None and result.get("value") is None):
            return str(result.get("comment") or error or "it gave no score")
    return None
