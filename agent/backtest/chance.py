"""How likely a count is by luck alone."""

import math

COIN_BY_LUCK = 0.02
"""An evaluator has not passed unless a guess would do as well less often than this."""


def chance_of_at_least(count: int, tries: int, rate: float) -> float:
    """The upper tail of a binomial distribution. Summed in logarithms, since there can be thousands of tries."""

    def chance_of(exactly: int) -> float:
        ways = math.lgamma(tries + 1) - math.lgamma(exactly + 1) - math.lgamma(tries - exactly + 1)
        return math.exp(ways + exactly * math.log(rate) + (tries - exactly) * math.log(1 - rate))

    return sum(map(chance_of, range(count, tries + 1)))
