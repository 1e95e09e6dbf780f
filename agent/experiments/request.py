"""What a person asks of an experiment, on the command line or through an IDE."""

import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import FiniteFloat

from ..common.records import Data
from ..errors import BadInput

USUAL_WAIT_SECONDS = 300
LONGEST_WAIT_SECONDS = 3600


class ExperimentRequest(Data):
    agent: str
    dataset: str
    files: list[Path]
    """Evaluator files, and the names of ready-made evaluators."""
    matches: list[str]
    prefix: str | None
    concurrency: int
    minimums: dict[str, FiniteFloat] = {}
    """The worst mean that passes, by feedback key."""
    baseline: str | None = None
    """The name or id of an earlier experiment."""
    strict: bool = False
    """One example that is worse than in the baseline fails the gate."""
    wait: int = USUAL_WAIT_SECONDS
    """For the scores of attached evaluators."""

    @property
    def has_gate(self) -> bool:
        return bool(self.minimums) or self.baseline is not None or self.strict


def minimums_in(options: Sequence[str]) -> dict[str, float]:
    """Each is KEY=X."""
    minimums: dict[str, float] = {}
    for option in options:
        key, _, text = option.rpartition("=")
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not key or not math.isfinite(number):
            raise BadInput(f"--min takes an evaluator's name and a number, as in correct=0.8, and not {option!r}.")
        if key in minimums:
            raise BadInput(f"--min is given twice for {key}. Keep one.")
        minimums[key] = number
    return minimums
