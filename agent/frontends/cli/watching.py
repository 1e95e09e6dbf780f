"""The command for coming back to live evaluators."""

from typing import Annotated

import typer
from typer import Option

from .options import AsJson, Html
from .performing import perform

commands = typer.Typer()


@commands.command()
def report(
    project: Annotated[str, Option(metavar="NAME", help="A LangSmith project.")],
    days: Annotated[int, Option(metavar="N", help="Days to cover, baseline included.")] = 30,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Show what live evaluators found. Exits with 1 on a rise or an outage."""
    from ..commands.report import report as run_report

    perform(as_json, lambda screen, settings: run_report(screen, settings, project, days=days, html=html))
