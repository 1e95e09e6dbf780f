"""The versions, models, tools and tags of sampled runs, and where failures concentrate among them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from itertools import batched, chain
from typing import NamedTuple

from ..traces.filter_fields import metadata_of
from ..traces.filter_writing import all_of, name_is, quoted
from ..traces.masking import preview
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..workspace.api import NO_SUCH_ROUTE, Refused
from ..workspace.feedback import ProjectFeedback
from ..workspace.runs import outlines_of_traces, runs_by_id, start_times
from .contrast import commoner_in, count_with
from .records import Concentration, FacetKind
from .rise import Rise
from .tally import KeyTally
from .timing import NEAR

MOST_NAMED = 5
FEWEST_FAILURES = 3
RUNS_HELD = 200
VALUE_LENGTH = 80
_VERSION_WORDS = {"version", "revision", "release", "commit", "sha", "build", "deployment"}
_MODEL_KEYS = ("ls_model_name", "model", "model_name")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


class Facet(NamedTuple):
    kind: FacetKind
    value: str
    key: str = ""
    """Of the metadata that holds it."""

    @property
    def shown(self) -> str:
        """An application can have several kinds of version."""
        names_its_key = self.kind == "version" and self.key != "version"
        return preview(f"{self.value} ({self.key})" if names_its_key else self.value, VALUE_LENGTH)

    @property
    def filter(self) -> str:
        value = quoted(self.value)
        if self.kind == "tag":
            return f"has(tags, {value})"
        if self.kind == "tool":
            return f"search({value})" if self.key else all_of('eq(run_type, "tool")', name_is(self.value))
        return all_of(f"eq(metadata_key, {quoted(self.key)})", f"eq(metadata_value, {value})")


@dataclass
class Facets:
    """Reads each run once, for all of a project's evaluators, and keeps only its facets."""

    feedback: ProjectFeedback
    _by_run: dict[str, set[Facet]] = field(default_factory=dict)

    def read_ahead(self, tallies: Sequence[KeyTally]) -> None:
        """In fewer and fuller requests than each would make alone."""
        samples = [
            tally.sample([outcome]) for tally in filter(_has_a_contrast, tallies) for outcome in ("fail", "pass")
        ]
        for some in batched(dict.fromkeys(chain.from_iterable(samples)), RUNS_HELD):
            self._of(some)

    def concentrations(self, tally: KeyTally, rise: Rise | None) -> list[Concentration]:
        if not _has_a_contrast(tally):
            return []
        failures, passes = self._of(tally.sample(["fail"])), self._of(tally.sample(["pass"]))
        new = self._new_with(rise, tally) if rise else []
        named = {(facet.kind, facet.shown): facet for facet in [*new, *commoner_in(failures, passes)]}
        return [
            Concentration(
                facet=facet.kind,
                value=facet.shown,
                failures_with=count_with(facet, failures),
                failures_read=len(failures),
                passes_with=count_with(facet, passes),
                passes_read=len(passes),
                is_sampled=len(failures) + len(passes) < tally.count("pass", "fail"),
                is_new=facet in new,
            )
            for facet in list(named.values())[:MOST_NAMED]
        ]

    def _new_with(self, rise: Rise, tally: KeyTally) -> list[Facet]:
        """A sample can miss a rare value, so LangSmith is asked whether any earlier run had it."""
        earlier = self._of(tally.sample(["pass", "fail"], before=rise.since))
        onset = self._of(tally.sample(["pass", "fail"], since=rise.since, before=rise.since + NEAR + timedelta(days=1)))
        if not earlier:
            return []
        cut_off = max(rise.since - NEAR, tally.daily[0].date + timedelta(days=1))
        old = self._of(tally.sample(["pass", "fail"], before=cut_off))
        candidates = [facet for facet in commoner_in(onset, earlier) if not count_with(facet, old)]
        return [facet for facet in candidates[:MOST_NAMED] if self._is_absent(facet, cut_off)]

    def _is_absent(self, facet: Facet, before: date) -> bool:
        match = {"filter": facet.filter, "until": datetime.combine(before, time(), UTC)}
        try:
            return not start_times(self.feedback.api, self.feedback.project, 1, self.feedback.since, match)
        except Refused as refusal:  # a filter that this server cannot read proves nothing
            if refusal.status not in NO_SUCH_ROUTE:
                raise
            return False

    def _of(self, run_ids: Sequence[str]) -> list[set[Facet]]:
        api, project = self.feedback.api, self.feedback.project
        runs = runs_by_id(api, project, [run_id for run_id in run_ids if run_id not in self._by_run])
        by_trace: dict[str | None, set[Facet]] = defaultdict(set)
        for outline in outlines_of_traces(api, project, runs):
            by_trace[outline.get("trace_id")].update(_facets_of(outline))
        for run in runs:
            facets = by_trace[run.get("trace_id", run["id"])] | set(_facets_of(run))
            # With no child runs, a tool shows only in the run's messages.
            if not any(facet.kind == "tool" for facet in facets):
                facets |= {Facet("tool", name, "messages") for name in Reading(run).tools}
            self._by_run[run["id"]] = facets
        return [self._by_run[run_id] for run_id in run_ids if run_id in self._by_run]


def _has_a_contrast(tally: KeyTally) -> bool:
    return tally.has_verdicts and tally.count("fail") >= FEWEST_FAILURES and tally.count("pass") > 0


def _facets_of(run: Run) -> Iterator[Facet]:
    if run["run_type"] == "tool":
        yield Facet("tool", run["name"])
    if not run.get("parent_run_id"):  # frameworks tag each step with its position
        yield from (Facet("tag", str(tag)) for tag in run.get("tags") or [])
    for key, value in metadata_of(run).items():
        if not isinstance(value, str | int | float) or value == "":
            continue
        if key in _MODEL_KEYS:
            yield Facet("model", str(value), key)
        elif _VERSION_WORDS & {word.lower() for word in _WORD.findall(key)}:
            yield Facet("version", str(value), key)
