"""The commands that test an evaluator or an agent."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from ...errors import BadInput
from .options import (
    AsJson,
    Better,
    Dataset,
    Failing,
    Filter,
    Function,
    Html,
    JudgeYes,
    PassAt,
    Project,
    Traces,
)
from .performing import perform

if TYPE_CHECKING:
    from ...settings import Settings
    from ..terminal.screen import Screen

commands = typer.Typer()


class Match(StrEnum):
    EXACT, IN_ORDER, ANY_ORDER = "exact", "in-order", "any-order"


@commands.command()
def review(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    evaluator: Annotated[Path | None, Option(metavar="FILE", help="Check this evaluator against your labels.")] = None,
    function: Function = None,
    pass_at: PassAt = None,
    better: Better = None,
    failing: Failing = None,
    matching: Filter = None,
    limit: Annotated[int | None, Option(metavar="N", help="Runs to test the evaluator on, as in backtest.")] = None,
    mode: Annotated[str | None, Option(metavar="NAME", help="Check the runs of a discovered failure mode.")] = None,
    where: Annotated[
        Literal["page", "terminal"] | None, Option("--in", help="The page, unless this terminal has no browser.")
    ] = None,
    yes: JudgeYes = False,
    as_json: AsJson = False,
) -> None:
    """Read and label runs, in a local page."""
    from ...backtest.setup import set_up_file
    from ...sources import open_source
    from ..commands.review import review_evaluator, review_source

    def command(screen: "Screen", settings: "Settings") -> int:
        if evaluator and mode:
            raise BadInput("Give --evaluator or --mode, not both.")
        if not evaluator:
            if {function, pass_at, better, matching, limit} != {None} or failing:
                options = "--function, --pass-at, --better, --failing, --filter and --limit"
                raise BadInput(f"{options} are for an evaluator. Name one with --evaluator.")
            source = open_source(settings, project, traces, dataset)
            return review_source(screen, settings, source, mode=mode, where=where)
        with screen.working():
            test = set_up_file(
                settings, evaluator, project=project, traces=traces, dataset=dataset, function=function,
                pass_at=pass_at, better=better, failing=failing, filter=matching, limit=limit,
            )  # fmt: skip
        return review_evaluator(screen, test, where=where, yes=yes)

    perform(as_json, command)


@commands.command()
def backtest(
    file: Annotated[Path, Argument(help="Code (.py, .js, .ts), a judge (.yaml), or a ready-made one's name.")],
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    function: Function = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Your own verdicts, as CSV or .xlsx.")] = None,
    save_labels: Annotated[bool, Option("--save-labels", help="Write the labels to NAME.labels.csv.")] = False,
    label: Annotated[bool, Option("--label", help="Label some runs now, one key each.")] = False,
    improve: Annotated[bool, Option("--improve", help="Revise a judge's rubric from its mistakes.")] = False,
    pass_at: PassAt = None,
    better: Better = None,
    failing: Failing = None,
    matching: Filter = None,
    limit: Annotated[
        int | None,
        Option(
            metavar="N", help="Runs to test. Code: a whole export, or 200 of a project. A judge: 20, and all labelled."
        ),
    ] = None,
    html: Html = None,
    yes: JudgeYes = False,
    as_json: AsJson = False,
) -> None:
    """Test an evaluator file on real runs."""
    from ...backtest.workers import start_early

    start_early(file, traces)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them opens every installed package

    from ...backtest.setup import set_up_file
    from ..commands.backtest import backtest

    def command(screen: "Screen", settings: "Settings") -> int:
        with screen.working():
            test = set_up_file(
                settings,
                file,
                project=project,
                traces=traces,
                dataset=dataset,
                function=function,
                labels=labels,
                pass_at=pass_at,
                better=better,
                failing=failing,
                filter=matching,
                limit=limit,
            )
        return backtest(screen, test, html=html, label=label, revise=improve, yes=yes, share=save_labels)

    perform(as_json, command)


@commands.command()
def experiment(
    agent: Annotated[str, Argument(metavar="MODULE:OBJECT", help="A function, an async function or a graph.")],
    dataset: Annotated[str, Option(metavar="NAME", help="A LangSmith dataset.")],
    evaluator: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Or a ready-made one's name. Python runs outside the sandbox. Repeatable."),
    ] = None,
    trajectory: Annotated[list[Match] | None, Option(help="Match the tools called with those expected.")] = None,
    minimum: Annotated[
        list[str] | None,
        Option("--min", metavar="KEY=X", help="Exit with 1 if this score's mean is worse than X. Repeatable."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="EXPERIMENT", help="Exit with 1 if a score is worse than in this one (name or id).")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="With --baseline, one worse example is enough to fail.")] = False,
    wait: Annotated[
        int, Option(metavar="SECONDS", min=0, max=3600, help="The longest wait for attached evaluators' scores.")
    ] = 300,
    prefix: Annotated[str | None, Option(metavar="TEXT", help="Starts the experiment's name.")] = None,
    concurrency: Annotated[int, Option(metavar="N", min=1, max=64, help="Examples at a time.")] = 8,
    yes: Annotated[bool, Option("--yes", "-y", help="Run judges that cost over $1 without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run an agent and evaluators on a dataset."""
    from ...experiments.request import ExperimentRequest
    from ..commands.experiment import experiment, minimums_in

    def command(screen: "Screen", settings: "Settings") -> int:
        request = ExperimentRequest(
            agent=agent,
            dataset=dataset,
            files=evaluator or [],
            matches=[match.value for match in trajectory or []],
            prefix=prefix,
            concurrency=concurrency,
            minimums=minimums_in(minimum or []),
            baseline=baseline,
            strict=strict,
            wait=wait,
        )
        return experiment(screen, settings, request, yes=yes)

    perform(as_json, command)
