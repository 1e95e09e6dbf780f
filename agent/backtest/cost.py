"""What an evaluator costs at each sampling rate, and how soon it would show a regression."""

import math
from functools import cache
from statistics import NormalDist

from ..common.records import Data
from ..evaluators.units import UnitName
from .tokens import Tokens

ASK_ABOVE_USD = 1.0
RETENTION_USD_PER_TRACE = 0.0045
RETENTION_PRICE_DATE = "mid-2026"
DAYS_PER_MONTH = 30
ASSUMED_FAILURE_RATE = 0.05


def price(model: str, call: Tokens) -> float | None:
    """None if the model's price is unknown: another's says nothing of it."""
    try:
        return _usd(model, round(call.sent), round(call.received))
    except LookupError:
        return None


def is_priced(model: str) -> bool:
    return price(model, Tokens()) is not None


@cache
def _usd(model: str, input_tokens: int, output_tokens: int) -> float:
    from genai_prices import Usage, calc_price

    return float(calc_price(Usage(input_tokens=input_tokens, output_tokens=output_tokens), model).total_price)


class Bill(Data):
    """What a rule adds, for the model and for retention. None is unknown."""

    monthly_usd: float | None = None
    backfill_usd: float | None = 0


class Economics(Data):
    runs_per_day: float | None
    """None is unknown, here and in every figure made from it."""
    usd_per_run: float | None = 0
    unit: UnitName = "run"
    """What "run" means in every other field."""
    traces_per_run: float = 1
    """Scoring a thread extends the retention of each of its turns."""
    backfill_runs: int | None = None
    """How many runs the backfill's window really holds."""
    failure_rate: float | None = None
    """None when no failure was measured."""
    can_fail: bool = True
    """False for categories of which none is failing."""
    catch_rate: float = 1
    false_alarm_rate: float = 0
    share_judged: float = 1
    """The rest of the runs are paid for, and get neither pass nor fail."""
    basis: str = ""
    """Where the figures come from."""

    def scored_per_day(self, rate: float) -> float | None:
        return _product(self.runs_per_day, rate)

    def usd_for(self, days: float, rate: float) -> float | None:
        """For the model alone, as is `usd_a_month`."""
        return _product(self.runs_per_day, rate, days, self.usd_per_run)

    def usd_a_month(self, rate: float) -> float | None:
        return self.usd_for(DAYS_PER_MONTH, rate)

    def retention_usd_per_month(self, rate: float) -> float | None:
        return _product(self.runs_per_day, rate, DAYS_PER_MONTH, self.traces_per_run, RETENTION_USD_PER_TRACE)

    def bill(self, rate: float, *, retains: bool, backfills: bool = False) -> Bill:
        each = self.usd_per_run
        if retains and each is not None:
            each += self.traces_per_run * RETENTION_USD_PER_TRACE
        return Bill(
            monthly_usd=_product(self.runs_per_day, rate, DAYS_PER_MONTH, each),
            backfill_usd=_product(self.backfill_runs, rate, each) if backfills else 0,
        )

    def days_to_see_doubling(self, rate: float) -> float | None:
        """A rise shows only in what the evaluator flags, which misses thin out and false alarms blur."""
        failing = self.failure_rate or ASSUMED_FAILURE_RATE
        judged_per_day = _product(self.runs_per_day, rate, self.share_judged)
        if failing >= 0.5 or not judged_per_day or self.catch_rate <= self.false_alarm_rate:
            return None
        return runs_to_see_rise(self._flagged(failing), self._flagged(2 * failing)) / judged_per_day

    def _flagged(self, failing: float) -> float:
        return failing * self.catch_rate + (1 - failing) * self.false_alarm_rate


def runs_to_see_rise(before: float, after: float) -> float:
    """For a one-sided test of a proportion at the 5% level, with 80% power."""
    level, power = NormalDist().inv_cdf(0.95), NormalDist().inv_cdf(0.8)
    noise = level * math.sqrt(before * (1 - before)) + power * math.sqrt(after * (1 - after))
    return (noise / (after - before)) ** 2


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return "under $0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def _product(*factors: float | None) -> float | None:
    """Unknown if a factor is, unless another is zero."""
    known = [factor for factor in factors if factor is not None]
    return math.prod(known) if len(known) == len(factors) or 0 in known else None
