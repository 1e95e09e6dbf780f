"""Pausing a rule, or resuming it. Nothing else about it changes, so it needs no backtest."""

from typing import Self

from ..common.records import Json, fingerprint
from ..errors import BadInput, InfrastructureError
from ..workspace.api import Api
from ..workspace.evaluators import get_evaluator
from ..workspace.rule_notes import noted_settings, set_note
from ..workspace.rules import is_on, list_rules, update_rule
from ..workspace.targets import Target
from .plan import Write
from .small_plan import SmallPlan


class SwitchPlan(SmallPlan):
    target: Target
    rule_id: str
    name: str
    enabled_now: bool
    """Also true of a rule that evalsmith had to switch off, which the next `apply` would switch on."""
    enabled: bool

    @classmethod
    def of(cls, api: Api, target: Target, rule_id: str, *, enabled: bool, dry_run: bool = False) -> Self:
        rule = _rule(api, target, rule_id)
        if enabled:
            _require_approved_settings(rule)
        return cls(
            target=target,
            rule_id=rule_id,
            name=rule["display_name"],
            enabled_now=is_on(rule) or bool(noted_settings(rule).get("enabled")),
            enabled=enabled,
            dry_run=dry_run,
        )

    @property
    def subject(self) -> str:
        return f"switch of {self.name} on the {self.target}"

    @property
    def writes(self) -> list[Write]:
        if self.enabled == self.enabled_now:
            return []
        detail = f"{'resume' if self.enabled else 'pause'} on {self.target}"
        return [Write(action="update", object="rule", name=self.name, detail=detail)]

    @property
    def fingerprint(self) -> str:
        return fingerprint("switch", self.rule_id, self.enabled, self.dry_run)

    def _carry_out(self, api: Api) -> None:
        rule = _rule(api, self.target, self.rule_id)
        if self.enabled:
            _require_approved_settings(rule)
        elif (noted := noted_settings(rule)) and (evaluator := get_evaluator(api, rule["evaluator_id"])):
            set_note(api, evaluator, self.rule_id, noted | {"enabled": False})
        update_rule(api, rule, {"is_enabled": self.enabled}, retention_locked=self.target.extends_retention)
        if is_on(_rule(api, self.target, self.rule_id)) != self.enabled:
            state = "off" if self.enabled else "ON"
            raise InfrastructureError(f"LangSmith took the change, but {self.name} is still {state}. Switch it there.")


def _rule(api: Api, target: Target, rule_id: str) -> Json:
    for rule in list_rules(api, target):
        if rule["id"] == rule_id:
            return rule
    raise BadInput(f"The {target} no longer has the rule {rule_id}.")


def _require_approved_settings(rule: Json) -> None:
    if noted_settings(rule):
        raise BadInput(
            f"{rule['display_name']} was switched off because LangSmith held other settings than were approved. "
            "Attach it again, which mends them first."
        )
