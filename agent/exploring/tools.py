"""The four tools, written once for the model and for IDE assistants. A docstring here is what they are told."""

import re
from abc import ABC, abstractmethod
from itertools import islice
from typing import ClassVar

from pydantic import Field

from ..common.display import Block, Table, Text, counted
from ..common.plain_text import as_data, page_numbered, pages_of, plain_text
from ..common.records import Data
from ..errors import BadInput
from ..traces.masking import preview, visible
from ..views.backtest import remarks_view, results_view
from ..views.transcript import found_view, transcript_view
from .explorer import RUNS_A_PAGE, Explorer
from .tally import for_tally, tally
from .trying import MOST_RUNS_JUDGED, try_draft

MOST_RUNS_TALLIED = 1000
VALUES_SHOWN = 120
IDS_SHOWN = 3
FLAGGED_NAMED = 20


class Tool(Data, ABC):
    name: ClassVar[str]

    page: int = Field(1, ge=1, description="For the rest of a long result")

    @property
    @abstractmethod
    def doing(self) -> str:
        """For the screen."""

    @abstractmethod
    def blocks(self, explorer: Explorer) -> list[Block]: ...

    def result(self, explorer: Explorer, page_bytes: int) -> str:
        """Masked, bounded, and marked as data."""
        pages = pages_of(visible(plain_text(self.blocks(explorer))), page_bytes)
        rest = f"\nThis is page {self.page} of {len(pages)}." if len(pages) > 1 else ""
        return as_data(page_numbered(self.page, pages)) + rest


class SearchRuns(Tool):
    """Find the runs that meet every condition given. With none, lists runs. Ten to a page."""

    name = "search_runs"

    text: str = Field("", description="Words in the transcript, in any case. System prompts are searched last")
    tool: str = Field("", description="The name of a tool that the run called")
    finding: str = Field("", description="A kind of failure from the scan, such as failed_tool or empty_answer")
    filter: str = Field("", description='A LangSmith filter, such as and(eq(name, "x"), has(tags, "y"))')

    @property
    def doing(self) -> str:
        conditions = " ".join(filter(None, [self.text, self.tool, self.finding, self.filter]))
        return f"Searching runs for {preview(conditions, 80)}" if conditions else "Listing runs"

    def blocks(self, explorer: Explorer) -> list[Block]:
        keep = slice((self.page - 1) * RUNS_A_PAGE, self.page * RUNS_A_PAGE)
        found = explorer.search(text=self.text, tool=self.tool, finding=self.finding, matching=self.filter, keep=keep)
        return [*found_view(found.searched, found.matched, found.hits, keep.start), *_window(explorer)]

    def result(self, explorer: Explorer, page_bytes: int) -> str:
        """Its pages are of runs, so what does not fit is left out."""
        first, *rest = pages_of(visible(plain_text(self.blocks(explorer))), page_bytes)
        return as_data(first) + ("\nThe rest of this page did not fit. Narrow the search." if rest else "")


class OpenRun(Tool):
    """Read one run's whole transcript: turns, tool calls with their results, documents and child steps."""

    name = "open_run"

    run_id: str = Field(description="Of a run, or of one of its child steps")

    @property
    def doing(self) -> str:
        return f"Reading run {preview(self.run_id, 80)}"

    def blocks(self, explorer: Explorer) -> list[Block]:
        return [transcript_view(explorer.open(self.run_id))]


class TallyRuns(Tool):
    """Count something over the runs. Use this for every number that you state.

    `code` is Python (standard library only) that defines tally(run), which returns a value, a list of values to count
    one by one, or None to skip the run. Values are cut at 160 characters.
    `run` is a dict: id, name, start_time (ISO text or None), tags, inputs, outputs, error, request, answer,
    calls (of its own turn, each with name, args, result and failed) and turns (the whole transcript in order,
    each with part, title, text, result and failed; part is system, user, assistant, tool or document).
    """

    name = "tally_runs"

    code: str

    @property
    def doing(self) -> str:
        return "Counting over the runs"

    def blocks(self, explorer: Explorer) -> list[Block]:
        if not re.search(r"^(def tally\(|tally *=)", self.code, re.MULTILINE):
            raise BadInput("The code must define tally(run).")
        readings = list(islice(explorer.readings(), MOST_RUNS_TALLIED + 1))
        values, crashes, left_out = tally(self.code, [for_tally(each) for each in readings[:MOST_RUNS_TALLIED]])
        rows = []
        for each in values[:VALUES_SHOWN]:
            explorer.seen.update(each.run_ids[:IDS_SHOWN])
            rows.append([each.value, str(each.times), str(len(each.run_ids)), ", ".join(each.run_ids[:IDS_SHOWN])])
        columns = ["Value", "Times", "Runs", "Such as"]
        blocks: list[Block] = [Table(title=_counted_on(len(readings)), columns=columns, rows=rows)]
        if hidden := left_out + len(values[VALUES_SHOWN:]):
            blocks.append(Text(text=f"Not shown: {counted(hidden, 'more value')}. Return fewer kinds of value."))
        if crashes:
            blocks.append(Text(text=f"It crashed on {counted(len(crashes), 'run')}: {preview(crashes[0], 300)}"))
        return [*blocks, *_window(explorer)]


class TryDraft(Tool):
    """Run a draft evaluator on the masked runs, and see what it flags. Nothing is saved or written."""

    name = "try_draft"

    draft: str = Field(description="Python that defines perform_eval, or a judge's YAML with rubric and variables")
    run_ids: list[str] = Field([], description=f"Only these runs. A judge is tried on {MOST_RUNS_JUDGED} at most")
    filter: str = Field("", description='To try it on child runs, a filter for them, such as eq(name, "search")')

    @property
    def doing(self) -> str:
        return "Trying a draft"

    def blocks(self, explorer: Explorer) -> list[Block]:
        report, left_out = try_draft(explorer, self.draft, self.run_ids, self.filter)
        flagged = report.flagged_ids
        shown = [each.result.run_id for each in (*report.worst, *report.of_each_category)]
        explorer.seen.update([*flagged[:FLAGGED_NAMED], *shown])
        blocks = [*remarks_view(report.problems, report.warnings), *results_view(report)]
        if flagged:
            blocks.append(Text(text=f"It flags {len(flagged)}, such as: {', '.join(flagged[:FLAGGED_NAMED])}"))
        blocks.append(Text(text="It was given masked text, so a check for private data will flag more for real."))
        if left_out:
            blocks.append(Text(text=f"It was not tried on {counted(left_out, 'more run')}. Choose some with run_ids."))
        return blocks


TOOLS: tuple[type[Tool], ...] = (SearchRuns, OpenRun, TallyRuns, TryDraft)


def _counted_on(count: int) -> str:
    if count > MOST_RUNS_TALLIED:
        return f"Counted on only the first {MOST_RUNS_TALLIED:,} runs"
    return f"Counted on {counted(count, 'run')}"


def _window(explorer: Explorer) -> list[Block]:
    window = explorer.source.window
    return [Text(text=window, tone="quiet")] if window else []
