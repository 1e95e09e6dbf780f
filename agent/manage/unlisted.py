"""Live evaluators that a folder does not list, and removing those that were its own."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from ..common.files import private_folder, write_whole
from ..common.records import Data, Json
from ..errors import BadInput
from ..workspace.api import Api
from ..workspace.definitions import saved_definition
from ..workspace.evaluators import (
    FOLDER,
    WRITER,
    delete_evaluator,
    evaluators_by_id,
    get_evaluator,
    is_edited,
    is_ours_for,
    our_mark,
)
from ..workspace.rules import delete_rule, is_automation, is_on, list_rules, rules_of, target_of
from ..workspace.snapshot import one_snapshot
from ..workspace.targets import Target
from .expressing import express
from .folder_mark import UPLOAD, mark_of, working_copy_of
from .inventory import stop_routing
from .once_listed import has_file_of, was_committed
from .plan import Plan
from .pull_plan import PullPlan
from .pulling import Inexpressible
from .rollout import Rollout


class Unlisted(Data):
    id: str
    rule_id: str
    name: str
    target: Target
    fingerprint: str = Field(default="", exclude=True)
    """Of one that may be pruned, as it was when it was shown."""
    enabled: bool
    renamed_to: str | None = None
    """The listed evaluator, not yet attached, that differs from this one in name alone."""
    kept_because: str | None = None
    """Why it is not this folder's to remove."""
    is_difference: bool = False
    doubt: str | None = None
    """Why it is pruned only by a person who has seen it named, and never by `--yes`."""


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
        is_of_this_folder = our_mark(hosted).get(FOLDER) in own_marks
        if not (is_ours or renamed_to) or not (here or is_of_this_folder):
            continue
        each = Unlisted(id=hosted["id"], rule_id=rule["id"], name=hosted["name"], target=target, enabled=is_on(rule))
        each.renamed_to = renamed_to
        if not is_ours:
            each.kept_because = "another tool made it"
        elif not is_of_this_folder and not renamed_to:
            each.kept_because = "it was applied from another folder"
        elif not here:
            each.kept_because = f"this folder lists nothing for that {target.kind}, so it may be another folder's"
            # An empty `rules.yaml` must not pass for one that matches.
            each.is_difference = not plans and not _why_pull_leaves_it_out(api, hosted, rule)
        else:
            each.kept_because = None if renamed_to else _why_pull_leaves_it_out(api, hosted, rule)
            each.is_difference = not each.kept_because
            if each.is_difference:
                each.fingerprint = saved_definition(api, hosted).fingerprint
                # Another folder may have a twin of its own, so there a likeness is no evidence.
                is_renamed = bool(renamed_to) and is_of_this_folder
                each.doubt = _doubt(api, folder, rollouts, hosted, rule, is_renamed=is_renamed)
        found.append(each)
    return sorted(found, key=lambda each: (str(each.target), each.name))


def carry_pauses(rollouts: Sequence[Rollout], unlisted: Sequence[Unlisted]) -> None:
    """A new name does not undo an emergency stop."""
    paused = {(each.renamed_to, each.target.id) for each in unlisted if not each.enabled}
    for rollout in rollouts:
        if (rollout.base.evaluator.name, rollout.base.target.id) in paused:
            rollout.wanted.setdefault("enabled", False)


def prune(api: Api, unlisted: Unlisted) -> Path | None:
    """Its rule on this target, and the evaluator unless another rule uses it. It may be repeated after a fault.

    Gives the folder that holds a copy, unless it had gone already.
    """
    hosted = get_evaluator(api, unlisted.id)
    rule = next((rule for rule in list_rules(api, unlisted.target) if rule["id"] == unlisted.rule_id), None)
    copy = None
    if hosted and rule:
        # An approval can wait, and the copy must be of what is deleted.
        if is_automation(rule) or saved_definition(api, hosted).fingerprint != unlisted.fingerprint:
            raise BadInput(f"{unlisted.name} was changed in LangSmith meanwhile, so it is kept. Run the command again.")
        copy = _keep_copy(api, hosted, rule)
    stop_routing(api, unlisted.target, unlisted.name)
    delete_rule(api, unlisted.rule_id)
    if not rules_of(api, unlisted.id):
        delete_evaluator(api, unlisted.id)
    return copy


@one_snapshot()
def _keep_copy(api: Api, hosted: Json, rule: Json) -> Path:
    """A folder that `apply` takes, with LangSmith's own record for any setting that no file can hold."""
    folder = private_folder(api.settings.folder, "pruned", rule["id"])
    write_whole(folder / "langsmith.json", api.settings.without_keys(json.dumps([hosted, rule], indent=2)))
    with suppress(Inexpressible):  # only a renamed one can be, and the folder lists that under its new name
        expressed = express(api, hosted, rule)
        (folder / "rules.yaml").unlink(missing_ok=True)  # of an attempt that failed later
        texts = {folder / expressed.entry.file: expressed.evaluator.file_text}
        PullPlan(folder, texts, added=[expressed.entry]).write(api.settings.folder)
    return folder


def _doubt(
    api: Api, folder: Path, rollouts: Sequence[Rollout], hosted: Json, rule: Json, *, is_renamed: bool
) -> str | None:
    """The folder's mark proves little, since a teammate's clone leaves it too, before their entry is merged."""
    live, writer = saved_definition(api, hosted), our_mark(hosted).get(WRITER)
    if is_edited(hosted, live):
        return "it was edited in LangSmith, and no file may have that edit"
    if writer == working_copy_of(folder) or was_committed(folder, hosted["name"], rule):
        return None
    if writer == UPLOAD:
        return "it was uploaded, and nothing shows that this rules.yaml ever listed it"
    # A file that is listed has a reason of its own to be there.
    if is_renamed or has_file_of(api, folder, live, rule, besides=[each.file for each in rollouts]):
        return None
    return "nothing here shows that this rules.yaml ever listed it, so it may be a teammate's"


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
