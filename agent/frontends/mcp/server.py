"""Serves the conversation to an IDE assistant. The assistant can answer and draft, but only the person approves."""

import asyncio
from collections.abc import Callable
from itertools import count
from typing import Annotated, Any

from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.resources import TextResource
from mcp_types import ToolAnnotations
from pydantic import BaseModel, Field

from ... import api
from ...common import progress, texts
from ...conversation import Conversation
from ...errors import EvalsmithError
from ...evaluators.candidates import Proposal
from ...manage.inventory import inventory
from ...settings import Settings
from ...sources import connect
from ...steps.questions import Question, explicit
from ...views.backtest import report_view
from ...views.inspection import inspection_view
from ...views.workspace import inventory_view
from .results import Inspected, Page, Progress, Tested, as_text, paged, progress_of

READS = ToolAnnotations(read_only_hint=True)
Call = Context[Any, Any]


class Approval(BaseModel):
    approve: bool = Field(title="I approve exactly this")
    change: str = Field("", title="Or say what to change")


class Reply(BaseModel):
    answer: str = Field(title="Your answer")


class Tools:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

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

        def begin() -> Conversation:
            if resume:
                return Conversation.resume(resume, settings=self.settings)
            source: Any = {"dataset": dataset, "traces": traces, "dry_run": dry_run}
            return Conversation.start(project, **source, by="assistant", settings=self.settings)

        return await self.run(ctx, lambda: progress_of(begin().turn, _can_elicit(ctx)))

    async def status(self, ctx: Call, conversation: str, page: int = 1) -> Progress:
        """Where a conversation stands, and further pages of its last result."""
        return await self.run(ctx, lambda: progress_of(self.open(conversation).turn, _can_elicit(ctx), page))

    async def inspect(
        self, ctx: Call, project: str | None = None, traces: str | None = None, page: int = 1
    ) -> Inspected:
        """What a project's traces (or the export at `traces`) hold, and what is already failing in them."""

        def work() -> Inspected:
            inspection = api.inspect(project, traces=traces, settings=self.settings)
            heading, *details, findings = inspection_view(project or "Traces", inspection)
            return Inspected(**paged([heading, findings, *details], page).model_dump(), root_runs=inspection.root_runs)

        return await self.run(ctx, work)

    async def backtest(
        self,
        ctx: Call,
        file: str,
        project: str | None = None,
        traces: str | None = None,
        labels: str | None = None,
        pass_at: float | None = None,
        limit: int | None = None,
        page: int = 1,
    ) -> Tested:
        """Test an evaluator file (.py, .js, .ts, or a judge's .yaml) on a project's runs or an export. `labels` is a
        CSV file with run_id and label. A judge calls the user's model, and is refused above $1."""

        def work() -> Tested:
            options: Any = {"traces": traces, "labels": labels, "pass_at": pass_at, "limit": limit}
            report = api.backtest(file, project, **options, settings=self.settings)
            shown = paged(report_view(report)[::-1], page)  # the verdict and the problems first
            return Tested(**shown.model_dump(), problems=len(report.problems), warnings=len(report.warnings))

        return await self.run(ctx, work)

    async def list(self, ctx: Call, page: int = 1) -> Page:
        """The workspace's evaluators, and where each is attached."""
        return await self.run(ctx, lambda: paged([inventory_view(inventory(connect(self.settings)))], page))

    def open(self, conversation: str) -> Conversation:
        return Conversation.open(conversation or "(blank)", settings=self.settings)

    async def run[T](self, ctx: Call, work: Callable[[], T]) -> T:
        loop, steps = asyncio.get_running_loop(), count(1)

        def tell(message: str) -> None:
            asyncio.run_coroutine_threadsafe(ctx.report_progress(next(steps), message=message), loop)

        try:
            with progress.listening(tell):
                return await asyncio.to_thread(work)
        except (EvalsmithError, OSError) as error:
            raise ToolError(self.settings.without_keys(str(error))) from None


def answer_tool(tools: Tools) -> Callable[..., Any]:
    async def ask_person(
        ctx: Call, conversation: str, question: str, text: str, draft: str | None
    ) -> Elicit[Any] | None:
        """Changes nothing, because the SDK may run it twice."""
        asked = await tools.run(ctx, lambda: tools.open(conversation).expect(question))
        if not (_is_for_person(asked, text, draft) and _can_elicit(ctx)):
            return None
        choices = f" ({', '.join(option.value for option in asked.options)})" if asked.options else ""
        return Elicit(
            f"{as_text(asked.details)}\n\n{asked.text}{choices}".strip(), Approval if asked.is_approval else Reply
        )

    async def answer(
        ctx: Call,
        conversation: str,
        question: Annotated[str, Field(description="The id of the open question")],
        said: Annotated[ElicitationResult[Any], Resolve(ask_person)],
        text: Annotated[str, Field(description="The user's words; blank for the default. It cannot approve")] = "",
        proposals: Annotated[list[Proposal] | None, Field(description="Two or three of your own, at `choice`")] = None,
        draft: Annotated[str | None, Field(description="Python with perform_eval, or a judge's YAML")] = None,
    ) -> Progress:
        """Answer the open question. One that is `for_person` is put to the user directly, and their approval may write
        to LangSmith. At `approve_config`, `text` or `draft` can ask for a change instead."""

        def work() -> Progress:
            opened = tools.open(conversation)
            asked = opened.expect(question)
            if not _is_for_person(asked, text, draft):
                turn = opened.answer(text, question=question, by="assistant", proposals=proposals, draft=draft)
            elif isinstance(said, AcceptedElicitation) and said.data:
                turn = opened.answer(_words(said.data), question=question, by="person")
            else:
                why = "The user gave no answer" if _can_elicit(ctx) else "Only the user can answer this"
                turn = opened.turn.model_copy(update={"rejected": f"{why}, so nothing changed."})
            return progress_of(turn, _can_elicit(ctx))

        return await tools.run(ctx, work)

    return answer


def build_server(settings: Settings) -> MCPServer:
    server = MCPServer("evalsmith", instructions=texts.prompt("assistant"), log_level="WARNING")
    tools = Tools(settings)
    server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False))(tools.start)
    server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=True))(answer_tool(tools))
    for tool in (tools.status, tools.inspect, tools.backtest, tools.list):
        server.tool(annotations=READS)(tool)
    for name in texts.REFERENCES:
        uri = f"evalsmith://references/{name}"
        server.add_resource(TextResource(uri=uri, name=name, mime_type="text/markdown", text=texts.reference(name)))

    @server.prompt()
    def add_evaluator(project: str = "") -> str:
        """Add an evaluator to a LangSmith project."""
        return f"Add an evaluator to my LangSmith project {project}".strip() + f".\n\n{texts.prompt('assistant')}"

    return server


def _is_for_person(question: Question, text: str, draft: str | None) -> bool:
    asks_for_change = question.key == "approve_config" and (draft or (text.strip() and explicit(text) is None))
    return question.person_only and not asks_for_change


def _words(said: Approval | Reply) -> str:
    """A change wins over a ticked box: "yes, but stricter" approves nothing."""
    if isinstance(said, Reply):
        return said.answer
    if said.change.strip() and explicit(said.change) is None:
        return said.change
    return "yes" if said.approve and explicit(said.change) is not False else "no"


def _can_elicit(ctx: Call) -> bool:
    offered = ctx.client_capabilities.elicitation if ctx.client_capabilities else None
    return offered is not None and (offered.form is not None or offered.url is None)
