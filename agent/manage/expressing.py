"""A live rule as an entry of `rules.yaml` and a file, which are shown to leave `apply` nothing to do."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from ..common import yaml_text
from ..common.records import Json, explain
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.grading import GRADING_KEYS
from ..evaluators.rules_file import RuleEntry
from ..evaluators.spec import CodeEvaluator, Evaluator, Judge
from ..workspace.api import Api
from ..workspace.routing_rules import routing_rules
from ..workspace.rule_filters import project_filter
from ..workspace.rule_permissions import RETENTION
from ..workspace.rules import is_automation, is_on, standing_settings, target_of
from ..workspace.targets import find_target
from .applying import of_entry
from .pulling import Inexpressible, evaluator_of, refuse_secrets
from .queue_plan import QueuePlan

_ONLY_IN_LANGSMITH = {
    "tree_filter": "its tree filter",
    "thread_filter": "its thread filter",
    "use_corrections_dataset": "its few-shot corrections",
}


@dataclass(frozen=True)
class Expressed:
    evaluator: Evaluator
    entry: RuleEntry
    """Its `file` is yet to be chosen."""
    left_out: list[str]
    """Settings that no file can hold. `apply` keeps them as LangSmith has them."""


def express(api: Api, hosted: Json, rule: Json) -> Expressed:
    """Raises Inexpressible."""
    name = hosted["name"]
    if is_automation(rule):
        raise Inexpressible(name, "its rule also runs an automation, which evalsmith never touches")
    evaluator = evaluator_of(api, hosted)
    try:
        entry = _entry(evaluator, rule)
    except ValidationError as error:
        raise Inexpressible(name, explain(error)) from None
    refuse_secrets(api, name, "\n".join(filter(None, (entry.filter, entry.trace_filter))))
    try:
        _require_no_change(api, entry, evaluator, rule)
    except BadInput as error:
        raise Inexpressible(name, str(error)) from None
    left_out = [words for field, words in _ONLY_IN_LANGSMITH.items() if rule.get(field)]
    if isinstance(evaluator, Judge) and not evaluator.model:
        left_out.append("its model")
    if routing_rules(api, target_of(rule), name):
        entry.queue = _queue_of(api, entry, evaluator)
        if entry.queue is None:
            left_out.append("its routing to a queue, which was changed in LangSmith")
    return Expressed(evaluator, entry, left_out)


def _queue_of(api: Api, entry: RuleEntry, evaluator: Evaluator) -> str | None:
    """None if naming it would have `apply` change the routing."""
    try:
        target = find_target(api, "project", entry.target_name)
        standing = QueuePlan.removal(api, target, evaluator.name).standing
        routed = entry.model_copy(update={"queue": standing and standing.queue})
        return None if of_entry(api, Path(), routed, evaluator, target).is_needed else routed.queue
    except BadInput:
        return None


def _entry(evaluator: Evaluator, rule: Json) -> RuleEntry:
    target, rule_filter = target_of(rule), rule.get("filter") or None
    fields = {
        "file": f"pulled{evaluator.suffix}",
        "name": evaluator.name,
        target.kind: target.name,
        "sampling_rate": rule["sampling_rate"],
        "filter": rule_filter,
        "trace_filter": rule.get("trace_filter") or None,
        "weekly_limit": standing_settings(rule)["weekly_limit"],
    }
    if not is_on(rule):  # never `yes`, which would let a merge undo the next emergency stop
        fields["enabled"] = False
    if target.kind == "project":
        fields["extend_retention"] = rule.get(RETENTION) or None
        if rule_filter != project_filter(rule_filter, skips_errors=evaluator.calls_model, unit=evaluator.scope):
            fields["exact_filter"] = True
    if isinstance(evaluator, CodeEvaluator):
        by_its_comments = CodeEvaluator(name=evaluator.name, source=evaluator.source)
        fields |= {
            key: value for key, value in evaluator if key in GRADING_KEYS and value != getattr(by_its_comments, key)
        }
        if not _survives_adapting(evaluator, for_dataset=target.kind == "dataset"):
            fields["verbatim"] = True
    return RuleEntry.model_validate(fields)


def _survives_adapting(code: CodeEvaluator, *, for_dataset: bool) -> bool:
    try:
        return files.renamed(code, code.name, for_dataset).file_text == code.source
    except BadInput:
        return False


def _require_no_change(api: Api, entry: RuleEntry, evaluator: Evaluator, rule: Json) -> None:
    """Takes the texts through what `apply` would do with them."""
    entry = RuleEntry.model_validate(yaml_text.parse(yaml_text.dump(entry.model_dump(exclude_none=True)), "its entry"))
    if evaluator.calls_model:
        evaluator = files.renamed(evaluator, evaluator.name, bool(entry.dataset))
    target = find_target(api, target_of(rule).kind, entry.target_name)
    plan = of_entry(api, Path(), entry, evaluator, target).plan
    if plan.live_rule.get("id") != rule["id"]:
        raise BadInput("its name and target do not single it out")
    changes = [f"its rule's {setting}" for setting in plan.rule_edits]
    if plan.edits_evaluator or plan.edits_notes:
        changes.append("its definition or its model")
    if changes:
        raise BadInput(f"applying it would change {' and '.join(changes)}")
