"""The commands that bring failures to people."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .options import AsJson, DryRun, Filter, Function, PassAt, Project, Yes
from .performing import perform

commands = typer.Typer()


@commands.command()
def route(
    name: Annotated[str, Argument(help="A live evaluator.")],
    project: Project = None,
    queue: Annotated[str | None, Option(metavar="NAME", help="Found or created. By default, NAME-failures.")] = None,
    stop: Annotated[bool, Option("--stop", help="Stop routing. The queue stays.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Send an evaluator's new failures to an annotation queue."""
    from ..commands import routing

    perform(
        as_json,
        lambda screen, settings: routing.route(
            screen, settings, name, project=project, queue=queue, stop=stop, dry_run=dry_run, yes=yes
        ),
    )


@commands.command()
def save(
    evaluator: Annotated[str, Argument(metavar="FILE_OR_NAME", help="A file to backtest, or a live evaluator.")],
    project: Project = None,
    to: Annotated[str | None, Option(metavar="DATASET", help="Found or created. By default, NAME-failures.")] = None,
    references: Annotated[Path | None, Option(metavar="SHEET", help="With the columns run_id and reference.")] = None,
    ask: Annotated[bool, Option("--ask", help="Type a reference for each failure.")] = False,
    days: Annotated[int, Option(metavar="N", min=1, help="How far back a live evaluator's failures go.")] = 7,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Runs to backtest, or live failures to take.")] = None,
    function: Function = None,
    matching: Filter = None,
    pass_at: PassAt = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Add an evaluator's failures to a dataset, without duplicates."""
    from ..commands import saving

    wanted = saving.WantedFailures(evaluator, project, days, limit, function, matching, pass_at)
    perform(
        as_json,
        lambda screen, settings: saving.save(
            screen, settings, wanted, dataset=to, sheet=references, asks=ask, dry_run=dry_run, yes=yes
        ),
    )
