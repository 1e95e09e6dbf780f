"""What was approved for a rule that had to be switched off, kept so that a later command starts from that.

Without it, the next command would take "off, with retention extended" for the owner's choice. Rules have no metadata,
so the note lies in their evaluator's.
"""

from ..common.records import Json
from ..traces.run import moment
from .api import Api
from .evaluators import PATH, list_evaluators

_NOTE = "evalsmith_approved"
SWITCHED_OFF_AT = "switched_off_at"


def set_note(api: Api, evaluator: Json, rule_id: str, approved: Json | None) -> None:
    """None clears it. Nothing is sent if it is so already."""
    metadata = evaluator.get("metadata") or {}
    if metadata.get(_key(rule_id)) != approved:
        body = {"metadata": metadata | {_key(rule_id): approved}}
        api.retrying(lambda: api.send("PATCH", f"{PATH}/{evaluator['id']}", body))


def add_notes(api: Api, rules: list[Json]) -> None:
    """Puts each rule's note into it, for `noted_settings`."""
    if not rules:
        return
    metadata = {evaluator["id"]: evaluator.get("metadata") or {} for evaluator in list_evaluators(api)}
    for rule in rules:
        if note := metadata.get(rule.get("evaluator_id"), {}).get(_key(rule["id"])):
            rule[_NOTE] = note


def noted_settings(rule: Json) -> Json:
    """A rule that someone has changed since we switched it off is off by their choice."""
    noted = dict(rule.get(_NOTE, {}))
    switched_off_at = noted.pop(SWITCHED_OFF_AT, None)
    if switched_off_at and moment(switched_off_at) != moment(rule.get("updated_at") or switched_off_at):
        noted["enabled"] = False
    return noted


def _key(rule_id: str) -> str:
    return f"{_NOTE}_{rule_id}"
