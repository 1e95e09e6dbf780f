"""What can be wrong with the prompt and the model of a live judge."""

import re
from collections.abc import Iterator

from ..evaluators.shutdowns import ends_soon, is_retired, shutdown_date
from ..settings import DEFAULT_MODEL
from ..workspace.definitions import JudgeDefinition
from ..workspace.models import missing_secrets
from .audited import Audited, AuditRemark

UPLOAD_AGAIN = "Upload it again with `evalsmith upload --replace`"
ENDS_IN_COMMIT_HASH = re.compile(r":[0-9a-f]{8,}$")


def judge_setup(each: Audited) -> Iterator[AuditRemark]:
    if not isinstance(each.definition, JudgeDefinition):
        return
    if not each.definition.prompt.messages:
        yield each.fault("no_prompt", "Its prompt is missing or cannot be read.", f"{UPLOAD_AGAIN}.")
    elif not each.definition.model:
        yield each.fault("no_model", "The judge has no model.", f"{UPLOAD_AGAIN}, which commits one with the prompt.")
    yield from _shutdown(each)
    if missing := missing_secrets(each.api, each.definition.model):
        fix = "Add it in LangSmith, under Settings, Secrets."
        yield each.fault("no_secret", f"The workspace lacks the secret {', '.join(missing)}.", fix)
    reference = _prompt_reference(each)
    if reference and not ENDS_IN_COMMIT_HASH.search(reference):
        problem = "Its prompt is not pinned to a commit, so any edit of the prompt changes the scores."
        yield each.fault("unpinned", problem, f"Pin a commit hash. {UPLOAD_AGAIN} to do that.")


def _shutdown(each: Audited) -> Iterator[AuditRemark]:
    model, name = each.definition.model, each.definition.model_name
    fix = f"Give it a current model, such as `model: {DEFAULT_MODEL}` in its file. {UPLOAD_AGAIN}."
    if is_retired(model):
        problem = f"Its model {name} was shut down on {shutdown_date(model)}, so it can score nothing."
        yield each.fault("model_retired", problem, fix, unless=not each.is_enabled)
    elif ends_soon(model):
        problem = f"Its model {name} will be shut down on {shutdown_date(model)}, and its scores will stop."
        yield each.fault("model_retiring", problem, fix, unless=True)


def _prompt_reference(each: Audited) -> str | None:
    """As `handle:version`. None for a prompt that is written into the rule."""
    saved = each.hosted.get("llm_evaluator") or {}
    if saved.get("prompt_repo_handle"):
        return f"{saved['prompt_repo_handle']}:{saved.get('commit_hash_or_tag')}"
    for entry in each.rule.get("evaluators") or []:
        if reference := entry["structured"].get("hub_ref"):
            return str(reference)
    return None
