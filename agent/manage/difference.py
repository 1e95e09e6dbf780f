"""How an evaluator and its rule, as wanted on one target, differ from what LangSmith holds."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ..backtest.results import Report
from ..common.records import Json
from ..evaluators.spec import Evaluator
from ..workspace import rules
from ..workspace.definitions import Definition
from ..workspace.rule_filters import picks_runs, project_filter
from ..workspace.rules import EXTENDED_STATS, RulePlan
from ..workspace.score_notes import ScoreNotes
from ..workspace.targets import Target
from .ownership import Holding
from .unit_limits import require_settings


@dataclass(frozen=True)
class Difference:
    evaluator: Evaluator
    definition: Definition
    target: Target
    held: Holding | None = None
    rule: RulePlan | None = None
    """None until its sampling rate is settled."""
    previous: Definition | None = None
    """What `held` was when the plan was made, to show the difference."""
    copies_shared: bool = False
    """An evaluator that other targets share is copied, where it would otherwise change for them too."""
    chose_retention: bool = False
    """Extended retention was asked for, and is not just what a live rule had."""
    dry_run: bool = False
    report: Report | None = None
    """Its latest backtest, if it has had one."""
    folder: Path | None = None
    """Whose `rules.yaml` lists it."""

    # The rule

    @property
    def live_rule(self) -> Json:
        return self.held.rule if self.held else {}

    def filter_for(self, narrowing: str | None) -> str | None:
        """A live rule that was approved with exactly this choice of runs keeps it."""
        is_live = picks_runs(narrowing) and narrowing == self.live_rule.get("filter")
        if self.target.kind == "dataset" or is_live:
            return narrowing
        return project_filter(narrowing, skips_errors=self.evaluator.calls_model, unit=self.evaluator.scope)

    @property
    def standing_filter(self) -> str | None:
        return self.live_rule.get("filter") if self.live_rule else self.filter_for(None)

    def with_rule(self, **wanted: object) -> Self:
        """`wanted` are fields of RulePlan. A live rule keeps every other setting. A project's rate has no default."""
        standing = {
            "name": self.live_rule.get("display_name") or self.evaluator.name,
            "target": self.target,
            "sampling_rate": self.live_rule.get("sampling_rate", 1 if self.target.kind == "dataset" else None),
            "filter": self.standing_filter,
            **rules.standing_settings(self.live_rule),
        }
        needed = {"unit": self.evaluator.scope.name, "extended_stats": self.evaluator.needs_statistics}
        settings = standing | wanted | needed
        rule = None if settings["sampling_rate"] is None else RulePlan.model_validate(settings)
        if rule:
            require_settings(rule, self.live_rule)
        return replace(self, rule=rule, chose_retention=bool(wanted.get("extend_retention")))

    # The difference

    @property
    def edits_evaluator(self) -> bool:
        return self.held is None or self.held.fingerprint != self.definition.fingerprint

    @property
    def edits_live_evaluator(self) -> bool:
        return self.edits_evaluator and bool(self.held and (self.held.rule or self.held.shared_with))

    @property
    def notes(self) -> ScoreNotes:
        return ScoreNotes.of(self.evaluator)

    @property
    def edits_notes(self) -> bool:
        return bool(self.held and self.held.keeps_notes and self.notes.differ_from(self.held.notes))

    @property
    def starts_statistics(self) -> bool:
        """An edit needs extended statistics of a live rule that does not ask for them yet."""
        is_lacking = bool(self.live_rule) and not self.live_rule.get(EXTENDED_STATS)
        return self.edits_evaluator and self.evaluator.needs_statistics and is_lacking

    @property
    def makes_copy(self) -> bool:
        return self.copies_shared and self.edits_evaluator and bool(self.held and self.held.shared_with)

    @property
    def rule_edits(self) -> dict[str, tuple[object, object]]:
        return rules.differences(self.live_rule, self.rule.settings) if self.live_rule and self.rule else {}

    @property
    def only_pauses(self) -> bool:
        return not (self.edits_evaluator or self.edits_notes) and self.rule_edits == {"is_enabled": (True, False)}

    @property
    def is_needed(self) -> bool:
        return self.edits_evaluator or self.edits_notes or not self.live_rule or bool(self.rule_edits)
