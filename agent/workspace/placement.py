"""What already stands in the workspace under an evaluator's name."""

from ..common.records import Data, Json
from ..errors import BadInput
from .api import Api
from .definitions import Definition, saved_definition
from .evaluators import get_evaluator, list_evaluators, our_mark
from .prompts import OUR_DESCRIPTION, find_prompt
from .rules import is_automation, list_rules, target_of
from .targets import Target


class Occupant(Data):
    """An evaluator of this name that is attached to the target, or that evalsmith made for it."""

    hosted: Json
    definition: Definition
    rules: list[Json]
    """Its rules on the target."""
    shared_with: list[str]

    @property
    def id(self) -> str:
        return str(self.hosted["id"])

    @property
    def edited_in_langsmith(self) -> bool:
        return our_mark(self.hosted).get("evalsmith_fingerprint") not in (None, self.definition.fingerprint)


def occupants(api: Api, name: str, target: Target) -> list[Occupant]:
    rules = list_rules(api)
    for rule in rules:
        is_inline = not rule.get("evaluator_id") and (rule.get("code_evaluators") or rule.get("evaluators"))
        if is_inline and rule["display_name"] == name and target_of(rule).id == target.id and not is_automation(rule):
            raise BadInput(f"{name} is written into the rule {rule['id']}. Delete that first, or use another name.")
    here = [rule for rule in rules if rule.get("evaluator_id") and target_of(rule).id == target.id]
    named = {hosted["id"]: hosted for hosted in list_evaluators(api, name)}
    # Other tools name the rule, and leave LangSmith to name the evaluator.
    for rule in here:
        unlisted = rule["display_name"] == name and rule["evaluator_id"] not in named and not is_automation(rule)
        if unlisted and (hosted := get_evaluator(api, rule["evaluator_id"])):
            named[hosted["id"]] = hosted
    found = []
    for hosted in named.values():
        own = [rule for rule in rules if rule.get("evaluator_id") == hosted["id"]]
        attached = [rule for rule in own if rule in here and not is_automation(rule)]
        if attached or (not own and our_mark(hosted).get("evalsmith_target") == target.id):
            others = sorted({str(target_of(rule)) for rule in own if rule not in attached})
            definition = saved_definition(api, hosted)
            found.append(Occupant(hosted=hosted, definition=definition, rules=attached, shared_with=others))
    return found


def handle_is_foreign(api: Api, handle: str) -> bool:
    """Whether the prompt serves something else: a commit would change what its users pull."""
    repo = find_prompt(api, handle)
    if repo is None or repo.get("description") == OUR_DESCRIPTION or repo.get("num_commits") == 0:
        return False
    judges = (hosted.get("llm_evaluator") or {} for hosted in list_evaluators(api, handle))
    return not any(judge.get("prompt_repo_handle") == handle for judge in judges)
