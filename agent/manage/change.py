"""Brings one evaluator on one project or dataset into line with a file: what `upload` and `apply` share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..backtest.cost import Economics
from ..backtest.engine import Backtest
from ..backtest.pricing import economics_of
from ..backtest.results import Report
from ..common.records import Json
from ..errors import BadInput, InfrastructureError
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator, Judge
from ..sources.selection import CODE_RUNS, select, usual_limit
from ..traces.records import Run
from ..workspace import evaluators, rules
from ..workspace.api import Api, Refused
from ..workspace.datasets import dataset_runs
from ..workspace.definitions import Definition, define
from ..workspace.models import require_secrets
from ..workspace.placement import Occupant, handle_is_foreign, occupants
from ..workspace.rules import RulePlan
from ..workspace.runs import all_of, recent_runs, runs_per_day
from ..workspace.targets import Target


@dataclass
class Change:
    api: Api
    evaluator: Evaluator
    target: Target
    wanted: Json
    """The fields of RulePlan that were asked for. An existing rule keeps every other setting."""
    warnings: Sequence[Remark] = ()
    forks: bool = False
    """An evaluator that other targets share is copied, where it would otherwise change for them too."""
    report: Report | None = None
    ids: Json = field(default_factory=dict)
    """Of the evaluator and the rule, once written."""

    @cached_property
    def occupant(self) -> Occupant | None:
        name = self.evaluator.name
        held = occupants(self.api, name, self.target)
        attached = [each for each in held if each.rules]
        if len(ids := [rule["id"] for each in attached for rule in each.rules]) > 1:
            raise BadInput(f"The {self.target} has several rules for {name} ({', '.join(ids)}). Delete all but one.")
        if attached and evaluators.kind_of(attached[0].hosted) != self.evaluator.kind:
            raise BadInput(f"{name} cannot change between code and judge. Delete it first, or use another name.")
        leftovers = (each for each in held if evaluators.kind_of(each.hosted) == self.evaluator.kind)
        return next(iter(attached), None) or next(leftovers, None)

    @property
    def rule(self) -> Json | None:
        return self.occupant.rules[0] if self.occupant and self.occupant.rules else None

    @cached_property
    def definition(self) -> Definition:
        definition = define(self.api, self.api.settings, self.evaluator)
        held = self.occupant.definition if self.occupant else None
        # A file that names no model must not switch it whenever it is applied from a machine with other settings.
        if (
            isinstance(self.evaluator, Judge)
            and held
            and held.model
            and self.evaluator.model in (None, held.model_name)
        ):
            definition.model, definition.configuration_id = held.model, held.configuration_id
        return definition

    @property
    def lacks_rate(self) -> bool:
        return self.target.kind == "project" and not self.rule and "sampling_rate" not in self.wanted

    @property
    def plan(self) -> RulePlan:
        """The rule as it will be."""
        rule = self.rule or {}
        standing = {
            "name": rule.get("display_name") or self.evaluator.name,
            "target": self.target,
            "sampling_rate": rule.get("sampling_rate", None if self.lacks_rate else 1),
            "filter": self._filter,
            **rules.standing_settings(rule),
        }
        return RulePlan.model_validate(standing | self.wanted)

    @property
    def edits_evaluator(self) -> bool:
        return not self.occupant or self.occupant.definition.fingerprint != self.definition.fingerprint

    @property
    def rule_edits(self) -> dict[str, tuple[object, object]]:
        return rules.differences(self.rule, self.plan.settings) if self.rule else {}

    @property
    def is_needed(self) -> bool:
        return self.edits_evaluator or not self.rule or bool(self.rule_edits)

    @property
    def is_fork(self) -> bool:
        return self.forks and self.edits_evaluator and bool(self.occupant and self.occupant.shared_with)

    @cached_property
    def runs(self) -> list[Run]:
        """Those that the rule would score. Fetching them also tries its filter."""
        if self.target.kind == "dataset":
            return dataset_runs(self.api, self.target, CODE_RUNS)[0]
        try:
            return recent_runs(self.api, self.target, CODE_RUNS, matching=self._matching)
        except Refused as error:
            if error.status not in (400, 422):
                raise
            raise BadInput(f"LangSmith cannot read the filter {self._matching}. {error}") from None

    def backtest(self) -> Backtest:
        """Refuses first what could never be written."""
        name = self.evaluator.name
        require_secrets(self.api, self.definition.model)
        if self.definition.prompt and self.edits_evaluator and handle_is_foreign(self.api, name):
            raise BadInput(f"The prompt {name} exists and serves something else. Give the judge another name.")
        selection = select(self.runs, usual_limit(self.evaluator.kind))
        is_dataset, model = self.target.kind == "dataset", self.definition.model_name
        return Backtest(
            self.api.settings,
            self.evaluator,
            selection,
            for_dataset=is_dataset,
            hosted_model=model,
            file_warnings=self.warnings,
        )

    @cached_property
    def economics(self) -> Economics | None:
        if self.target.kind == "dataset":
            return None
        daily = runs_per_day(self.api, self.target, self._matching, self.runs)
        return economics_of(self.definition, self.runs, daily, self.report)

    def write(self) -> None:
        try:
            if self.occupant and not self.is_fork:
                self.ids["id"] = self.occupant.id
                evaluators.update_evaluator(self.api, self.occupant.hosted, self.definition, self.target)
            else:
                self.ids["id"] = evaluators.create_evaluator(self.api, self.definition, self.target)
            if self.is_fork and self.rule:
                rules.update_rule(self.api, self.rule, {"evaluator_id": self.ids["id"]})
            plan = self.plan
            if self.wanted.get("extend_retention"):
                evaluators.mark_retention_chosen(self.api, self.ids["id"])
            self.ids["rule_id"], _ = rules.attach(self.api, self.ids["id"], plan)
        except InfrastructureError as error:
            exists = f"LangSmith has the evaluator {self.ids['id']}." if self.ids else "No write has been confirmed."
            again = "Once that is fixed, run the command again (for upload, with --replace): it makes no duplicate."
            raise InfrastructureError(f"{error}\n{exists} {again}") from None

    @property
    def _filter(self) -> str | None:
        is_new = self.target.kind == "project" and not self.rule
        standing = rules.safe_filter(self.evaluator.kind) if is_new else (self.rule or {}).get("filter")
        return str(self.wanted.get("filter", standing) or "") or None

    @property
    def _matching(self) -> str:
        # A trace filter speaks of the root, so it can join the filter only where that keeps to roots.
        on_root = self.wanted.get("trace_filter") if rules.keeps_to_roots(self._filter) else None
        return all_of(self._filter or rules.safe_filter("code"), on_root)
