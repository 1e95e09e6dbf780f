"""The command line. Each command imports what it needs only when it runs, so that all of them start quickly."""

import atexit
import gc
import io
import os
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ...common.background import ABANDONABLE
from . import managing, reading, routing, talking, testing, watching

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for family in (talking, reading, testing, watching, routing, managing):
    app.add_typer(family.commands)


def main() -> None:
    try:
        run_command()
    except SystemExit as stop:
        # Python can abort while it shuts down around a thread that is inside a native library.
        if isinstance(stop.code, int) and any(thread.name == ABANDONABLE for thread in threading.enumerate()):
            atexit._run_exitfuncs()
            sys.stdout.flush()
            os._exit(stop.code)
        raise


def run_command() -> None:
    # Imports and traces make many objects that are not garbage; the collector would search them again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("TQDM_DISABLE", "1")  # the SDK's progress bar would fight with ours
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # traces hold text that not every terminal can encode
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")):
        arguments.insert(0, "chat")
    if "--resume" in arguments:  # the parser has no option with an optional value
        value_at = arguments.index("--resume") + 1
        if value_at == len(arguments) or arguments[value_at].startswith("-"):
            arguments.insert(value_at, "")
    if arguments[0] == "backtest" and len(arguments) > 1 and not arguments[1].startswith("-"):
        from ...backtest.workers import start_early

        sys.setswitchinterval(0.0005)  # the threads that feed the sandbox must not wait behind the one that parses
        start_early(Path(arguments[1]))  # it takes as long to get ready as the parser and the rest take to load
    app(arguments, prog_name="evalsmith")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"evalsmith {version('evalsmith')}")
        raise typer.Exit


@app.callback()
def evalsmith(
    _: Annotated[bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """From LangSmith traces to an evaluator that is backtested, priced and attached.

    With no command, it starts the conversation. Exit codes: 0 done, 1 faults found, 2 bad input, 3 infrastructure.
    """
