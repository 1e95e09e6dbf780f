"""How a run came to be labelled, which decides whether its label says anything of the failure rate."""

import re
from dataclasses import dataclass
from typing import Self

RANDOM = "random"
"""Every run was as likely to be labelled as any other."""

_STRATUM = re.compile(
    r"""(?P<verdict>flagged|passed)
        -(?P<size>[1-9][0-9]{0,8})
        -of-(?P<total>[1-9][0-9]{0,8})
        -(?P<version>[0-9a-f]+)
        (?:-unscored-(?P<unscored>[0-9]{1,9}))?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Stratum:
    """The runs that one version of an evaluator flagged, or those that it passed. A round draws from each at random."""

    verdict: str
    size: int
    total: int
    """Flagged and passed together."""
    version: str
    """Equal for rounds that split the same runs in the same way."""
    unscored: int = 0
    """The runs that got neither verdict, from which the round did not draw."""

    def __str__(self) -> str:
        name = f"{self.verdict}-{self.size}-of-{self.total}-{self.version}"
        return f"{name}-unscored-{self.unscored}" if self.unscored else name

    @classmethod
    def parse(cls, draw: str) -> Self | None:
        if not (found := _STRATUM.fullmatch(draw)):
            return None
        size, total, unscored = (int(found[count] or 0) for count in ("size", "total", "unscored"))
        return cls(found["verdict"], size, total, found["version"], unscored)


def parse_draws(cell: str) -> frozenset[str]:
    """Any other words, such as "not random", leave it unknown how the run was chosen."""
    draws = cell.lower().split()
    return frozenset(draws if all(draw == RANDOM or Stratum.parse(draw) for draw in draws) else ())
