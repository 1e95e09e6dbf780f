"""Who holds a name in the workspace, and whether an evaluator of ours may have it."""

from typing import Literal

from ..common.records import Data, Json
from ..errors import BadInput
from ..evaluators.spec import handle_for
from ..workspace.api import Api
from ..workspace.definitions import Definition, saved_definition
from ..workspace.evaluators import get_evaluator, is_edited, is_ours_for, list_evaluators
from ..workspace.prompts import OUR_DESCRIPTION, find_prompt
from ..workspace.rules import has_inline_evaluator, is_automation, list_rules, target_id_of, target_of
from ..workspace.score_notes import ScoreNotes, notes_on
from ..workspace.targets import Target

type Claim = Literal["unattached", "identical", "any"]
"""Which evaluator of the same name may be taken over: only a leftover of ours with no rule, also a live one that is
already as we would make it, or any."""


class NameTaken(BadInput):
    """The name serves something that must not be overwritten."""


class Holding(Data):
    """An evaluator that LangSmith holds for the target, as last seen."""

    id: str
    fingerprint: str
    rule: Json = {}
    """Its rule on the target, if it has one."""
    shared_with: list[str] = []
    edited_in_langsmith: bool = False
    notes: ScoreNotes | None = None
    keeps_notes: bool = False
    """Servers from before evaluator metadata drop them."""


def find_holding(api: Api, name: str, kind: str, target: Target) -> tuple[Holding, Definition] | None:
    """The evaluator of this name that is attached to the target, or else one that evalsmith left unattached for it."""
    rules = list_rules(api)
    here = [rule for rule in rules if target_id_of(rule) == target.id and not is_automation(rule)]
    named = _named(api, name, here)
    attached = [rule for rule in here if rule.get("evaluator_id") in named]
    if len(attached) > 1:
        ids = ", ".join(rule["id"] for rule in attached)
        raise NameTaken(f"The {target} has several rules for {name} ({ids}). Delete all but one.")
    if attached:
        holding, definition = _holding(api, named[attached[0]["evaluator_id"]], attached[0], rules)
        if definition.kind != kind:
            raise NameTaken(f"{name} cannot change between code and judge. Delete it first, or use another name.")
        return holding, definition
    in_use = {rule.get("evaluator_id") for rule in rules}
    for hosted in named.values():
        if hosted["id"] not in in_use and is_ours_for(hosted, target):
            holding, definition = _holding(api, hosted, {}, rules)
            if definition.kind == kind:
                return holding, definition
    return None


def require_claim(api: Api, wanted: Definition, holding: Holding | None, target: Target, claim: Claim) -> None:
    is_same = holding is not None and holding.fingerprint == wanted.fingerprint
    if holding and holding.rule and claim != "any":
        is_reusable = claim == "identical" and is_same and not holding.shared_with
        if not is_reusable:
            raise NameTaken(
                f"The name {wanted.name} is taken: it is already attached to the {target}. "
                "Use another name, or `evalsmith upload --replace` to change it."
            )
    if not is_same:
        require_own_prompt(api, wanted)


def require_own_prompt(api: Api, wanted: Definition) -> None:
    if wanted.has_prompt and _prompt_is_foreign(api, handle_for(wanted.name)):
        raise NameTaken(f"The prompt {wanted.name} exists and serves something else. Give the judge another name.")


def _named(api: Api, name: str, rules: list[Json]) -> dict[str, Json]:
    """By id. Other tools name the rule, and leave LangSmith to name the evaluator."""
    named = {hosted["id"]: hosted for hosted in list_evaluators(api, name)}
    for rule in rules:
        if rule["display_name"] != name or rule.get("evaluator_id") in named:
            continue
        if rule.get("evaluator_id"):
            if hosted := get_evaluator(api, rule["evaluator_id"]):
                named[hosted["id"]] = hosted
        elif has_inline_evaluator(rule):
            raise NameTaken(f"{name} is written into the rule {rule['id']}. Delete that first, or use another name.")
    return named


def _holding(api: Api, hosted: Json, rule: Json, all_rules: list[Json]) -> tuple[Holding, Definition]:
    definition = saved_definition(api, hosted)
    others = [other for other in all_rules if other.get("evaluator_id") == hosted["id"] and other is not rule]
    holding = Holding(
        id=hosted["id"],
        fingerprint=definition.fingerprint,
        rule=rule,
        shared_with=sorted({str(target_of(other)) for other in others}),
        edited_in_langsmith=is_edited(hosted, definition),
        notes=notes_on(hosted),
        keeps_notes="metadata" in hosted,
    )
    return holding, definition


def _prompt_is_foreign(api: Api, handle: str) -> bool:
    """Whether the prompt serves something else: a commit would change what its users pull."""
    repo = find_prompt(api, handle)
    if repo is None or repo.get("description") == OUR_DESCRIPTION or repo.get("num_commits") == 0:
        return False
    judges = (hosted.get("llm_evaluator") or {} for hosted in list_evaluators(api, handle))
    return not any(judge.get("prompt_repo_handle") == handle for judge in judges)
