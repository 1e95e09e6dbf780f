"""Runs one command, and turns whatever stops it into a message and an exit code."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

import typer

from ...errors import INTERRUPTED, EvalsmithError, InfrastructureError

if TYPE_CHECKING:
    from ...settings import Settings
    from ..terminal.screen import Screen


def perform(as_json: bool, command: "Callable[[Screen, Settings], int]") -> None:
    from ...settings import Settings
    from ...traces.masking import visible
    from ..terminal.screen import Screen

    screen, settings = Screen(as_json), Settings()
    try:
        settings = Settings.load()
        with redirect_stdout(sys.stderr):  # the user's own agent and evaluators may print
            exit_code = command(screen, settings)
    except (KeyboardInterrupt, EOFError):
        exit_code = INTERRUPTED
        screen.say("Stopped.")
        screen.report({"error": "Stopped."})
    except BrokenPipeError:
        raise  # the reader has all it wants, and the parser exits quietly
    except (EvalsmithError, OSError) as error:
        exit_code = error.exit_code if isinstance(error, EvalsmithError) else InfrastructureError.exit_code
        message = settings.without_keys(str(error))
        typer.echo(f"Error: {visible(message)}", err=True)
        screen.report({"error": message})
    raise typer.Exit(exit_code)
