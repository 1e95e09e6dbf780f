"""Live evaluators that a folder does not list, and removing those that were its own."""

from collections.abc import Sequence
from pathlib import Path

from ..common.records import Data, Json
from ..workspace.api import Api
from ..workspace.definitions import saved_definition
from ..workspace.evaluators import FOLDER, delete_evaluator, evaluators_by_id, is_ours_for, our_mark
from ..workspace.rules import delete_rule, is_automation, is_on, list_rules, rules_of, target_of
from ..workspace.snapshot import one_snapshot
from ..workspace.targets import Target
from .expressing import express
from .folder_mark import mark_of
from .inventory import stop_routing
from .plan import Plan
from .pulling import Inexpressible
from .rollout import Rollout


class Unlisted(Data):
    id: str
    rule_id: str
    name: str
    target: Target
    enabled: bool
    renamed_to: str | None = None
    """The listed evaluator, not yet attached, that differs from this one in name alone."""
    kept_because: str | None = None
    """Why it is not this folder's to remove."""
    is_difference: bool = False


@one_snapshot()
def find_unlisted(api: Api, folder: Path, rollouts: Sequence[Rollout]) -> list[Unlisted]:
    """Those that evalsmith made, and any other that a listed one is a renamed copy of."""
    plans = [each.base for each in rollouts]
    listed = {plan.live_rule.get("id") for plan in plans}
    evaluators = evaluators_by_id(api)
    # A folder that was moved, or pulled, goes on from the one that made the evaluators that it lists.
    inherited = {our_mark(evaluators.get(plan.held.id, {})).get(FOLDER) for plan in plans if plan.held}
    own_marks = {mark_of(folder), None, *inherited}  # no folder claims one that has no mark
    found = []
    for rule in list_rules(api):
        hosted, target = evaluators.get(rule.get("evaluator_id")), target_of(rule)
        if hosted is None or rule["id"] in listed or is_automation(rule):
            continue
        here = [plan for plan in plans if plan.target.id == target.id]
        is_ours = is_ours_for(hosted, target)
        renamed_to = _new_name(api, hosted, here)
        if not (is_ours or renamed_to):
            continue
        each = Unlisted(id=hosted["id"], rule_id=rule["id"], name=hosted["name"], target=target, enabled=is_on(rule))
        each.renamed_to = renamed_to
        if not is_ours:
            each.kept_because = "another tool made it"
        elif our_mark(hosted).get(FOLDER) not in own_marks:
            each.kept_because = "it was applied from another folder"
        elif not here:
            each.kept_because = f"this folder lists nothing for that {target.kind}, so it may be another folder's"
            # An empty `rules.yaml` must not pass for one that matches.
            each.is_difference = not plans and not _why_pull_leaves_it_out(api, hosted, rule)
        else:
            each.kept_because = None if renamed_to else _why_pull_leaves_it_out(api, hosted, rule)
            each.is_difference = not each.kept_because
        found.append(each)
    return sorted(found, key=lambda each: (str(each.target), each.name))


def carry_pauses(rollouts: Sequence[Rollout], unlisted: Sequence[Unlisted]) -> None:
    """A new name does not undo an emergency stop."""
    paused = {(each.renamed_to, each.target.id) for each in unlisted if not each.enabled}
    for rollout in rollouts:
        if (rollout.base.evaluator.name, rollout.base.target.id) in paused:
            rollout.wanted.setdefault("enabled", False)


def prune(api: Api, unlisted: Unlisted) -> None:
    """Its rule on this target, and the evaluator unless another rule uses it. It may be repeated after a fault."""
    stop_routing(api, unlisted.target, unlisted.name)
    delete_rule(api, unlisted.rule_id)
    if not rules_of(api, unlisted.id):
        delete_evaluator(api, unlisted.id)


def _new_name(api: Api, hosted: Json, plans: Sequence[Plan]) -> str | None:
    if not (unattached := [plan for plan in plans if not plan.live_rule]):
        return None
    old = saved_definition(api, hosted)
    for plan in unattached:
        new = plan.definition
        # The longer name goes first, since it may contain the other.
        names = sorted((old.name, new.name), key=len, reverse=True)
        if _without(old.text, names) == _without(new.text, names):
            return new.name
    return None


def _without(text: str, names: Sequence[str]) -> str:
    for name in names:
        text = text.replace(name, "")
    return text


def _why_pull_leaves_it_out(api: Api, hosted: Json, rule: Json) -> str | None:
    """Nobody took such a one out of the folder, so its absence asks for nothing."""
    try:
        express(api, hosted, rule)
    except Inexpressible as error:
        return f"no file can list it ({error.why})"
    return None
