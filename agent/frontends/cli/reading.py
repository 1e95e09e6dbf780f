"""The commands that read runs."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .options import AsJson, Dataset, Html, Project, Traces
from .performing import perform

if TYPE_CHECKING:
    from ...settings import Settings
    from ..terminal.screen import Screen

commands = typer.Typer()


@commands.command()
def inspect(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    each: Annotated[bool, Option("--each", help="Also give every run's request, answer and tools.")] = False,
    run: Annotated[str | None, Option(metavar="ID", help="Show this run's whole transcript.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what the traces hold, and what is already failing."""
    from ...sources import open_source
    from ..commands.inspect import inspect, show_run

    def command(screen: "Screen", settings: "Settings") -> int:
        source = open_source(settings, project, traces, dataset)
        return show_run(screen, settings, source, run, each=each) if run else inspect(screen, source, each=each)

    perform(as_json, command)


@commands.command()
def runs(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    search: Annotated[str, Option(metavar="TEXT", help="Words in the transcript, in any letter case.")] = "",
    tool: Annotated[str, Option(metavar="NAME", help="A tool that the run called.")] = "",
    finding: Annotated[str, Option(metavar="KIND", help="A failure from the scan, such as failed_tool.")] = "",
    matching: Annotated[str, Option("--filter", metavar="F", help='A LangSmith filter, such as eq(name, "x").')] = "",
    limit: Annotated[int | None, Option(metavar="N", min=1, help="How many to list: 20, or 1,000 as JSON.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the runs that meet every condition given."""
    from ...sources import open_source
    from ..commands.inspect import find_runs

    def command(screen: "Screen", settings: "Settings") -> int:
        source = open_source(settings, project, traces, dataset)
        return find_runs(
            screen, settings, source, text=search, tool=tool, finding=finding, matching=matching, limit=limit
        )

    perform(as_json, command)


@commands.command()
def discover(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    limit: Annotated[int | None, Option(metavar="N", help="How many runs to read: 50 unless given.")] = None,
    more: Annotated[bool, Option("--more", help="Read runs that have not been read before.")] = False,
    html: Html = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Read runs that cost over $1 without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Have a model read runs, to find this application's own failures."""
    from ...discovery.discoverer import USUAL_RUNS
    from ...sources import open_source
    from ..commands.discover import discover

    def command(screen: "Screen", settings: "Settings") -> int:
        source = open_source(settings, project, traces, dataset)
        runs = USUAL_RUNS if limit is None else limit
        return discover(screen, settings, source, limit=runs, more=more, yes=yes, html=html)

    perform(as_json, command)
