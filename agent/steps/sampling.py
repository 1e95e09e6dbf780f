"""Step 8: price each sampling rate, and settle the rule's settings."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from ..backtest.cost import Economics, dollars
from ..backtest.pricing import economics_of, price_line
from ..evaluators.units import UNITS
from ..sources import source_of
from ..traces.filter_writing import all_of
from ..traces.records import Run
from ..views.rules import pricing_view
from ..workspace.idle_time import idle_seconds
from ..workspace.rule_filters import picks_runs
from ..workspace.rules import OLDEST_TURN_DAYS
from ..workspace.traffic import Traffic
from .asking import ask
from .intents import parse_backfill_days, parse_sampling_rate, parse_weekly_limit
from .questions import RATE_QUESTION, Answer, Question
from .services import Services
from .state import State, known


def price(state: State, services: Services) -> str:
    work, source = state.work, services.source(state)
    if state.is_dataset:
        work.rule = state.plan.with_rule(enabled=True).rule
        if given := state.given.pop("sampling_rate", None):  # a dataset's rate is not asked for
            known(work.rule).sampling_rate = parse_sampling_rate(given.answer.text)
        return "dataset"
    if source.api:  # a filter that LangSmith cannot read would only switch the rule off, so it is tried first
        source_of(source.api, source.target, _filter(state)).recent(1)
        if work.unit != "run":
            state.idle_seconds = idle_seconds(source.api, source.target)
    work.economics = _economics(state, services)
    return "project"


def tested_price(state: State, services: Services) -> str:
    """The price line once it is backtested. A change to a live judge takes effect at once, at the live rate."""
    plan = state.plan
    if plan.live_rule and plan.evaluator.calls_model and not state.is_dataset:
        return price_line(_economics(state, services), plan.live_rule["sampling_rate"])
    return price_line(economics_of(services.settings, plan.definition, _scored(state, services), None), None)


def ask_sampling_rate(state: State, _: Services) -> str:
    text = RATE_QUESTION.text.replace("runs", UNITS[state.work.unit].plural)
    question = RATE_QUESTION.model_copy(update={"text": text, "details": pricing_view(known(state.work.economics))})
    rate = ask(state, question, lambda answer: parse_sampling_rate(answer.text))
    filters = {"filter": _filter(state), "trace_filter": _trace_filter(state)}
    state.work.rule = state.plan.with_rule(sampling_rate=rate, enabled=True, **filters).rule
    return "paid" if state.plan.evaluator.calls_model else "free"


def ask_spend_limit(state: State, _: Services) -> str:
    rule, economics = known(state.work.rule), known(state.work.economics)
    weekly = economics.usd_for(7, rule.sampling_rate)
    expected = "A week's cost is unknown." if weekly is None else f"A week should cost {dollars(weekly)}."
    question = Question(
        key="spend_limit",
        text=f"Set a weekly spend limit, in dollars? {expected}",
        default=f"{rule.weekly_limit:.2f}" if rule.weekly_limit else "no",
        why="Over the limit, runs stay unscored until Monday. Setting one needs the organization:manage permission.",
    )
    rule.weekly_limit = ask(state, question, lambda answer: parse_weekly_limit(answer.text))
    return "next"


def ask_backfill(state: State, services: Services) -> str:
    rule, economics = known(state.work.rule), known(state.work.economics)
    if not state.can_backfill:
        return "next"
    question = Question(
        key="backfill",
        text="Also score past traces? Give a number of days. Their runs are counted and priced before you approve.",
        default="no",
        why="A backfill gives the score a history, and can be asked for only now.",
    )

    def understand(answer: Answer) -> float | None:
        days = parse_backfill_days(answer.text)
        if days and days > OLDEST_TURN_DAYS and state.work.unit == "thread":
            raise ValueError(f"LangSmith scores only threads from the last {OLDEST_TURN_DAYS} days.")
        return days

    days = ask(state, question, understand)
    # From the time of inspection, so that asking again after a restart gives the same rule.
    since = datetime.fromisoformat(known(state.inspected_at)).astimezone(UTC)
    rule.backfill_from = (since - timedelta(days=days)).isoformat(timespec="seconds") if days else None
    if rule.backfill_from and (traffic := _traffic(state, services)):
        economics.backfill_runs = traffic.runs_since(datetime.fromisoformat(rule.backfill_from))
    return "next"


def _scored(state: State, services: Services) -> Sequence[Run]:
    """The runs, threads or trajectories that have been read."""
    if state.work.unit == "run":
        return services.reader(state).runs
    evaluator, priced = state.plan.evaluator, services.traces(state).priced
    choices = repr((state.group, state.work.unit, evaluator.usual_runs))
    if choices not in priced:
        priced[choices] = list(services.source(state).select(evaluator, None, ()).runs)
    return priced[choices]


def _economics(state: State, services: Services) -> Economics:
    runs = _scored(state, services)
    if traffic := _traffic(state, services):
        daily = traffic.runs_per_day(runs)
    else:
        daily = services.source(state).runs_per_day(_filter(state) or "", runs, UNITS[state.work.unit])
    return economics_of(services.settings, state.plan.definition, runs, daily, state.work.report)


def _traffic(state: State, services: Services) -> Traffic | None:
    """None for an export."""
    if not (api := services.api_for(state)):
        return None
    return Traffic(api, known(state.target), _filter(state), _trace_filter(state), unit=UNITS[state.work.unit])


def _filter(state: State) -> str | None:
    plan = state.plan
    if picks_runs(plan.live_rule.get("filter")):
        return plan.standing_filter
    if step := state.work.step:
        return plan.filter_for(step.filter)
    safe, group = plan.filter_for(None), known(state.group).filter
    return all_of(safe, group) if safe else None


def _trace_filter(state: State) -> str | None:
    """A step of the same name may be in another application's traces too."""
    if state.plan.live_rule:
        return state.plan.live_rule.get("trace_filter")
    return known(state.group).filter if state.work.step else None
