"""The same review with no browser: each transcript in a pager, then one key."""

from functools import partial

from ...common.display import Text
from ...steps.questions import LABEL_QUESTION, Option, Question
from ...steps.words import one_by_initial
from ...views.transcript import transcript_view
from ..terminal.screen import Screen
from .queues import Judgement, ReviewQueue, ReviewRun

_OPTIONS = [Option(value=value) for value in ("pass", "fail", "skip", "undo", "note", "done")]
_NOTE = Question(key="note", text="Your note on this run, which is saved with its label:", default="")


def review_in_terminal(screen: Screen, queue: ReviewQueue) -> None:
    waiting = [run for run in queue.runs if not run.judgement.verdict]
    place = 0
    while place < len(waiting):
        run = waiting[place]
        screen.show_paged(transcript_view(queue.whole(run), f"{queue.unit.name.title()} {place + 1} of {len(waiting)}"))
        if run.quote:
            screen.show(Text(text=f'{run.remark} "{run.quote}"', tone="warning"))
        said, note = _ask(screen, queue.question)
        if said == "done":
            return
        if said == "undo":
            place = max(place - 1, 0)
            queue.answer(waiting[place], Judgement())
            continue
        if said != "skip":
            _keep(screen, queue, run, Judgement.model_validate({"verdict": said, "note": note}))
        place += 1


def _ask(screen: Screen, text: str) -> tuple[str, str]:
    """What was chosen, and any note given before it."""
    question, note = LABEL_QUESTION.model_copy(update={"text": text, "options": _OPTIONS}), ""
    while (said := screen.ask(question, partial(one_by_initial, among=_OPTIONS))) == "note":
        note = screen.ask(_NOTE, str)
    return said, note


def _keep(screen: Screen, queue: ReviewQueue, run: ReviewRun, judgement: Judgement) -> None:
    queue.answer(run, judgement)
    if revealed := queue.revealed(run):
        screen.show(revealed)
