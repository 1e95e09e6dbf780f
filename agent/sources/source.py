"""What every source of runs can do."""

from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

from ..errors import BadInput
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, Unit
from ..traces.inspection import readers_of
from ..traces.reading.reader import Reader
from ..traces.records import Inspection, Run
from ..workspace.api import Api
from ..workspace.targets import Target
from .selection import Selection
from .wholes import assembled


class Source(Protocol):
    @property
    def target(self) -> Target:
        """What a rule for these runs would be attached to."""

    @property
    def api(self) -> Api | None:
        """None for an export, which needs no account."""

    @property
    def why_empty(self) -> str:
        """What to tell someone who needs runs, when there are none."""

    @property
    def has_real_outputs(self) -> bool:
        return True

    @property
    def is_log(self) -> bool:
        """Read from a chat log or a table, so a project's runs may have another shape."""
        return False

    def roots(self) -> Iterable[Run]:
        """The runs that `inspect` counts."""

    def readers(self) -> Iterable[Reader]:
        """The same runs, in groups that are each read one way."""
        return readers_of(self.roots())

    def sample_readers(self) -> Iterable[Reader]:
        """Of the runs that `inspect` scans, which are few enough to hold."""
        return readers_of(self.inspect()[1])

    @property
    def window(self) -> str:
        """Which runs `readers` gives, as a sentence, where they may not be all."""
        return ""

    def look_up(self, run_id: str) -> Run | None:
        """A run beyond the window."""
        return None

    def with_children(self, root: Run) -> Run:
        """With every child step, where `roots` leaves some out."""
        return root

    def inspect(self) -> tuple[Inspection, list[Run]]:
        """Also gives the runs that were scanned."""

    def select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        """The runs to test this evaluator on, or whole threads or trajectories if it scores those."""

    def matching(self, rule_filter: str, trace_filter: str | None = None) -> "Source":
        """The runs, children too, that a rule with exactly these filters would score, each as a root of its own."""
        raise BadInput("A filter chooses among the runs of a project or an export. Name one, or leave the filter out.")

    def wholes(self, unit: Unit, roots: Sequence[Run]) -> list[Run]:
        """The whole threads or trajectories that these roots belong to, in their order."""
        return assembled(unit, roots)

    def with_statistics(self, found: Sequence[Run]) -> list[Run]:
        """With the tokens and cost that a rule would pass, where `roots` leaves some out."""
        return list(found)

    def runs_per_day(self, matching: str, sample: Sequence[Run], unit: Unit = RUN) -> float | None:
        """The traffic that a rule with this filter would see. None where that is unknown."""
