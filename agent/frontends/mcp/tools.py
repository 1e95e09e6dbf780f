"""The tools that need no word from the person. Each runs its work as a job, so that no call blocks for long."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from ...backtest.allowance import Allowance, AllowanceReached
from ...backtest.setup import set_up_file
from ...conversation import Conversation
from ...errors import EvalsmithError
from ...manage.inventory import inventory
from ...monitoring.reporting import report_on
from ...settings import Settings
from ...sources import open_source
from ...views.backtest import report_view
from ...views.inspection import inspection_view, tools_view
from ...views.report import report_view as live_report_view
from ...views.workspace import inventory_view
from ...workspace.connection import connect
from .jobs import Job, Jobs, Pages
from .open_sources import OpenSources
from .results import Awaited, Inspected, Page, Progress, Returned, Tested, paged, progress_of, still_working
from .terms import reworded

Call = Context[Any, Any]

AFTER_INSPECTING = (
    "Find runs with search_runs, read one with open_run, count with tally_runs, and try an evaluator with try_draft. "
    "To add one, call start. The scan sees only mechanical failures: for this application's own, call read_runs."
)


class Tools:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.jobs = Jobs()
        self.sources = OpenSources(settings)
        self.allowance = Allowance()
        """One for the server's life, or an assistant could spend any amount by repeating a call."""

    async def start(
        self,
        ctx: Call,
        project: str | None = None,
        dataset: str | None = None,
        traces: str | None = None,
        dry_run: bool = False,
        resume: str | None = None,
    ) -> Progress:
        """Begin the conversation that adds an evaluator to a LangSmith project or dataset. With neither, it suggests
        some. `traces` is the path of an export, for a dry run. `resume` is the id of one that was cut off."""

        def work() -> Pages:
            if resume:
                conversation = Conversation.resume(resume, settings=self.settings)
            else:
                source: Any = {"dataset": dataset, "traces": traces, "dry_run": dry_run}
                conversation = Conversation.start(project, **source, by="assistant", settings=self.settings)
            return partial(progress_of, conversation.turn, can_elicit(ctx))

        job = self.jobs.unfetched(resume) if resume else None
        return await self.result(ctx, Progress, job if job and job.is_running else self.jobs.add(work, resume))

    async def status(self, ctx: Call, conversation: str, page: int = 1) -> Progress:
        """Where a conversation stands, and further pages of its last result."""
        if job := self.jobs.unfetched(conversation):
            earlier = await self.result(ctx, Progress, job)
            if earlier.job:
                return earlier
        # Read afresh, since the user may have gone on in a terminal.
        job = self.jobs.add(lambda: partial(progress_of, self.open(conversation).turn, can_elicit(ctx)))
        return await self.result(ctx, Progress, job, page)

    async def wait(self, ctx: Call, job: str, page: int = 1) -> Awaited:
        """The result of a call that said "Still working", or that again. `page` gives the rest of a long result."""
        with self.as_tool_errors():
            return await self.result(ctx, Awaited, self.jobs.find(job), page)

    async def inspect(
        self,
        ctx: Call,
        project: str | None = None,
        traces: str | None = None,
        dataset: str | None = None,
        page: int = 1,
    ) -> Inspected:
        """Start here. What a project's traces (or the export at `traces`, or a dataset) hold: the tools called, what
        is already failing, and the fields. It reads the newest runs, which the other tools then look into."""

        def work() -> Pages:
            with self.sources.using((project, traces, dataset), afresh=page == 1) as source:
                inspection, _ = source.inspect()
            heading, *details, findings = inspection_view(project or dataset or "Traces", inspection)
            tools = tools_view(inspection.tools, inspection.scanned)
            blocks = [heading, *tools, findings, *(block for block in details if block not in tools)]
            return lambda page: Inspected(
                **paged(blocks, page).model_dump(exclude={"next"}),
                root_runs=inspection.root_runs,
                next=AFTER_INSPECTING,
            )

        return await self.result(ctx, Inspected, self.jobs.add(work), page)

    async def backtest(
        self,
        ctx: Call,
        file: str,
        project: str | None = None,
        traces: str | None = None,
        dataset: str | None = None,
        function: str | None = None,
        labels: str | None = None,
        pass_at: float | None = None,
        better: Literal["higher", "lower"] | None = None,
        failing: Sequence[str] | None = None,
        filter: str | None = None,
        limit: int | None = None,
        page: int = 1,
    ) -> Tested:
        """Test an evaluator file (.py, .js, .ts, or a judge's .yaml) on a project's runs, an export or a dataset.
        `function` picks one of several in the file. `labels` is a CSV file with run_id and label. `filter` aims it at
        a child run, as in eq(name, "book"). `failing` lists categories. A judge calls the
        user's model, within the $1 that it shares with try_draft."""

        def work() -> Pages:
            options: Any = {"function": function, "labels": labels, "pass_at": pass_at, "limit": limit}
            options |= {"better": better, "failing": failing and [*failing], "filter": filter}
            test = set_up_file(self.settings, file, project=project, traces=traces, dataset=dataset, **options)
            test.tester.allowance = self.allowance
            if not self.allowance.covers(quote := test.quote()):
                raise AllowanceReached(f"{quote.text} That is above what is allowed, so no call was made.")
            report = test.run()
            blocks = report_view(report)[::-1]  # the verdict and the problems first
            counts = {"verdict": report.verdict, "problems": len(report.problems), "warnings": len(report.warnings)}
            return lambda page: Tested.model_validate(paged(blocks, page).model_dump() | counts)

        return await self.result(ctx, Tested, self.jobs.add(work), page)

    async def report(self, ctx: Call, project: str | None = None, page: int = 1) -> Page:
        """What a project's live evaluators found: failures by day, whether they have risen and why, and recent ones.
        To correct, fix or pause one, call start."""

        def work() -> Pages:
            source = open_source(self.settings, project)
            found = report_on(self.settings, connect(self.settings), source.target)
            return partial(paged, live_report_view(found))

        return await self.result(ctx, Page, self.jobs.add(work), page)

    async def list(self, ctx: Call, page: int = 1) -> Page:
        """The workspace's evaluators, and where each is attached."""
        job = self.jobs.add(lambda: partial(paged, [inventory_view(inventory(connect(self.settings)))]))
        return await self.result(ctx, Page, job, page)

    def open(self, conversation: str) -> Conversation:
        return Conversation.open(conversation or "(blank)", settings=self.settings)

    async def result[Shape: Returned](self, ctx: Call, shape: type[Shape], job: Job, page: int = 1) -> Shape:
        """The job's result if it comes in time, and otherwise how to wait for it."""
        with self.as_tool_errors():
            pages = await job.fetch(lambda step, message: ctx.report_progress(step, message=message))
            result = pages(page) if pages else still_working(job.id, job.doing, job.conversation)
        return shape.model_validate(result.model_dump())

    @contextmanager
    def as_tool_errors(self) -> Iterator[None]:
        try:
            yield
        except AllowanceReached as reached:
            fewer = "" if self.allowance.was_reached else " Or set a lower `limit`."
            raise ToolError(f"{reached} Call allow_spending to ask the user for more.{fewer}") from None
        except (EvalsmithError, OSError) as error:
            raise ToolError(self.settings.without_keys(reworded(str(error)))) from None


def can_elicit(ctx: Call) -> bool:
    offered = ctx.client_capabilities.elicitation if ctx.client_capabilities else None
    return offered is not None and (offered.form is not None or offered.url is None)
