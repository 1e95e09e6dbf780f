"""Finding and opening runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..backtest.allowance import Allowance
from ..errors import BadInput
from ..evaluators.catalogue.scanning import FINDING_KINDS, flagged_in
from ..settings import Settings
from ..sources import Source
from ..traces.filter import parse_filter
from ..traces.masking import mask, masked, preview
from ..traces.reading.reader import Reader
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.run import canonical_id
from .matching import TextSearch, call_evidence

SHORTEST_ID_PREFIX = 6
RUNS_A_PAGE = 10

_NEVER_PRIVATE = ("id", "trace_id", "parent_run_id", "reference_example_id", "start_time", "end_time", "total_tokens")


class Hit(NamedTuple):
    reading: Reading
    evidence: str
    """Masked: why it matched."""


@dataclass
class Found:
    words: TextSearch
    keep: slice
    searched: int = 0
    matched: int = 0
    kept: list[tuple[Reading, str]] = field(default_factory=list)
    """Each with the call or the finding that it matched by, not masked."""

    def add(self, reading: Reading, sign: str) -> None:
        if self.keep.start <= self.matched < self.keep.stop:
            self.kept.append((reading, sign))
        self.matched += 1

    @cached_property
    def hits(self) -> list[Hit]:
        """To quote a run takes its whole masked transcript, so this waits until someone asks."""
        return [Hit(reading, self.words.quote(reading) or mask(sign)) for reading, sign in self.kept]


@dataclass
class Explorer:
    settings: Settings
    source: Source
    is_owner: bool = False
    """Only the owner may search for masked text. For anyone else, a search could confirm a guess at it."""
    seen: set[str] = field(default_factory=set)
    """The ids of the runs that have been shown, which alone can be cited."""
    allowance: Allowance = field(default_factory=Allowance)
    """What trying a judge is charged to."""

    def readings(self) -> Iterator[Reading]:
        for reader in self.source.readers():
            yield from map(reader.read, reader.runs)

    def search(
        self,
        *,
        text: str = "",
        tool: str = "",
        finding: str = "",
        matching: str = "",
        keep: slice = slice(0, RUNS_A_PAGE),
    ) -> Found:
        """Runs that meet every condition given. `keep` says which of the matches to return."""
        if finding and finding not in FINDING_KINDS:
            raise BadInput(f"There is no finding {finding!r}. The kinds are: {', '.join(FINDING_KINDS)}.")
        passes = parse_filter(matching)
        words = TextSearch(text, self.is_owner)
        # Every run repeats its system prompt, so a match there counts only if there is no other.
        found, in_prompts = Found(words, keep), Found(TextSearch(text, self.is_owner, in_system_prompt=True), keep)
        for reader in self.source.readers():
            found.searched += len(reader.runs)
            flagged = _evidence_by_run(reader, finding)
            for run in reader.runs:
                if finding and run["id"] not in flagged:
                    continue
                if not words.may_be_in(run):
                    continue
                if matching and not passes(run if self.is_owner else masked_run(run)):
                    continue
                reading = reader.read(run)
                call = call_evidence(reading, tool, must_fail=finding == "failed_tool")
                if call is None:
                    continue
                sign = call or flagged.get(run["id"], "")
                if words.is_in(reading):
                    found.add(reading, sign)
                elif not found.matched and in_prompts.words.is_in(reading):
                    in_prompts.add(reading, sign)
        if not found.matched:
            found = replace(in_prompts, searched=found.searched)
        self.seen.update(reading.run["id"] for reading, _ in found.kept)
        return found

    def open(self, run_id: str) -> Reading:
        """A root or a child run, by its id or an unambiguous start of it."""
        reader, root, run = self._find(run_id)
        self.seen.add(root["id"])
        return reader.read(self.source.with_children(root)) if run is root else Reading(run)

    def run_named(self, run_id: str) -> Run:
        return self._find(run_id)[2]

    def group_of(self, run_id: str | None) -> Reader:
        """The runs of the same application as this one; with none named, the largest group."""
        if run_id:
            reader, root, run = self._find(run_id)
            return reader if run is root else Reader([run])
        for reader in self.source.readers():
            return reader
        raise BadInput(self.source.why_empty)

    def _find(self, run_id: str) -> tuple[Reader, Run, Run]:
        """Its group, its root, and the run itself."""
        run_id = canonical_id(run_id.strip())
        near = []
        for reader in self.source.readers():
            for root in reader.runs:
                for run in (root, *root.get("children", ())):
                    if run["id"] == run_id:
                        return reader, root, run
                    if len(run_id) >= SHORTEST_ID_PREFIX and run["id"].startswith(run_id):
                        near.append((reader, root, run))
        if older := self.source.look_up(run_id):
            return Reader([older]), older, older
        if len(near) > 1:
            raise BadInput(f"The ids of {len(near)} runs start with {run_id}. Give more of it.")
        if not near:
            raise BadInput(f"{self.source.target.name} has no run with the id {preview(run_id, 80)!r}.")
        return near[0]


def masked_run(run: Run) -> Run:
    """Without its children, which no evaluator or filter is given."""
    private = {key: value for key, value in run.items() if key not in (*_NEVER_PRIVATE, "children")}
    return dict(masked(private)) | {key: run[key] for key in _NEVER_PRIVATE if key in run}


def _evidence_by_run(reader: Reader, finding: str) -> dict[str, str]:
    if not finding:
        return {}
    return {each.run["id"]: each.evidence for each in flagged_in(reader, finding)}
