"""The runs that a conversation has already read, and settled how to read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..common.display import counted
from ..evaluators.catalogue.scanning import inspect_runs
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, Unit
from ..traces.inspection import runs_scored_with
from ..traces.reading.reader import Reader
from ..traces.records import Group, Inspection, Run
from ..traces.scan import children_read
from ..workspace.api import Api
from ..workspace.targets import Target
from .labelled import runs_named
from .selection import Selection, select
from .source import Source
from .wholes import refuse_on_a_dataset, select_wholes


@dataclass
class GroupSource(Source):
    """One group of another source's runs."""

    whole: Source
    reader: Reader
    has_tried_agent: bool = False
    """If so, the runs hold what the user's agent returned, in place of a dataset's references."""
    looked_up: dict[str, Run | None] = field(default_factory=dict)
    """Labelled runs that the conversation had not read, by id. None for one that the source lacks."""
    group: Group | None = None
    may_read_more: bool = False
    """The person asked for a sample of some size, which can be more than the conversation has read."""
    cited: Collection[str] = ()
    """Runs that were said to show the failure. Like labelled ones, they are added to any sample."""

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

    @property
    def is_log(self) -> bool:
        return self.whole.is_log

    def roots(self) -> Sequence[Run]:
        return self.reader.runs

    def readers(self) -> list[Reader]:
        return [self.reader]

    def sample_readers(self) -> list[Reader]:
        return self.readers()

    @property
    def window(self) -> str:
        covered = f"This covers the {counted(len(self.roots()), 'run')} that the conversation has read"
        read = children_read(self.roots())
        return f"{covered}." if read is None else f"{covered}, and the child runs of {read:,} of them."

    def look_up(self, run_id: str) -> Run | None:
        return None if self.has_tried_agent else self.whole.look_up(run_id)

    def with_children(self, root: Run) -> Run:
        return self.whole.with_children(root)

    def inspect(self) -> tuple[Inspection, list[Run]]:
        return inspect_runs(self.roots())

    def select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        usual = evaluator.usual_runs if evaluator.calls_model else None
        wanted = {*labelled, *self.cited}
        if evaluator.scope is not RUN:
            return self._select_wholes(evaluator, limit or evaluator.usual_runs, labelled)
        sample = self._sample(evaluator, limit or usual or len(self.roots()))
        beyond = self._labelled_beyond(sample, evaluator, wanted)
        runs = self.with_statistics([*sample, *beyond]) if evaluator.needs_statistics else [*sample, *beyond]
        selection = select(runs, len(sample), wanted, may_exceed=True)
        selection.settled_reader, selection.has_real_outputs = self.reader, self.has_real_outputs
        return selection

    def runs_per_day(self, matching: str, sample: Sequence[Run], unit: Unit = RUN) -> float | None:
        return self.whole.runs_per_day(matching, sample, unit)

    def matching(self, rule_filter: str, trace_filter: str | None = None) -> Source:
        return self.whole.matching(rule_filter, trace_filter)

    def wholes(self, unit: Unit, roots: Sequence[Run]) -> list[Run]:
        return self.whole.wholes(unit, roots)

    def with_statistics(self, found: Sequence[Run]) -> list[Run]:
        return self.whole.with_statistics(found)

    def _select_wholes(self, evaluator: Evaluator, limit: int, labelled: Collection[str]) -> Selection:
        """The conversation may have read only some turns of a thread, so each is completed from the source."""
        if self.target.kind == "dataset":
            refuse_on_a_dataset(evaluator.scope)
        unread = sorted({*labelled, *self.cited} - {run["id"] for run in self.roots()})
        roots = [*self.roots(), *self._of_this_group([run for run in map(self.look_up, unread) if run])]
        return select_wholes(evaluator.scope, roots, self.wholes, limit, labelled, may_exceed=True, cited=self.cited)

    def _sample(self, evaluator: Evaluator, size: int) -> list[Run]:
        sample = list(self.roots()[:size])
        if len(sample) < size and self.may_read_more and not self.has_tried_agent:
            read = {run["id"] for run in sample}
            sample += self._of_this_group(
                [r for r in self.whole.select(evaluator, size, ()).runs if r["id"] not in read]
            )
        return sample[:size]

    def _labelled_beyond(self, sample: Sequence[Run], evaluator: Evaluator, labelled: Collection[str]) -> list[Run]:
        at_hand = {run["id"]: run for run in self.roots()}
        wanted = sorted(set(labelled) - {run["id"] for run in sample})
        if not self.has_tried_agent:
            unread = set(wanted) - at_hand.keys() - self.looked_up.keys()
            found = {run["id"]: run for run in runs_named(self.whole, evaluator, unread)}
            self.looked_up |= {run_id: found.get(run_id) for run_id in unread}
        runs = [at_hand.get(run_id) or self.looked_up.get(run_id) for run_id in wanted]
        return self._of_this_group([run for run in runs if run])

    def _of_this_group(self, runs: list[Run]) -> list[Run]:
        return runs_scored_with(self.group, runs) if self.group else runs
