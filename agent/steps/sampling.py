"""Step 8: price each sampling rate, and settle the rule's settings."""

import re
from datetime import UTC, datetime, timedelta

from ..backtest.cost import dollars
from ..backtest.pricing import economics_of, exported_runs_per_day
from ..evaluators.rules_file import parse_rate
from ..views.rules import amount, pricing_view
from ..workspace.rules import RulePlan, picks_runs, safe_filter, standing_settings
from ..workspace.runs import recent_runs, runs_per_day
from .asking import ask
from .questions import RATE_ADVICE, RATE_QUESTION, Answer, Question, parse_amount, plain
from .services import Services
from .state import State, known

LONGEST_BACKFILL_DAYS = 400
HIGHEST_WEEKLY_LIMIT = 1_000_000
_RATE_WORDS = {"all": "1", "everything": "1", "every run": "1", "half": "0.5", "a quarter": "0.25", "a tenth": "0.1"}


def price(state: State, services: Services) -> str:
    work, target = state.work, known(state.target)
    if state.is_dataset:
        work.plan = _plan(state, work.live_rule.get("sampling_rate", 1), work.live_rule.get("filter"))
        return "dataset"
    runs, inspection = services.runs(state), known(state.inspection)
    if state.traces:
        daily = exported_runs_per_day(runs, inspection.root_runs * known(state.group).count / inspection.scanned)
    else:
        # A filter that LangSmith cannot read would only switch the rule off, so it is tried as a query first.
        recent_runs(services.api, target, 1, matching=_filter(state))
        daily = runs_per_day(services.api, target, _filter(state), runs)
    work.economics = economics_of(known(work.draft).definition, runs, daily, work.report)
    return "project"


def ask_sampling_rate(state: State, _: Services) -> str:
    question = RATE_QUESTION.model_copy(update={"details": pricing_view(known(state.work.economics))})

    def understand(answer: Answer) -> float:
        if re.search(r"\b(unsure|not sure|don.?t know|no idea|you (choose|pick|decide))\b", plain(answer.text)):
            raise ValueError(f"{RATE_ADVICE} Type the rate to confirm it.")
        return parse_rate(_RATE_WORDS.get(plain(answer.text), answer.text))

    state.work.plan = _plan(state, ask(state, question, understand), _filter(state))
    return known(state.work.built).kind


def ask_spend_limit(state: State, _: Services) -> str:
    plan, economics = known(state.work.plan), known(state.work.economics)
    weekly = dollars(economics.usd_for(7, plan.sampling_rate))
    question = Question(
        key="spend_limit",
        text=f"Set a weekly spend limit, in dollars? A week should cost {weekly}.",
        default=f"{plan.weekly_limit:.2f}" if plan.weekly_limit else "no",
        why="Over the limit, runs stay unscored until Monday. Setting one needs the organization:manage permission.",
    )
    plan.weekly_limit = ask(state, question, lambda answer: parse_weekly_limit(answer.text))
    return "next"


def ask_backfill(state: State, _: Services) -> str:
    plan, economics = known(state.work.plan), known(state.work.economics)
    if state.work.rule_id or state.work.live_rule:
        return "next"  # LangSmith backfills only when a rule is created
    runs, cost = amount(economics.scored_per_day(plan.sampling_rate)), dollars(economics.usd_for(1, plan.sampling_rate))
    question = Question(
        key="backfill",
        text=f"Also score past traces? Give a number of days; each day is about {runs} runs, {cost}.",
        default="no",
        why="A backfill gives the score a history, and can be asked for only now.",
    )
    days = ask(state, question, lambda answer: parse_backfill_days(answer.text))
    # From the time of inspection, so that asking again after a restart gives the same rule.
    since = datetime.fromisoformat(known(state.inspected_at)).astimezone(UTC)
    plan.backfill_from = (since - timedelta(days=days)).isoformat(timespec="seconds") if days else None
    return "next"


def parse_weekly_limit(text: str) -> float | None:
    return parse_amount(text, "an amount in dollars", HIGHEST_WEEKLY_LIMIT)


def parse_backfill_days(text: str) -> float | None:
    return parse_amount(text, "a number of days", LONGEST_BACKFILL_DAYS)


def _plan(state: State, rate: float, rule_filter: str | None) -> RulePlan:
    """A rule that is already live keeps what nobody is asked about."""
    place = {"name": known(state.work.built).name, "target": state.target, "filter": rule_filter}
    return RulePlan.model_validate(
        standing_settings(state.work.live_rule) | place | {"sampling_rate": rate, "enabled": True}
    )


def _filter(state: State) -> str:
    if picks_runs(live := state.work.live_rule.get("filter")):
        return str(live)
    return safe_filter(known(state.work.built).kind, known(state.group).filter)
