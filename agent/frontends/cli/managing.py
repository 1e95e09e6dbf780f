"""The commands for what the workspace holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .options import (
    AsJson,
    Better,
    Dataset,
    DryRun,
    Failing,
    File,
    Filter,
    Function,
    PassAt,
    Project,
    Yes,
)
from .performing import perform

if TYPE_CHECKING:
    from ...settings import Settings
    from ..terminal.screen import Screen

commands = typer.Typer()


@commands.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the workspace's evaluators and their rules."""
    from ..commands import manage

    perform(as_json, manage.list_all)


@commands.command()
def upload(
    file: File,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Of the evaluator, its rule and its score.")
    ] = None,
    function: Function = None,
    project: Project = None,
    project_id: Annotated[str | None, Option(metavar="ID", help="A LangSmith project, by its id.")] = None,
    dataset: Dataset = None,
    sampling_rate: Annotated[
        str | None,
        Option("--sampling-rate", "--sample-rate", metavar="RATE", help="The share of runs to score: 0.25 or 25%."),
    ] = None,
    matching: Filter = None,
    trace_filter: Annotated[str | None, Option(metavar="FILTER", help="Only traces whose root matches this.")] = None,
    pass_at: PassAt = None,
    better: Better = None,
    failing: Failing = None,
    idle_time: Annotated[
        int | None, Option(metavar="SECONDS", help="Also set how long the project's threads must be quiet.")
    ] = None,
    queue: Annotated[
        str | None, Option(metavar="NAME", help="Also send the runs that it fails to this annotation queue.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Update the evaluator of this name in place.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Backtest an evaluator file, and attach it."""
    from ...manage.uploading import of_upload
    from ..commands.rollout import carry_out

    def command(screen: "Screen", settings: "Settings") -> int:
        with screen.working():
            upload = of_upload(
                settings, file, name=name, function=function, project=project, project_id=project_id, dataset=dataset,
                sampling_rate=sampling_rate, filter=matching, trace_filter=trace_filter, pass_at=pass_at, better=better,
                failing=failing, idle_time=idle_time, queue=queue, replaces=replace,
            )  # fmt: skip
        return carry_out(screen, [upload], dry_run=False, yes=yes)

    perform(as_json, command)


@commands.command()
def delete(name_or_id: str, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete an evaluator and its rules."""
    from ..commands import manage

    perform(as_json, lambda screen, settings: manage.delete(screen, settings, name_or_id, yes=yes))


@commands.command()
def audit(project: Project = None, as_json: AsJson = False) -> None:
    """Check live evaluators for faults. Writes nothing."""
    from ..commands import manage

    perform(as_json, lambda screen, settings: manage.audit(screen, settings, project))


@commands.command()
def apply(
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds rules.yaml and the files that it names.")],
    dry_run: DryRun = False,
    check: Annotated[bool, Option("--check", help="Write nothing, and exit with 1 on any difference.")] = False,
    prune: Annotated[
        bool, Option("--prune", help="Also delete what evalsmith made on these targets and is no longer listed.")
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Make the workspace match rules.yaml. Deletes only with --prune."""
    from ..commands import folders

    def command(screen: "Screen", settings: "Settings") -> int:
        if check:
            return folders.check(screen, settings, folder)
        return folders.apply(screen, settings, folder, dry_run=dry_run, prune=prune, yes=yes)

    perform(as_json, command)


@commands.command()
def pull(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where rules.yaml and the evaluator files go.")],
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Write the workspace's evaluators as files, with a rules.yaml."""
    from ..commands import folders

    perform(as_json, lambda screen, settings: folders.pull(screen, settings, folder, yes=yes))
