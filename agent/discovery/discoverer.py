"""Has runs read, keeps the claims whose quotations are real, and groups them into modes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..backtest.allowance import Allowance, Quote, quote_for
from ..backtest.tokens import Tokens
from ..common.display import counted
from ..errors import BadInput, InfrastructureError
from ..llm.client import Messages
from ..settings import Settings
from ..sources import Source
from ..traces.masking import mask, preview
from ..traces.reading.roles import Reading
from ..traces.transcript import Passage, transcript_of
from . import drawing
from .calls import Caller
from .findings import Discovery, discovery_of
from .notebook import Claim, Mode, Notebook
from .passages import find_quote, parts_of
from .requests import Cluster, Clusters, Observation, Observations, grouping_request, instructions_for, reading_request

USUAL_RUNS = 50
MOST_RUNS = 500
GROUPING_TOKENS_A_RUN = Tokens(60, 10)
LONGEST_NAME, LONGEST_SENTENCE = 60, 400


@dataclass
class Discoverer:
    settings: Settings
    source: Source
    allowance: Allowance = field(default_factory=Allowance)
    _transcripts: dict[str, list[Passage]] = field(default_factory=dict)

    @cached_property
    def notebook(self) -> Notebook:
        name = self.source.target.name
        if self.source.api is None and self.readings:  # many applications' exports are called runs.jsonl
            [(application, _)] = Counter(each.run["name"] for each in self.readings.values()).most_common(1)
            name = f"{name} {mask(application)}"
        return Notebook.open(self.settings.folder, name)

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """The runs that `inspect` scans: of a large export, a uniform sample."""
        readings = (reading for reader in self.source.sample_readers() for reading in reader.readings)
        return {reading.run["id"]: reading for reading in readings if not reading.run.get("pending")}

    def transcript(self, run_id: str) -> list[Passage]:
        if run_id not in self._transcripts:
            reading = self.readings[run_id]
            if reading.run.get("children_unread"):  # the sample had no room for its steps
                reading = reading.of(self.source.with_children(reading.run))
            self._transcripts[run_id] = transcript_of(reading)
        return self._transcripts[run_id]

    def draw(self, limit: int = USUAL_RUNS, *, more: bool = False) -> list[str]:
        """With `more`, runs not read before, half of them like those of the confirmed modes."""
        if not 1 <= limit <= MOST_RUNS:
            raise BadInput(f"The limit must be from 1 to {MOST_RUNS}.")
        if not self.readings:
            raise BadInput(self.source.why_empty)
        confirmed = {claim.run_id for mode in self.notebook.modes if mode.status == "confirmed" for claim in mode.runs}
        done, like = (set(self.notebook.read), confirmed) if more else (set(), set())
        if not (drawn := drawing.draw(list(self.readings.values()), limit, done, like)):
            raise BadInput("Every run has been read.")
        return [reading.run["id"] for reading in drawn]

    def quote(self, run_ids: Sequence[str]) -> Quote:
        calls = self._reader.unpaid([request for _, request in self._requests(run_ids)])
        if not calls:
            return Quote()
        calls.append(Tokens(GROUPING_TOKENS_A_RUN.sent * len(run_ids), GROUPING_TOKENS_A_RUN.received * len(run_ids)))
        return quote_for(f"Reading {counted(len(run_ids), 'run')}", self.settings.model, calls)

    def read(self, run_ids: Sequence[str]) -> Discovery:
        requests = self._requests(run_ids)
        replies = self._reader.ask([request for _, request in requests], "Reading")
        observed: dict[str, list[Observation]] = {run_id: [] for run_id in run_ids}
        failed: dict[str, Exception] = {}
        for (run_id, _), reply in zip(requests, replies, strict=True):
            if isinstance(reply, Exception):
                failed[run_id] = reply
            else:
                observed[run_id] += reply.failures
        reason = str(next(iter(failed.values()), ""))
        if len(failed) == len(run_ids):
            raise InfrastructureError(f"The model could read none of the runs: {reason}")
        observed = {run_id: seen for run_id, seen in observed.items() if run_id not in failed}
        claims, dropped = self.checked(observed)
        unsettled = {run_id for run_id, seen in observed.items() if seen} - {claim.run_id for claim in claims}
        # The modes that the owner has not touched are formed afresh, from their old claims and the new.
        claims += [each for mode in self._unreviewed for each in mode.claims if each.run_id not in observed]
        claims.sort(key=lambda claim: claim.run_id)
        ungrouped = self.keep(observed, claims, self._clusters(claims), regroups=True, unsettled=unsettled)
        extra = {"dropped": dropped, "ungrouped": ungrouped, "unreadable": list(failed), "reason": reason}
        return self.standing().model_copy(update=extra)

    def checked(self, observed: Mapping[str, Sequence[Observation]]) -> tuple[list[Claim], int]:
        """The claims whose quotation is in their run, and how many were dropped."""
        claims = [self.claim(run_id, each) for run_id, seen in observed.items() for each in seen]
        return [claim for claim in claims if claim], claims.count(None)

    def claim(self, run_id: str, seen: Observation) -> Claim | None:
        found = find_quote(seen.quote, self.transcript(run_id))
        if not (found and seen.problem.strip()):
            return None
        problem = preview(seen.problem, LONGEST_SENTENCE)
        return Claim(run_id=run_id, quote=found[1], problem=problem, is_doubtful=seen.is_doubtful)

    def keep(
        self,
        read: Collection[str],
        claims: Sequence[Claim],
        clusters: Sequence[Cluster],
        *,
        regroups: bool = False,
        unsettled: Collection[str] = (),
    ) -> list[Claim]:
        """The new claims replace older ones on the runs `read`. Gives those that are in no cluster."""
        notebook, left = self.notebook, dict(enumerate(claims, start=1))
        with notebook.editing():
            notebook.read = list(dict.fromkeys([*notebook.read, *read]))
            notebook.unsettled = sorted(set(notebook.unsettled).difference(read).union(unsettled))
            notebook.modes = [mode for mode in notebook.modes if mode.is_reviewed or not regroups]
            for mode in notebook.modes:
                mode.claims = [each for each in mode.claims if each.run_id not in read or each.run_id in mode.rulings]
            for cluster in clusters:
                if members := [left.pop(number) for number in dict.fromkeys(cluster.claims) if number in left]:
                    self._mode_for(cluster).add(members)
            notebook.modes = [mode for mode in notebook.modes if mode.claims or mode.is_reviewed]
        return list(left.values())

    def standing(self) -> Discovery:
        """What has been found so far, at no cost."""
        at_random = drawing.random_part(list(self.readings.values()), self.notebook.read)
        return discovery_of(self.notebook, self.readings, set(at_random))

    @cached_property
    def _reader(self) -> Caller[Observations]:
        return Caller(self.settings, self.allowance, Observations)

    @property
    def _unreviewed(self) -> list[Mode]:
        return [mode for mode in self.notebook.modes if not mode.is_reviewed]

    def _requests(self, run_ids: Sequence[str]) -> list[tuple[str, Messages]]:
        told = instructions_for(self.notebook)
        return [(each, reading_request(told, part)) for each in run_ids for part in parts_of(self.transcript(each))]

    def _clusters(self, claims: Sequence[Claim]) -> list[Cluster]:
        if not claims:
            return []
        request = grouping_request(claims, [mode for mode in self.notebook.modes if mode.is_reviewed])
        [reply] = Caller(self.settings, self.allowance, Clusters).ask([request], "Grouping the findings")
        if isinstance(reply, Exception):
            raise InfrastructureError(f"The model could not group its findings: {reply}. Its readings are cached.")
        return reply.modes

    def _mode_for(self, cluster: Cluster) -> Mode:
        name = preview(cluster.name, LONGEST_NAME) or "Unnamed"
        if not self.notebook.find(name):
            self.notebook.modes.append(Mode(name=name, description=preview(cluster.description, LONGEST_SENTENCE)))
        return self.notebook.mode(name)
