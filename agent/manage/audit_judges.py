"""What can be wrong with the prompt and the model of a live judge."""

import re
from collections.abc import Iterator

from ..workspace.models import missing_secrets
from .audited import Audited, AuditRemark


def judge_setup(each: Audited) -> Iterator[AuditRemark]:
    if not (prompt := each.definition.prompt):
        return
    again = "Upload it again with `evalsmith upload --replace`"
    if not prompt.messages:
        yield each.fault("no_prompt", "Its prompt is missing or cannot be read.", f"{again}.")
    elif not each.definition.model:
        yield each.fault("no_model", "The judge has no model.", f"{again}, which commits one with the prompt.")
    if missing := missing_secrets(each.api, each.definition.model):
        fix = "Add it in LangSmith, under Settings, Secrets."
        yield each.fault("no_secret", f"The workspace lacks the secret {', '.join(missing)}.", fix)
    judge = each.hosted.get("llm_evaluator") or {}
    inline = [entry["structured"].get("hub_ref") for entry in each.rule.get("evaluators") or []]
    saved = judge.get("prompt_repo_handle") and f"{judge['prompt_repo_handle']}:{judge.get('commit_hash_or_tag')}"
    if (reference := saved or next(filter(None, inline), None)) and not re.search(r":[0-9a-f]{8,}$", reference):
        problem = "Its prompt is not pinned to a commit, so any edit of the prompt changes the scores."
        yield each.fault("unpinned", problem, f"Pin a commit hash. {again} to do that.")
