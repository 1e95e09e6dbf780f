"""What a person asks of an experiment, on the command line or through an IDE."""

from pathlib import Path

from pydantic import FiniteFloat

from ..common.records import Data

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
