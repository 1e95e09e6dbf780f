"""Runs from a live project."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from ..common.display import counted
from ..errors import BadInput
from ..evaluators.catalogue.scanning import inspect_runs
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, TRAJECTORY, Unit
from ..traces.filter_writing import all_of
from ..traces.inspection import SAMPLE_SIZE, needs_children
from ..traces.records import Inspection, Run
from ..traces.run import UUID_TEXT
from ..workspace import runs
from ..workspace.api import Api, Refused
from ..workspace.rule_filters import keeps_to_roots
from ..workspace.targets import Target
from ..workspace.threads import turns_of
from ..workspace.traffic import Traffic
from .filtered import RUNS_NAMED, FilteredRuns, no_match, trace_filter_notes
from .selection import Selection, select
from .source import Source
from .wholes import assembled, in_order_of, select_wholes

USUAL_TURNS = 10
"""This many roots are read for each thread that is wanted."""


class UnreadableFilter(BadInput):
    """LangSmith would only switch off a rule that had it."""


@dataclass
class ProjectSource(Source):
    client: Api
    project: Target
    rule_filter: str | None = None
    """A rule's filter. Without one, the root runs."""
    until: datetime | None = None
    trace_filter: str | None = None

    @property
    def target(self) -> Target:
        return self.project

    @property
    def api(self) -> Api:
        return self.client

    @property
    def why_empty(self) -> str:
        if self.rule_filter and (others := self.matching(runs.EVERY_RUN).recent(RUNS_NAMED)):
            return no_match(self.rule_filter, others, self.trace_filter)
        return (
            f"The project {self.project.name!r} has no finished traces from the last {runs.LONGEST_WINDOW_DAYS} days. "
            "Run your application with tracing on, or choose another project."
        )

    def roots(self) -> list[Run]:
        return self._roots

    @property
    def window(self) -> str:
        return f"This covers the project's {counted(len(self._roots), 'most recent run')}."

    def look_up(self, run_id: str) -> Run | None:
        if not UUID_TEXT.fullmatch(run_id):
            return None
        return next(iter(runs.runs_by_id(self.api, self.project, [run_id])), None)

    def with_children(self, root: Run) -> Run:
        return root if root.get("parent_run_id") else runs.with_its_children(self.api, self.project, root)

    def inspect(self) -> tuple[Inspection, list[Run]]:
        if not self._roots:
            raise BadInput(self.why_empty)
        return inspect_runs(self._roots)

    def select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        selection = self._select(evaluator, limit, labelled)
        selection.notes += trace_filter_notes(self.trace_filter)
        return selection

    def _select(self, evaluator: Evaluator, limit: int | None, labelled: Collection[str]) -> Selection:
        count = limit or evaluator.usual_runs
        recent = self.recent(count if evaluator.scope is RUN else count * USUAL_TURNS)
        # Labels can come from an export, whose runs may have ids that LangSmith would refuse to look up.
        older = sorted(filter(UUID_TEXT.fullmatch, set(labelled) - {run["id"] for run in recent}))
        found = recent + runs.runs_by_id(self.api, self.project, older)
        if evaluator.scope is not RUN:
            return select_wholes(evaluator.scope, found, self.wholes, count, labelled)
        if evaluator.needs_statistics:
            found = self.with_statistics(found)
        return select(found, count, labelled, may_exceed=not (limit or evaluator.calls_model))

    def matching(self, rule_filter: str, trace_filter: str | None = None) -> "ProjectSource":
        return replace(self, rule_filter=rule_filter, trace_filter=trace_filter)

    def wholes(self, unit: Unit, roots: Sequence[Run]) -> list[Run]:
        turns = turns_of(self.api, self.project, roots, self.until)
        if unit is TRAJECTORY:
            turns = runs.with_all_children(self.api, self.project, turns)
        return in_order_of(roots, assembled(unit, turns))

    def with_statistics(self, found: Sequence[Run]) -> list[Run]:
        return runs.with_statistics(self.api, self.project, found)

    def runs_per_day(self, matching: str, sample: Sequence[Run], unit: Unit = RUN) -> float | None:
        return Traffic(self.api, self.project, matching, unit=unit).runs_per_day(sample)

    def recent(self, limit: int, *, is_sample: bool = False) -> list[Run]:
        if self.trace_filter:
            return self._recent_in_matching_traces(limit)
        try:
            return runs.recent_runs(
                self.api, self.project, limit, matching=self.rule_filter, until=self.until, is_sample=is_sample
            )
        except Refused as error:
            if self.rule_filter and error.status in (400, 422, 501):
                runs.recent_runs(self.api, self.project, 1, until=self.until)  # raises, if the filter is not the cause
                raise UnreadableFilter(f"LangSmith cannot read the filter {self.rule_filter}. {error}") from None
            raise

    def _recent_in_matching_traces(self, limit: int) -> list[Run]:
        if not self.rule_filter or keeps_to_roots(self.rule_filter):
            return self.matching(all_of(self.rule_filter or runs.ROOTS_ONLY, self.trace_filter)).recent(limit)
        roots = self.matching(all_of(runs.ROOTS_ONLY, self.trace_filter)).recent(limit)
        return list(FilteredRuns(runs.with_all_children(self.api, self.project, roots), self.rule_filter))[:limit]

    @cached_property
    def _roots(self) -> list[Run]:
        roots = self.recent(SAMPLE_SIZE, is_sample=True)
        return runs.add_children(self.api, self.project, roots, until=self.until) if needs_children(roots) else roots
