"""What a backtest needs done, which code and judges each do in their own way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..evaluators.spec import Evaluator
from ..traces.records import Run
from .cost import ASK_ABOVE_USD
from .results import JudgeUsage, Report, Result


@dataclass(frozen=True)
class Quote:
    """What running a judge will cost, before it is run."""

    usd: float = 0
    text: str = ""

    @property
    def needs_consent(self) -> bool:
        return self.usd > ASK_ABOVE_USD


@dataclass(frozen=True)
class Improvement:
    text: str
    revised: Evaluator | None = None
    """Set only if it did better on the held-out labels."""


class Tester(Protocol):
    def score(self, runs: Sequence[Run]) -> list[Result]: ...

    def check(self, runs: Iterable[Run]) -> Report:
        """Everything that can refuse the evaluator without a call to a model."""

    def quote(self, runs: Iterable[Run]) -> Quote: ...

    def test(self, runs: Iterable[Run]) -> Report:
        """The checks, and a result for each run if the evaluator can be run here."""

    def plant(self, report: Report, runs: Sequence[Run]) -> None:
        """Adds what the evaluator makes of changes to runs that it passed."""

    def improve(self, runs: Sequence[Run], labels: Mapping[str, str]) -> Improvement: ...

    def replay(
        self, runs: Sequence[Run], hosted: Mapping[str, float | None], usage: JudgeUsage | None
    ) -> tuple[int, list[Result]]:
        """How many runs were scored again here, and the results that cannot be squared with LangSmith's."""
