"""What a backtest needs done, which code and judges each do in their own way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..evaluators.catalogue.alteration import Alteration
from ..evaluators.scales import Mark
from ..evaluators.spec import Evaluator
from ..traces.records import Run
from ..workspace.definitions import Definition
from .allowance import Allowance
from .allowance import Quote as Quote
from .labels import Labels
from .results import JudgeUsage, Outcome, Report, Result

type Scoring = Callable[[Sequence[Run]], list[Result]]


@dataclass(frozen=True)
class Improvement:
    text: str
    revised: Evaluator | None = None
    """Set only if it did better on the held-out labels."""


class Tester(Protocol):
    allowance: Allowance
    runs_per_alteration: int
    harmless_changes: Mapping[Outcome, Sequence[Alteration]]
    """By the outcome of the runs to plant them in."""

    def score(self, runs: Sequence[Run]) -> list[Result]: ...

    def score_again(self, runs: Sequence[Run]) -> list[Result]:
        """A second opinion, which may differ from the first."""

    def score_as(self, definition: Definition, runs: Sequence[Run]) -> list[Result]:
        """By another version of the same kind, such as the one that is live."""

    def check(self, runs: Iterable[Run]) -> Report:
        """Everything that can refuse the evaluator without a call to a model."""

    def quote(self, runs: Iterable[Run], extra: int, previous: Definition | None) -> Quote:
        """`extra` is how many altered runs it will be given besides."""

    def test(self, runs: Iterable[Run]) -> Report:
        """The checks, and a result for each run if the evaluator can be run here."""

    def finish(self, report: Report) -> None:
        """Adds what is known only once everything has been scored."""

    def quote_improvement(self, runs: Sequence[Run], labels: Mapping[str, str]) -> Quote: ...

    def improve(self, runs: Sequence[Run], labels: Labels) -> Improvement: ...

    def replay(
        self, runs: Sequence[Run], hosted: Mapping[str, Mark], usage: JudgeUsage | None
    ) -> tuple[int, list[Result]]:
        """How many runs were scored again here, and the results that cannot be squared with LangSmith's."""
