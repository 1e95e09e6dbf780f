"""The workspace's evaluators with their rules, and removing one."""

from collections import defaultdict

from ..common.records import Data, Json
from ..errors import BadInput
from ..evaluators.units import UnitName
from ..workspace.api import Api
from ..workspace.evaluators import delete_evaluator, evaluators_by_id, kind_of, list_evaluators
from ..workspace.rules import delete_rule, has_inline_evaluator, is_automation, is_on, list_rules, target_of, unit_of
from ..workspace.targets import Target
from .queue_plan import QueuePlan


class ListedRule(Data):
    id: str
    name: str
    target: Target
    sampling_rate: float
    filter: str | None
    unit: UnitName
    enabled: bool
    automation: bool
    """It also feeds a webhook, a queue or a dataset."""


class Listed(Data):
    id: str | None
    """None for an evaluator that exists only inside its rule."""
    name: str
    kind: str
    rules: list[ListedRule]


def inventory(api: Api) -> list[Listed]:
    by_evaluator: dict[str, list[ListedRule]] = defaultdict(list)
    inline = []
    for rule in list_rules(api):
        if rule.get("evaluator_id"):
            by_evaluator[rule["evaluator_id"]].append(_listed(rule))
        elif has_inline_evaluator(rule):
            kind = "code" if rule.get("code_evaluators") else "judge"
            inline.append(Listed(id=None, name=rule["display_name"], kind=kind, rules=[_listed(rule)]))
    saved = [
        Listed(id=hosted["id"], name=hosted["name"], kind=kind_of(hosted), rules=by_evaluator[hosted["id"]])
        for hosted in list_evaluators(api)
    ]
    return sorted(saved + inline, key=lambda listed: listed.name)


def live_evaluator(api: Api, target: Target, name: str) -> tuple[Json, Json]:
    """The evaluator and its rule. Either may have the name."""
    hosted = evaluators_by_id(api)
    live = [(hosted[r["evaluator_id"]], r) for r in list_rules(api, target) if r.get("evaluator_id") in hosted]
    for evaluator, rule in live:
        if name in (evaluator["name"], rule["display_name"]):
            return evaluator, rule
    names = ", ".join(sorted(rule["display_name"] for _, rule in live)) or "none"
    raise BadInput(f"No evaluator on the {target} is named {name!r}. It has: {names}.")


def removable(api: Api, name_or_id: str) -> Listed:
    """Other tools name the rule and leave LangSmith to name the evaluator, so a rule's name counts too."""
    found = [
        each
        for each in inventory(api)
        if name_or_id in (each.name, _handle(each))
        or any(rule.name == name_or_id and not rule.automation for rule in each.rules)
    ]
    if not found:
        raise BadInput(f"No evaluator has the name or id {name_or_id!r}. `evalsmith list` shows them.")
    if len(found) > 1:
        places = (f"{_handle(e)} ({', '.join(str(rule.target) for rule in e.rules) or 'no rule'})" for e in found)
        raise BadInput(f"{len(found)} evaluators are named {name_or_id!r}. Give one id: {'; '.join(places)}.")
    if automation := next((rule for rule in found[0].rules if rule.automation), None):
        raise BadInput(
            f"The rule {automation.name} ({automation.id}) uses this evaluator and also runs an automation, "
            "which evalsmith never touches. Take the evaluator off that rule in LangSmith first."
        )
    return found[0]


def remove(api: Api, listed: Listed) -> None:
    for rule in listed.rules:
        stop_routing(api, rule.target, listed.name)
    for rule in listed.rules:
        delete_rule(api, rule.id)
    if listed.id:
        delete_evaluator(api, listed.id)


def stop_routing(api: Api, target: Target, name: str) -> None:
    """Part of an approved deletion. It goes first, since nothing would lead to it once its evaluator has gone."""
    removal = QueuePlan.removal(api, target, name)
    removal.write(api, removal.fingerprint)


def queues_fed_by(api: Api, listed: Listed) -> list[str]:
    routings = (QueuePlan.removal(api, rule.target, listed.name).standing for rule in listed.rules)
    return sorted({routing.queue for routing in routings if routing})


def _handle(listed: Listed) -> str:
    return listed.id or listed.rules[0].id


def _listed(rule: Json) -> ListedRule:
    return ListedRule(
        id=rule["id"],
        name=rule["display_name"],
        target=target_of(rule),
        sampling_rate=rule["sampling_rate"],
        filter=rule.get("filter"),
        unit=unit_of(rule).name,
        enabled=is_on(rule),
        automation=is_automation(rule),
    )
