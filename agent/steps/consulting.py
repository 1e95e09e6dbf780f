"""Puts a task to the model, and shows what it read and what that cost."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ..common.display import Block, Text, counted
from ..common.plain_text import plain_text
from ..exploring.model_tools import ModelTools
from ..llm.drafting import Drafter, GaveUp
from ..traces.masking import mask
from .permissions import PERMISSIONS, require_permission
from .services import Services
from .state import State, known

ACTIONS_SHOWN = 8
LONGEST_SCREEN = 3000

_SO_FAR = "This conversation has made"


@contextmanager
def consulting(state: State, services: Services) -> Iterator[Drafter]:
    drafter, calls = services.drafter(state), state.spend.calls
    try:
        yield drafter
    finally:
        if isinstance(drafter.toolbox, ModelTools) and drafter.toolbox.trail:
            state.say(_trail(drafter.toolbox.trail), "quiet")
        for rejection, times in Counter(drafter.rejections).items():
            often = f" {times} times" if times > 1 else ""
            state.say(f"The checks refused the model's work{often}: {rejection[:600]}", "quiet")
        for notice in dict.fromkeys(drafter.notices):
            state.say(notice, "warning")
        if state.spend.calls > calls:
            show_spend(state, services)


def show_spend(state: State, services: Services) -> None:
    """Once on a screen, with the latest figures."""
    state.shown = [block for block in state.shown if not (isinstance(block, Text) and block.text.startswith(_SO_FAR))]
    state.say(f"{_SO_FAR} {state.spend.summary(services.settings.model)}.", "quiet")


def answer_with_model(state: State, services: Services, said: str) -> list[Block]:
    """Empty if the model gave no answer."""
    question = known(state.last_question)
    if question.key in PERMISSIONS:
        return []
    require_permission(state, services)
    # A question's details can hold runs.
    details = plain_text(question.details) if state.sends_runs else ""
    screen = f"{question.text}\n{question.why}\n{details}"[:LONGEST_SCREEN]
    try:
        with consulting(state, services) as drafter:
            answer = mask(drafter.answer(said, screen))
    except GaveUp as error:
        state.say(f"The model gave no answer: {error}", "warning")
        return []
    state.remember("That was a question, not an answer, and you replied", answer)
    return [Text(text=answer)]


def _trail(actions: list[str]) -> str:
    lines = [f"{action} ({times} times)" if times > 1 else action for action, times in Counter(actions).items()]
    if left := len(lines[ACTIONS_SHOWN:]):
        lines[ACTIONS_SHOWN:] = [f"and {counted(left, 'more step')}"]
    return "\n".join(lines)
