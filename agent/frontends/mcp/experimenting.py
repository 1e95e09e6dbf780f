"""The `experiment` tool. It runs the user's code and writes to LangSmith, so the person approves each call."""

import asyncio
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Elicit, ElicitationResult, Resolve
from pydantic import Field

from ...backtest.allowance import Allowance
from ...common.display import Facts, counted
from ...common.records import fingerprint
from ...experiments.loading import MAX_CONCURRENCY
from ...experiments.outline import ExperimentRequest, Outline, outline_of
from ...settings import Settings
from ...steps.questions import Question
from .dialog import Consent, Dialog
from .experiment_process import run_apart
from .jobs import Pages
from .results import Experimented, paged
from .spending import amount
from .tools import Call, Tools, can_elicit


def experiment_tool(tools: Tools) -> Callable[..., Any]:
    settings = tools.settings

    async def look_ahead(
        agent: str,
        dataset: str,
        evaluators: list[str] | None,
        trajectory: list[str] | None,
        prefix: str | None,
        concurrency: int,
    ) -> Outline:
        files, matches = [Path(file) for file in evaluators or []], trajectory or []
        request = ExperimentRequest(
            agent=agent, dataset=dataset, files=files, matches=matches, prefix=prefix, concurrency=concurrency
        )
        with tools.as_tool_errors():
            return await asyncio.to_thread(outline_of, settings, request)

    async def ask_person(ctx: Call, outline: Annotated[Outline, Resolve(look_ahead)]) -> Elicit[Consent] | None:
        return Elicit(_dialog(settings, outline).message(), Consent) if can_elicit(ctx) else None

    async def experiment(
        ctx: Call,
        agent: Annotated[str, Field(description="MODULE:OBJECT in the project's folder: a function or a graph")],
        dataset: str,
        outline: Annotated[Outline, Resolve(look_ahead)],
        said: Annotated[ElicitationResult[Consent], Resolve(ask_person)],
        evaluators: Annotated[list[str] | None, Field(description="Paths of evaluator files")] = None,
        trajectory: Annotated[
            list[Literal["exact", "in-order", "any-order"]] | None,
            Field(description="Ways to match the tools called with those that each example expects"),
        ] = None,
        prefix: Annotated[str | None, Field(description="Starts the experiment's name")] = None,
        concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] = 8,
    ) -> Experimented:
        """Run the user's agent and evaluators on a LangSmith dataset, and record an experiment there. The user is shown
        what would run, be written and be spent, and nothing runs without their approval."""
        if not can_elicit(ctx):
            return _not_run("Only the user can approve an experiment, so nothing ran.", outline)
        if refusal := _dialog(settings, outline).refusal(said):
            return _not_run(refusal, outline)

        def work() -> Pages:
            blocks, name, url = run_apart(settings, outline)
            return lambda page: Experimented(**paged(blocks, page).model_dump(), experiment=name, url=url)

        return await tools.result(ctx, Experimented, tools.jobs.add(work))

    return experiment


def _dialog(settings: Settings, outline: Outline) -> Dialog:
    asked = outline.request
    facts = {
        "runs": f"{asked.agent}, unsandboxed and with your keys, on {counted(outline.examples, 'example')} and a trial",
        "writes": f"an experiment on the dataset {asked.dataset}, at {settings.endpoint}",
        "price": f"{_judges_price(settings, outline)} Your agent's own calls are extra.",
    }
    if scorers := [*map(str, asked.files), *(f"trajectory {match}" for match in asked.matches)]:
        facts["evaluators (Python is unsandboxed)"] = ", ".join(scorers)
    if outline.attached:
        facts["LangSmith also runs, unpriced here"] = ", ".join(outline.attached)
    question = Question(
        key="approve_experiment",
        id=fingerprint(facts, asked, outline.files_fingerprint),
        text="Run this experiment?",
        details=[Facts(facts=facts)],
        is_approval=True,
    )
    return Dialog(settings, "experiment", question)


def _judges_price(settings: Settings, outline: Outline) -> str:
    if not outline.quote.text:
        return "No judge runs here."
    allowance = Allowance()
    allowance.grant(outline.quote)
    return f"{outline.quote.text} They stop at {amount(settings.model, allowance.limit)}."


def _not_run(why: str, outline: Outline) -> Experimented:
    asked = outline.request
    command = ["evalsmith", "experiment", asked.agent, f"--dataset={asked.dataset}"]
    command += [f"--evaluator={file}" for file in asked.files]
    command += [f"--trajectory={match}" for match in asked.matches]
    command += [f"--concurrency={asked.concurrency}"]
    if asked.prefix:
        command.append(f"--prefix={asked.prefix}")
    step = (
        "Do not call experiment again unless the user asks, and never run it for them in a shell. If they want it, "
        f"ask them to run `{shlex.join(command)}` in a terminal in this project's folder."
    )
    return Experimented(text="No experiment was run.", rejected=why, next=step)
