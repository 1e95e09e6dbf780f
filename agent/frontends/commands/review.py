"""`evalsmith review`."""

import os
import sys
import webbrowser
from contextlib import suppress

from ...backtest.engine import Backtest
from ...common.background import in_background
from ...common.display import Text, counted
from ...discovery.discoverer import Discoverer
from ...errors import BadInput, EvaluatorFault
from ...settings import Settings
from ...sources import Source
from ...views.backtest import report_view
from ..review.queues import EvaluatorQueue, GeneralQueue, ModeQueue, ReviewQueue
from ..review.server import ReviewServer
from ..review.terminal import review_in_terminal
from ..terminal.screen import Screen
from .consent import run_with_consent


def review_source(screen: Screen, settings: Settings, source: Source, *, mode: str | None, where: str | None) -> int:
    """`where` is "page" or "terminal". None chooses by whether there is a browser."""
    discoverer = Discoverer(settings, source)
    with screen.working():
        readings = discoverer.readings
    if not readings:
        raise BadInput(source.why_empty)
    if mode is None:
        return review(screen, settings, GeneralQueue(settings, source, readings), where)
    queue = ModeQueue(discoverer.notebook, mode, source, readings)
    if not queue.runs:
        raise BadInput(f"None of the runs of {queue.title!r} is among these. Run `evalsmith discover` again.")
    return review(screen, settings, queue, where)


def review_evaluator(screen: Screen, test: Backtest, *, where: str | None, yes: bool) -> int:
    report = run_with_consent(screen, test, yes=yes)
    if report.verdict == "broken":
        screen.show(*report_view(report))
        raise EvaluatorFault(f"{report.name} is broken, so there are no verdicts to review.")
    if not report.count("pass", "fail"):
        raise BadInput(f"{report.name} passed and failed no run. If it gives a score, say which passes with --pass-at.")
    return review(screen, test.settings, EvaluatorQueue(test, report), where)


def review(screen: Screen, settings: Settings, queue: ReviewQueue, where: str | None = None) -> int:
    if where is None:
        where = "terminal" if screen.is_interactive and not _has_browser() else "page"
    # Ctrl-C is an ordinary way to finish: every answer has been saved already.
    with suppress(KeyboardInterrupt, EOFError):
        if not queue.runs:
            screen.say("Every one of these runs has a label already.")
        elif where == "terminal":
            review_in_terminal(screen, queue)
        else:
            _serve(screen, settings, queue)
    passed, failed = queue.count("pass"), queue.count("fail")
    tally = Text(text=f"{counted(passed + failed, 'run')} labelled: {passed} pass, {failed} fail.", tone="heading")
    screen.show(tally, *queue.outcome())
    disagreements = [queue.runs[place].id for place in queue.disagreements()]
    if disagreements:
        screen.say(f"You and {queue.title} disagree on: {', '.join(disagreements)}", "warning")
    labels = [{"run_id": run.id} | run.judgement.model_dump() for run in queue.runs if run.judgement.verdict]
    screen.report({"labels": labels, "disagreements": disagreements})
    return 0


def _serve(screen: Screen, settings: Settings, queue: ReviewQueue) -> None:
    server = ReviewServer(queue, settings)
    screen.say(f"Review them at {server.url}")
    screen.say("Each label is saved at once. To finish, press D and then Q there, or Ctrl-C here.\n", "quiet")
    if screen.is_interactive and _has_browser():
        in_background(lambda: webbrowser.open(server.url))  # some browsers do not return until they are closed
    server.serve()


def _has_browser() -> bool:
    """With no desktop, Python would start a text browser, which cannot run the page."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        return False
    try:
        webbrowser.get()
    except webbrowser.Error:
        return False
    return True
