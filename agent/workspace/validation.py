"""LangSmith's own test of a judge."""

import re
from collections.abc import Sequence

from ..common.records import Json
from ..errors import InfrastructureError
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.manifest import model_name
from ..evaluators.paths import ROOTS, is_blank, resolve
from ..evaluators.units import RUN, TRAJECTORY, Unit
from ..traces.masking import masked, preview
from ..traces.records import Run
from ..traces.run import thread_of
from .api import Api, Refused
from .runs import recent_runs
from .targets import Target

LONGEST_CAUSE = 500
TURNS_LOOKED_AT = 100


def validate_judge(
    api: Api, prompt: JudgePrompt, model: Json, target: Target, runs: Sequence[Run], unit: Unit = RUN
) -> list[str]:
    """Has LangSmith run the judge once, which saves nothing and costs one call. Raises if it cannot run there.

    Returns the variables that LangSmith resolves to a blank, though they have a value here.
    """
    candidates = runs if unit == RUN else _turns_on_server(api, target, runs)
    run: Run = max(candidates, key=lambda run: len(_filled(prompt, run)), default={})
    if unit != RUN and not run:
        return []  # a thread cannot be sent, and LangSmith has none to try
    try:
        reply = api.query("/api/v1/runs/rules/validate", _trial_rule(prompt, model, target) | _subject(run, unit))
    except Refused as error:
        if _lacks_the_route(error) or (unit == TRAJECTORY and _cannot_try_trajectories(error)):
            return []
        raise InfrastructureError(f"LangSmith does not accept this judge. {error}") from None
    trial = reply[0] if isinstance(reply, list) and reply else {}
    if failure := _failure(trial):
        cause = preview(api.settings.without_keys(failure), LONGEST_CAUSE)
        raise InfrastructureError(f"LangSmith tried this judge on {model_name(model)}, and it failed: {cause}")
    resolved = trial.get("inputs") or {}
    # The trial is not a rule that asks for statistics, so their absence there shows nothing.
    passed = [name for name in _filled(prompt, run) if not prompt.variables[name].startswith("run.")]
    return [name for name in passed if name in resolved and is_blank(resolved[name])]


def _turns_on_server(api: Api, target: Target, runs: Sequence[Run]) -> list[Run]:
    """Roots of threads that the project has, those that were backtested first: `runs` may come from an export."""
    tested = set(map(thread_of, runs))
    turns = filter(thread_of, recent_runs(api, target, TURNS_LOOKED_AT))
    return sorted(turns, key=lambda turn: thread_of(turn) not in tested)


def _filled(prompt: JudgePrompt, run: Run) -> list[str]:
    return [name for name, path in prompt.variables.items() if not is_blank(resolve(path, run))]


def _trial_rule(prompt: JudgePrompt, model: Json, target: Target) -> Json:
    judge = {
        "prompt": prompt.messages,
        "template_format": prompt.template_format,
        "schema": prompt.response_schema,
        "variable_mapping": prompt.variables,
        "model": model,
    }
    return {"display_name": "test", "sampling_rate": 1, "evaluators": [{"structured": judge}], **target.rule_field}


def _subject(run: Run, unit: Unit) -> Json:
    if unit != RUN:
        return {"group_by": unit.group_by, "test_thread_id": thread_of(run)}
    # The run may come from an export, which LangSmith and its model have never seen.
    return {f"test_{part}": masked(run.get(part) or {}) for part in ROOTS.values()}


def _lacks_the_route(error: Refused) -> bool:
    """A 404 may also be about the target or the model, and then names it."""
    names_something = re.search(r"session|project|dataset|model", str(error), re.IGNORECASE)
    return error.status in (405, 501) or (error.status == 404 and not names_something)


def _cannot_try_trajectories(error: Refused) -> bool:
    """The trial is documented only for threads. Creating the rule shows whether the server has trajectories."""
    return error.status in (400, 422) and bool(re.search("group_by|test_thread_id", str(error)))


def _failure(trial: Json) -> str | None:
    """A judge that fails still gives a result: it is marked as an error, or has only a comment."""
    if trial.get("error"):
        return str(trial["error"])
    for result in (trial.get("outputs") or {}).get("results") or []:
        error = (result.get("extra") or {}).get("error")
        if error or (result.get("score") is None and result.get("value") is None):
            return str(result.get("comment") or error or "it gave no score")
    return None
