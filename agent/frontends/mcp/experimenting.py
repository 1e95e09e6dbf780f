"""The `experiment` tool. It runs the user's code and writes to LangSmith, so the person approves each call."""

import asyncio
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Elicit, ElicitationResult, Resolve
from pydantic import Field, FiniteFloat

from ...backtest.allowance import Allowance
from ...common.display import Facts, counted
from ...common.records import fingerprint
from ...experiments.loading import MAX_CONCURRENCY
from ...experiments.outline import Outline, outline_of
from ...experiments.request import LONGEST_WAIT_SECONDS, USUAL_WAIT_SECONDS, ExperimentRequest
from ...settings import Settings
from ...steps.questions import Question
from .dialog import Consent, Dialog
from .experiment_process import run_apart
from .jobs import Pages
from .results import Experimented, paged
from .spending import amount
from .tools import Call, Tools, can_elicit


class GatedExperiment(Experimented):
    gate: Literal["passed", "failed", "incomplete"] | None = Field(
        default=None, description="Incomplete: scores never came from LangSmith, which is no pass"
    )


def experiment_tool(tools: Tools) -> Callable[..., Any]:
    settings = tools.settings

    async def look_ahead(
        agent: str,
        dataset: str,
        evaluators: list[str] | None,
        trajectory: list[str] | None,
        prefix: str | None,
        concurrency: int,
        minimums: dict[str, float] | None,
        baseline: str | None,
        strict: bool,
        wait: int,
    ) -> Outline:
        request = ExperimentRequest(
            agent=agent,
            dataset=dataset,
            files=[Path(file) for file in evaluators or []],
            matches=trajectory or [],
            prefix=prefix,
            concurrency=concurrency,
            minimums=minimums or {},
            baseline=baseline,
            strict=strict,
            wait=wait,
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
        evaluators: Annotated[list[str] | None, Field(description="Evaluator files, or ready-made names")] = None,
        trajectory: Annotated[
            list[Literal["exact", "in-order", "any-order"]] | None,
            Field(description="Ways to match the tools called with those that each example expects"),
        ] = None,
        prefix: Annotated[str | None, Field(description="Starts the experiment's name")] = None,
        concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] = 8,
        minimums: Annotated[
            dict[str, FiniteFloat] | None, Field(description="A gate: the worst mean that passes, by evaluator")
        ] = None,
        baseline: Annotated[
            str | None, Field(description="A gate: an earlier experiment's name or id, to compare by example")
        ] = None,
        strict: Annotated[bool, Field(description="One example worse than in the baseline fails the gate")] = False,
        wait: Annotated[
            int, Field(ge=0, le=LONGEST_WAIT_SECONDS, description="Seconds, for attached evaluators' scores")
        ] = USUAL_WAIT_SECONDS,
    ) -> GatedExperiment:
        """Run the user's agent and evaluators on a LangSmith dataset, and record an experiment there. The user is shown
        what would run, be written and be spent, and nothing runs without their approval."""
        if not can_elicit(ctx):
            return _not_run("Only the user can approve an experiment, so nothing ran.", outline)
        if refusal := _dialog(settings, outline).refusal(said):
            return _not_run(refusal, outline)

        def work() -> Pages:
            blocks, name, url, gate = run_apart(settings, outline)
            status = gate.status if gate else None
            return lambda page: GatedExperiment(
                **paged(blocks, page).model_dump(), experiment=name, url=url, gate=status
            )

        return await tools.result(ctx, GatedExperiment, tools.jobs.add(work))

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


def _not_run(why: str, outline: Outline) -> GatedExperiment:
    asked = outline.request
    command = ["evalsmith", "experiment", asked.agent, f"--dataset={asked.dataset}"]
    command += [f"--evaluator={file}" for file in asked.files]
    command += [f"--trajectory={match}" for match in asked.matches]
    command += [f"--concurrency={asked.concurrency}"]
    if asked.prefix:
        command.append(f"--prefix={asked.prefix}")
    command += [f"--min={key}={minimum}" for key, minimum in asked.minimums.items()]
    if asked.baseline:
        command.append(f"--baseline={asked.baseline}")
    if asked.strict:
        command.append("--strict")
    if asked.wait != USUAL_WAIT_SECONDS:
        command.append(f"--wait={asked.wait}")
    step = (
        "Do not call experiment again unless the user asks, and never run it for them in a shell. If they want it, "
        f"ask them to run `{shlex.join(command)}` in a terminal in this project's folder."
    )
    return GatedExperiment(text="No experiment was run.", rejected=why, next=step)
