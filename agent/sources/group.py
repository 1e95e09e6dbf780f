"""The runs that a conversation has already read, and settled how to read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..evaluators.catalogue.scanning import inspect_runs
from ..evaluators.spec import Evaluator
from ..traces.reading.reader import Reader
from ..traces.records import Inspection, Run
from ..workspace.api import Api
from ..workspace.targets import Target
from .selection import Selection, select
from .source import Source


@dataclass
class GroupSource(Source):
    """One group of another source's runs."""

    whole: Source
    reader: Reader
    has_tried_agent: bool = False
    """If so, the runs hold what the user's agent returned, in place of a dataset's references."""

    @property
    def target(self) -> Target:
        return self.whole.target

    @property
    def api(self) -> Api | None:
        return self.whole.api

    @property
    def why_empty(self) -> str:
        return self.whole.why_empty

    @property
    def has_real_outputs(self) -> bool:
        return self.has_tried_agent or self.whole.has_real_outputs

    def roots(self) -> Sequence[Run]:
        return self.reader.runs

    def inspect(self) -> tuple[Inspection, list[Run]]:
        return inspect_runs(self.roots())

    def select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        usual = evaluator.usual_runs if evaluator.calls_model else None
        selection = select(self.roots(), limit or usual, labelled)
        selection.settled_reader, selection.has_real_outputs = self.reader, self.has_real_outputs
        return selection

    def runs_per_day(self, matching: str, sample: Sequence[Run]) -> float | None:
        return self.whole.runs_per_day(matching, sample)
