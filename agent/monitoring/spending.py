"""What a rule's model has cost: as LangSmith billed it, or else estimated."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from ..backtest.cost import RETENTION_PRICE_DATE, RETENTION_USD_PER_TRACE
from ..backtest.pricing import economics_of
from ..evaluators.units import RUN
from ..workspace.api import NO_SUCH_ROUTE, Refused
from ..workspace.feedback import ProjectFeedback
from ..workspace.rule_permissions import RETENTION
from ..workspace.runs import recent_runs
from ..workspace.spend import spend_in_week
from .live import LiveRule
from .records import CostSoFar

RUNS_PRICED = 20


@dataclass
class Spending:
    feedback: ProjectFeedback

    def of(self, live: LiveRule, calls: int) -> CostSoFar:
        cost = self._on_the_model(live, calls)
        if live.rule.get(RETENTION) and not self.feedback.project.extends_retention:
            cost.basis += (
                f" Its rule also extends retention, which is not counted here: ${RETENTION_USD_PER_TRACE} "
                f"for each trace that it scores, at {RETENTION_PRICE_DATE} prices."
            )
        return cost

    def _on_the_model(self, live: LiveRule, calls: int) -> CostSoFar:
        if not live.definition.has_prompt:
            return CostSoFar(usd=0, basis="Code makes no model call.")
        # LangSmith records nothing for a model that it has no price for, which does not make it free.
        if billed := self._billed.get(live.id):
            return CostSoFar(usd=billed, basis="As LangSmith recorded it.")
        if not calls:
            return CostSoFar(usd=0, basis="It has scored nothing.")
        if live.unit is not RUN:
            return CostSoFar(basis="LangSmith reports no spend for it. `evalsmith audit` estimates a month's.")
        api = self.feedback.api
        runs = recent_runs(api, self.feedback.project, RUNS_PRICED, matching=live.rule.get("filter"))
        economics = economics_of(api.settings, live.definition, runs, None)
        usd = None if economics.usd_per_run is None else calls * economics.usd_per_run
        return CostSoFar(usd=usd, is_estimate=True, basis=f"For {RUN.counted(calls)}. {economics.basis}")

    @cached_property
    def _billed(self) -> dict[str, float]:
        """By rule. Empty where the server or the key gives no such figures."""
        api, project = self.feedback.api, self.feedback.project
        first, last = self.feedback.since.date(), self.feedback.until.date()
        totals: dict[str, float] = defaultdict(float)
        try:
            for days in range(0, (last - first).days + 1, 7):
                for rule_id, usd in spend_in_week(api, project, first + timedelta(days=days)):
                    totals[rule_id] += usd
        except Refused as refusal:
            if refusal.status not in (403, *NO_SUCH_ROUTE):
                raise
            return {}
        return totals
