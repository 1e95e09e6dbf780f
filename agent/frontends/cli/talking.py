"""The commands that hold a conversation, or serve one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from ...common.background import in_background
from ...common.together import result_of
from ...errors import BadInput
from .options import (
    AsJson,
    Dataset,
    DryRun,
    Project,
    Traces,
)
from .performing import perform

if TYPE_CHECKING:
    from ...settings import Settings
    from ..terminal.screen import Screen

commands = typer.Typer()


@commands.command()
def chat(
    project: Project = None,
    traces: Traces = None,
    dataset: Dataset = None,
    script: Annotated[Path | None, Option(metavar="FILE", help="Answer from this YAML file.")] = None,
    yes: Annotated[bool, Option("--yes", help="Let the script write. Without this it is a dry run.")] = False,
    dry_run: DryRun = False,
    resume: Annotated[str | None, Option(metavar="[ID]", help="Continue this conversation, or the latest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Build, test and attach an evaluator, in conversation."""

    def command(screen: "Screen", settings: "Settings") -> int:
        if not (settings.api_key or traces or script or resume is not None):
            return _without_key(screen, settings)
        from ..commands.chat import chat

        return chat(
            screen,
            settings,
            project=project,
            dataset=dataset,
            traces=traces,
            script_file=script,
            dry_run=dry_run,
            yes=yes,
            resume=resume,
        )

    perform(as_json, command)


def _without_key(screen: "Screen", settings: "Settings") -> int:
    advice = (
        "LANGSMITH_API_KEY is not set. Set it in the environment or in .env, and OPENAI_API_KEY too if a model should "
        "draft evaluators. With no account, read an export with --traces PATH, or run `evalsmith demo`."
    )
    if not screen.is_interactive:
        raise BadInput(advice)
    screen.console.print(advice, end="\n\n", markup=False)
    if not screen.confirm("Try the demo now? It needs no keys.", yes=False):
        return 0
    from ..commands.demo import demo

    return demo(screen, settings, auto=False, serve=False)


@commands.command()
def demo(
    auto: Annotated[bool, Option("--auto", help="Answer by itself.")] = False,
    serve: Annotated[bool, Option("--serve", help="Only serve the workspace, to try other commands on.")] = False,
    week_two: Annotated[bool, Option("--week-two", help="Start two weeks after an evaluator was attached.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try it on a practice workspace, with no keys."""
    from ..commands.demo import demo

    perform(as_json, lambda screen, settings: demo(screen, settings, auto=auto, serve=serve, week_two=week_two))


@commands.command()
def mcp(
    folder: Annotated[Path, Option(metavar="DIR", exists=True, file_okay=False, help="The project's folder.")] = Path(),
) -> None:
    """Serve the conversation to an IDE assistant, over stdio."""
    from ...settings import Settings
    from ..mcp.server import build_server

    try:
        settings = Settings.load(folder.resolve())
    except BadInput as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(error.exit_code) from None
    # On this thread, the server would answer Ctrl-C only after its next line of input.
    result_of(in_background(build_server(settings).run))


@commands.command()
def setup(
    client: Literal["claude-code", "cursor", "vscode", "codex"],
    write: Annotated[bool, Option("--write", help="Merge it into this folder's configuration, with a skill.")] = False,
) -> None:
    """Print the configuration for an IDE assistant."""
    from ..mcp.ide_setup import CLIENTS, configuration, install

    def command(screen: "Screen", settings: "Settings") -> int:
        if write:
            screen.say("\n".join(f"Wrote {path}" for path in install(CLIENTS[client], settings.folder)))
        else:
            typer.echo(f"For {CLIENTS[client].file}; --write merges it in:", err=True)
            screen.say(configuration(CLIENTS[client], settings.folder).rstrip())
        return 0

    perform(False, command)
