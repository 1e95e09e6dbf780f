"""No runs at all, for an evaluator that is tested on its cases alone."""

from collections.abc import Collection, Sequence

from ..errors import BadInput
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, Unit
from ..traces.records import Inspection, Run
from ..workspace.targets import Target
from .selection import Selection
from .source import Source


class NoRuns(Source):
    api = None
    why_empty = "No traces were named."

    def __init__(self, for_dataset: bool) -> None:
        self._for_dataset = for_dataset

    @property
    def target(self) -> Target:
        return Target(kind="dataset" if self._for_dataset else "project", id="", name="cases")

    def roots(self) -> list[Run]:
        return []

    def inspect(self) -> tuple[Inspection, list[Run]]:
        raise BadInput(self.why_empty)

    def select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        return Selection([])

    def runs_per_day(self, matching: str, sample: Sequence[Run], unit: Unit = RUN) -> None:
        return None
