"""A dataset's examples as runs, with the outputs of its latest experiment."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..errors import BadInput
from ..evaluators.catalogue.scanning import inspect_runs
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, Unit
from ..traces.records import Inspection, Run
from ..workspace.api import Api
from ..workspace.datasets import example_run, examples, experiment_runs
from ..workspace.targets import Target
from .selection import Selection, select
from .source import Source
from .wholes import refuse_on_a_dataset

USUAL_EXAMPLES = 200


@dataclass
class DatasetSource(Source):
    client: Api
    dataset: Target

    @property
    def target(self) -> Target:
        return self.dataset

    @property
    def api(self) -> Api:
        return self.client

    @property
    def why_empty(self) -> str:
        return f"The {self.dataset} is empty. Add examples to it, or choose another."

    @property
    def has_real_outputs(self) -> bool:
        return bool(self._latest_outputs)

    def roots(self) -> list[Run]:
        return self.recent(USUAL_EXAMPLES)

    @property
    def window(self) -> str:
        return f"This covers up to {USUAL_EXAMPLES} of the dataset's examples."

    def inspect(self) -> tuple[Inspection, list[Run]]:
        if not (runs := self.roots()):
            raise BadInput(self.why_empty)
        return inspect_runs(runs)

    def select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        refuse_on_a_dataset(evaluator.scope)
        selection = select(self.recent(max(limit or 0, USUAL_EXAMPLES)), limit or evaluator.usual_runs, labelled)
        selection.has_real_outputs = self.has_real_outputs
        return selection

    def runs_per_day(self, matching: str, sample: Sequence[Run], unit: Unit = RUN) -> None:
        return None

    def recent(self, limit: int) -> list[Run]:
        """With no experiment, each reference stands in for the output."""
        if not self.has_real_outputs:
            return [example_run(each, each.get("outputs")) for each in examples(self.api, self.dataset, limit)]
        if limit > USUAL_EXAMPLES:
            return experiment_runs(self.api, self.dataset, limit)
        return self._latest_outputs[:limit]

    @cached_property
    def _latest_outputs(self) -> list[Run]:
        return experiment_runs(self.api, self.dataset, USUAL_EXAMPLES)
