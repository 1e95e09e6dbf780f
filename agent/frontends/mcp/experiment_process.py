"""Runs an approved experiment in a process of its own.

The server outlives edits to the user's agent, which it would have imported only once. The agent also expects to start
in its own folder, and may change the environment or crash.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import cast

from ...backtest.allowance import AllowanceReached
from ...common import progress
from ...common.display import Block, Text, counted
from ...errors import EvalsmithError, InfrastructureError
from ...experiments.experiment import Experiment
from ...experiments.gate import GateResult
from ...experiments.outline import Outline
from ...settings import Settings
from ...views.experiments import known_cases_view, summary_view, trial_view
from ...views.gate import gate_view
from ...workspace.experiments import sdk_client

type Ended = tuple[list[Block], str, str | None, GateResult | None]
"""What to show, the experiment's name and address, and how its gate ended."""


def run_apart(settings: Settings, outline: Outline) -> Ended:
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=settings.folder) as process:
        assert process.stdin and process.stdout
        with process.stdin:
            pickle.dump((settings, outline), process.stdin)
        with suppress(EOFError):
            while True:
                match pickle.load(process.stdout):
                    case "progress", message:
                        progress.report(message)
                    case "error", message:
                        raise InfrastructureError(message)
                    case "result", result:
                        return cast(Ended, result)
    raise InfrastructureError(
        f"The process that ran {outline.request.agent} ended early, with code {process.returncode}. "
        "LangSmith may hold part of the experiment."
    )


def _run(settings: Settings, outline: Outline) -> Ended:
    with sdk_client(settings) as client:
        prepared = Experiment(settings, client, outline.request)
        prepared.allowance.grant(outline.quote)
        _require_room(prepared, with_known_cases=True)
        known_cases = prepared.known_cases()
        _require_room(prepared, with_known_cases=False)  # those calls have measured the judges
        finished = prepared.run()
    summary, gate = prepared.conclude(finished)
    blocks: list[Block] = [Text(text=f"{summary.experiment} ran {counted(summary.examples, 'example')}.")]
    if prepared.allowance.was_reached:
        blocks.append(Text(text=f"{prepared.allowance.stopped(settings.model)} Some examples are unscored."))
    blocks += summary_view(summary)
    if gate:
        blocks += gate_view(gate)
    blocks += [*trial_view(prepared.trial), *known_cases_view(known_cases)]
    return blocks, summary.experiment, summary.url, gate


def _require_room(prepared: Experiment, *, with_known_cases: bool) -> None:
    quote = prepared.quote(with_known_cases=with_known_cases)
    if prepared.allowance.was_reached or not prepared.allowance.covers(quote):
        raise AllowanceReached(
            f"The judges cost more than the user approved, so no experiment was made. {quote.text} "
            "Call experiment with fewer judges, or tell the user that a terminal can ask them for the higher price."
        )


def _serve() -> None:
    settings, outline = pickle.load(sys.stdin.buffer)
    to_server, turn = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # what the agent prints goes to the server's log

    def send(kind: str, content: object) -> None:
        try:
            with turn:
                pickle.dump((kind, content), to_server)
                to_server.flush()
        except BrokenPipeError:
            os._exit(1)  # the server has gone, so nothing more is to be spent

    logging.getLogger("langsmith").setLevel(logging.CRITICAL)  # its tracebacks repeat what the summary says
    try:
        with progress.listening(lambda message: send("progress", message)):
            send("result", _run(settings, outline))
    except (EvalsmithError, OSError) as error:
        send("error", str(error))
    sys.stdout.flush()
    os._exit(0)  # a thread that the agent left running would keep the server waiting


if __name__ == "__main__":
    _serve()
