"""The `read_runs` and `report_findings` tools: discovery with the assistant as its reader, so with no model key."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from ...common.display import Block, Facts, Table, Text, counted
from ...common.plain_text import as_data
from ...discovery.discoverer import MOST_RUNS, Discoverer
from ...discovery.notebook import Notebook
from ...discovery.requests import instructions_for
from ...errors import BadInput
from ...steps.discovery_state import DISCOVER
from ...traces.masking import preview
from ...views.discovery import modes_view
from .exploring import SOURCES
from .handouts import Handout, ReadersFinding, Receipt
from .jobs import Pages
from .results import Discovered, Handed, ModeSummary, as_text
from .tools import Call, Tools

USUAL_RUNS = 20
"""Fewer than a model of our own reads, since they share one context. Half are at random: just enough for a rate."""
MOST_HANDOUTS = 8
MOST_LISTED = 10
LISTED_CHARACTERS = 80


class ReadingTools:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._handouts: dict[str, Handout] = {}

    async def read_runs(
        self,
        ctx: Call,
        project: Annotated[str | None, Field(description=SOURCES["project"])] = None,
        traces: Annotated[str | None, Field(description=SOURCES["traces"])] = None,
        dataset: Annotated[str | None, Field(description=SOURCES["dataset"])] = None,
        limit: Annotated[int, Field(ge=1, le=MOST_RUNS)] = USUAL_RUNS,
        again: Annotated[bool, Field(description="Also draw runs that have been read before")] = False,
        batch: Annotated[str | None, Field(description="For the further pages of runs already drawn")] = None,
        page: int = 1,
    ) -> Handed:
        """Find the failures that are particular to this application, which a scan cannot see. It draws runs that
        nobody has read, and hands them to you whole, with instructions. Tell report_findings what you find."""

        def work() -> Pages:
            if batch:
                return partial(self._handed, self._handout(batch))
            if page != 1:
                raise BadInput("For a further page, give the `batch` that came with the first.")
            with self._tools.sources.using((project, traces, dataset)) as source:
                discoverer = Discoverer(self._tools.settings, source)
                handout = Handout(discoverer, discoverer.draw(limit, more=not again))
            self._handouts[handout.id] = handout
            for oldest in list(self._handouts)[:-MOST_HANDOUTS]:
                self._handouts.pop(oldest, None)
            return partial(self._handed, handout)

        return await self._tools.result(ctx, Handed, self._tools.jobs.add(work), page)

    async def report_findings(
        self,
        ctx: Call,
        batch: Annotated[str, Field(description="As read_runs gave it")],
        findings: Sequence[ReadersFinding] = (),
        sound: Annotated[Sequence[str], Field(description="The ids of the runs in which you found no failure")] = (),
    ) -> Discovered:
        """Report on runs that read_runs handed you, all at once or a few at a time. A finding whose quotation is not
        in its run is dropped. Gives the failure modes so far, with rates. Only the user can confirm or dismiss one."""

        def work() -> Pages:
            handout = self._handout(batch)
            receipt = handout.take(findings, sound)
            result = Discovered(
                text=self._tools.settings.without_keys(as_text(_receipt_view(receipt))),
                next=_after_reporting(handout, receipt),
                read=receipt.standing.read,
                dropped=receipt.standing.dropped,
                modes=[ModeSummary.of(mode) for mode in receipt.standing.modes],
            )
            return lambda _: result

        return await self._tools.result(ctx, Discovered, self._tools.jobs.add(work))

    def _handout(self, batch: str) -> Handout:
        if batch not in self._handouts:
            raise BadInput(
                f"There is no batch {batch!r}; the server may have been restarted. What was reported is kept. "
                "Call read_runs with no batch, for the runs that are still unread."
            )
        return self._handouts[batch]

    def _handed(self, handout: Handout, page: int) -> Handed:
        text = as_data(handout.hand(page).strip())
        instructions = _instructions(handout.discoverer.notebook) if page == 1 else ""
        step = "Call report_findings with this batch, your findings, and in `sound` the ids of the other runs."
        if left := handout.pages_left:
            step = f"{_next_page(handout, left[0])} You may call report_findings on the runs that you have seen whole."
        return Handed(
            text=text,
            instructions=self._tools.settings.without_keys(instructions),
            batch=handout.id,
            page=page,
            pages=len(handout.pages),
            next=step,
        )


def _instructions(notebook: Notebook) -> str:
    told = f"Do this for each run.\n\n{instructions_for(notebook)}"
    if not notebook.modes:
        return told
    known = as_text([Facts(facts={mode.name: mode.description for mode in notebook.modes})])
    return f"{told}\n\nWhere a finding is of one of these modes, give it that name:\n{as_data(known)}"


def _receipt_view(receipt: Receipt) -> list[Block]:
    blocks = modes_view(receipt.standing)
    if receipt.dropped:
        rows = [[each.run_id, preview(each.quote, LISTED_CHARACTERS)] for each in receipt.dropped[:MOST_LISTED]]
        blocks.append(Table(title="Dropped", columns=["Run", "Quotation"], rows=rows))
    if receipt.not_handed:
        ignored = counted(len(receipt.not_handed), "run")
        blocks.append(
            Text(text=f"Ignored {ignored} that this batch has not handed whole: {_some(receipt.not_handed)}.")
        )
    return blocks


def _after_reporting(handout: Handout, receipt: Receipt) -> str:
    steps = []
    if receipt.dropped:
        steps.append("Report each dropped finding again with its problem and the run's exact words, if it is real.")
    if unreported := handout.unreported:
        steps.append(f"These count as read only once they have a finding or are in `sound`: {_some(unreported)}.")
    if left := handout.pages_left:
        steps.append(_next_page(handout, left[0]))
    if unreported or left:
        return " ".join(steps)
    if receipt.standing.modes:
        steps.append(
            "Show the user each mode with its rate and a quotation. You cannot confirm or dismiss one. For the user "
            f'to do that, call start on the same runs and answer "{DISCOVER}": they are then asked directly. '
            "To make an evaluator of a mode, give answer one proposal with its runs as `evidence`, and a draft."
        )
    else:
        steps.append("Tell the user how many runs you read, and that no failure mode came of them.")
    if receipt.standing.unread:
        steps.append(f"For more of the {receipt.standing.unread:,} unread, call read_runs with no batch.")
    return " ".join(steps)


def _next_page(handout: Handout, page: int) -> str:
    return f"Call read_runs with batch {handout.id} and page {page}."


def _some(run_ids: Sequence[str]) -> str:
    listed = ", ".join(preview(run_id, LISTED_CHARACTERS) for run_id in run_ids[:MOST_LISTED])
    return f"{listed} and {len(run_ids) - MOST_LISTED} more" if len(run_ids) > MOST_LISTED else listed
