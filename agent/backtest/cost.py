"""What an evaluator costs at each sampling rate, and how soon it would show a regression."""

import math
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

from ..common.records import Data
from ..settings import DEFAULT_MODEL

ASK_ABOVE_USD = 1.0
RETENTION_USD_PER_TRACE = 0.0045
RETENTION_PRICE_DATE = "mid-2026"
DAYS_PER_MONTH = 30
CHARACTERS_PER_TOKEN = 4
ASSUMED_OUTPUT_TOKENS = 300
ASSUMED_FAILURE_RATE = 0.05


@dataclass(frozen=True)
class Price:
    usd: float
    known: bool
    """If not, `usd` is what the default model would cost."""


def price(model: str, input_tokens: float, output_tokens: float) -> Price:
    """Of one call."""
    try:
        return Price(_usd(model, round(input_tokens), round(output_tokens)), known=True)
    except LookupError:
        return Price(_usd(DEFAULT_MODEL, round(input_tokens), round(output_tokens)), known=False)


@cache
def _usd(model: str, input_tokens: int, output_tokens: int) -> float:
    from genai_prices import Usage, calc_price

    return float(calc_price(Usage(input_tokens=input_tokens, output_tokens=output_tokens), model).total_price)


class Economics(Data):
    runs_per_day: float
    usd_per_run: float = 0
    failure_rate: float | None = None
    """None when no failure was measured."""
    basis: str = ""
    """Where the figures come from."""

    def scored_per_day(self, rate: float) -> float:
        return self.runs_per_day * rate

    def usd_for(self, days: float, rate: float) -> float:
        return self.scored_per_day(rate) * days * self.usd_per_run

    def retention_usd_per_month(self, rate: float) -> float:
        return self.scored_per_day(rate) * DAYS_PER_MONTH * RETENTION_USD_PER_TRACE

    def days_to_see_doubling(self, rate: float) -> float | None:
        before = self.failure_rate or ASSUMED_FAILURE_RATE
        if before >= 0.5 or not self.scored_per_day(rate):
            return None
        return runs_to_see_doubling(before) / self.scored_per_day(rate)


def runs_to_see_doubling(before: float) -> float:
    """For a one-sided test of a proportion at the 5% level, with 80% power."""
    after = 2 * before
    level, power = NormalDist().inv_cdf(0.95), NormalDist().inv_cdf(0.8)
    return ((level * math.sqrt(before * (1 - before)) + power * math.sqrt(after * (1 - after))) / before) ** 2


def dollars(usd: float) -> str:
    return "under $0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"
