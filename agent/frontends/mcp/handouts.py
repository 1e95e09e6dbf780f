"""Runs handed to an assistant to read, page by page, and the checks on what it says of them."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from ...common.display import Facts
from ...common.plain_text import page_numbered, pages_of
from ...discovery.discoverer import Discoverer
from ...discovery.findings import Discovery
from ...discovery.notebook import Claim
from ...discovery.requests import Cluster, Observation
from ...errors import BadInput
from ...traces.transcript import numbered
from .exploring import PAGE_BYTES
from .results import as_text

LONG_PROMPT = 500


class ReadersFinding(Observation):
    run_id: str
    mode: str = Field(min_length=1, description="The kind of failure, in two to six plain words. Reuse names exactly")
    description: str = Field(description="Of the mode: one sentence that would let a stranger spot it in another run")


@dataclass
class HandoutPage:
    text: str = ""
    run_ids: list[str] = field(default_factory=list)
    """The runs that are not whole without it."""


@dataclass
class Receipt:
    """What came of one report."""

    standing: Discovery
    dropped: list[ReadersFinding]
    not_handed: list[str]
    """Runs that the assistant spoke of without having been handed them whole."""


class Handout:
    def __init__(self, discoverer: Discoverer, run_ids: Sequence[str]) -> None:
        self.id, self.discoverer = secrets.token_hex(4), discoverer
        self._run_ids = run_ids
        self.pages = _pages(discoverer, run_ids)
        self._handed: set[int] = set()
        self._reported: dict[str, list[tuple[ReadersFinding, Claim]]] = {}
        self._reporting = threading.Lock()

    def hand(self, page: int) -> str:
        text = page_numbered(page, self.pages).text
        self._handed.add(page)
        return text

    @property
    def pages_left(self) -> list[int]:
        return [page for page in range(1, len(self.pages) + 1) if page not in self._handed]

    @property
    def unreported(self) -> list[str]:
        return [run_id for run_id in self._handed_whole if run_id not in self._reported]

    def take(self, findings: Sequence[ReadersFinding], sound: Sequence[str]) -> Receipt:
        """Findings add to those reported before, and to call a run sound takes its findings back.

        A run whose every finding is dropped stays unread: to count it as sound would lower the rates.
        """
        faulted = [finding.run_id for finding in findings]
        if both := set(faulted) & set(sound):
            raise BadInput(f"Run {min(both)} has a finding and is also in `sound`. Nothing was kept; say which it is.")
        with self._reporting:
            whole = self._handed_whole
            now: dict[str, list[tuple[ReadersFinding, Claim]]] = {run_id: [] for run_id in sound if run_id in whole}
            dropped = []
            for finding in (each for each in findings if each.run_id in whole):
                if claim := self.discoverer.claim(finding.run_id, finding):
                    earlier = self._reported.get(finding.run_id, [])
                    now.setdefault(finding.run_id, list(earlier)).append((finding, claim))
                else:
                    dropped.append(finding)
            kept = [pair for pairs in now.values() for pair in pairs]
            clusters = [
                Cluster(name=finding.mode, description=finding.description, claims=[number])
                for number, (finding, _) in enumerate(kept, start=1)
            ]
            self.discoverer.keep(now, [claim for _, claim in kept], clusters)
            self._reported |= now
            standing = self.discoverer.standing().model_copy(update={"dropped": len(dropped)})
        return Receipt(standing, dropped, [each for each in dict.fromkeys([*faulted, *sound]) if each not in whole])

    @property
    def _handed_whole(self) -> list[str]:
        unseen = {run_id for page in self.pages_left for run_id in self.pages[page - 1].run_ids}
        return [run_id for run_id in self._run_ids if run_id not in unseen]


def _pages(discoverer: Discoverer, run_ids: Sequence[str]) -> list[HandoutPage]:
    """Short runs share a page, and only a run that is longer than a page is split."""
    pages: list[HandoutPage] = []
    for block, belongs_to in _blocks(discoverer, run_ids):
        text = as_text([Facts(facts=block.facts)])
        parts = pages_of(discoverer.settings.without_keys(text), PAGE_BYTES)
        for number, part in enumerate(parts, start=1):
            title = f"{block.title}, part {number} of {len(parts)}" if len(parts) > 1 else block.title
            titled = f"{title}\n{part}\n\n"
            if not pages or len((pages[-1].text + titled).encode(errors="replace")) > PAGE_BYTES:
                pages.append(HandoutPage())
            pages[-1].text += titled
            pages[-1].run_ids += belongs_to
    return pages


def _blocks(discoverer: Discoverer, run_ids: Sequence[str]) -> Iterator[tuple[Facts, list[str]]]:
    """Each with the runs that it belongs to. A system prompt comes once, or it could fill half of the context."""
    runs_by_prompt: dict[str, list[str]] = defaultdict(list)
    for run_id in run_ids:
        for passage in discoverer.transcript(run_id):
            if passage.part == "system" and len(passage.body) >= LONG_PROMPT:
                runs_by_prompt[passage.body].append(run_id)
    shared = [prompt for prompt, users in runs_by_prompt.items() if len(users) > 1]
    titles = {prompt: f"System prompt {number}" for number, prompt in enumerate(shared, start=1)}
    for prompt, title in titles.items():
        yield Facts(title=title, facts={"system": prompt}), runs_by_prompt[prompt]
    for run_id in run_ids:
        lines = numbered(discoverer.transcript(run_id))
        facts = {heading: f"(see {titles[body]})" if body in titles else body for heading, body in lines.items()}
        yield Facts(title=f"Run {run_id}", facts=facts), [run_id]
