"""Before a step calls the model: may it be sent runs, and may it spend that much?"""

from ..backtest.allowance import QUOTE_MARGIN, charge_for, in_words
from ..backtest.cost import ASK_ABOVE_USD
from ..settings import Settings
from .asking import Detour, approval, ask
from .questions import Question
from .services import Services
from .spend import USUAL_TASK
from .state import State
from .words import yes_or_no

PERMISSIONS = ("send_runs", "approve_spend")


def require_permission(state: State, services: Services) -> None:
    """Call it before the step changes anything: the step starts again once the person has answered."""
    if state.sends_runs is None or _is_short(state, services.settings):
        raise Detour("permission")


def ask_permission(state: State, services: Services) -> str:
    if state.sends_runs is None:
        _ask_to_send_runs(state, services.settings)
    else:
        _ask_to_spend(state, services.settings)
    return "resume"


def _ask_to_send_runs(state: State, settings: Settings) -> None:
    question = Question(
        key="send_runs",
        text=(
            f"May {settings.model}, at {settings.model_host}, read your runs? They go masked. "
            "With no, it gets only a summary."
        ),
        default="yes",
        why=(
            "A model that reads the runs finds their real failures. Masking hides keys, cards, e-mail addresses, "
            "phones and ids, but not names. The summary has counts, field names and short examples."
        ),
        person_only=True,
    )
    state.sends_runs = ask(state, question, lambda answer: yes_or_no(answer.text))
    if not state.sends_runs:
        way = "add `send_runs: yes`" if state.by == "script" else 'say "change the permission"'
        state.say(f"{settings.model} gets only the summary, and any runs that a judge grades. To allow more, {way}.")


def _ask_to_spend(state: State, settings: Settings) -> None:
    spend, model = state.spend, settings.model
    more = max(ASK_ABOVE_USD, QUOTE_MARGIN * charge_for(model, USUAL_TASK))
    question = Question(
        key="approve_spend",
        text=f"So far: {spend.summary(model)}. May I spend up to {in_words(model, more)} more?",
        why="The next step could take this conversation past what has been allowed. With no, I stay within it.",
    )
    if approval(state, question):
        spend.allow(more)
    else:
        spend.declined_at_turn = state.turn


def _is_short(state: State, settings: Settings) -> bool:
    has_room = state.spend.has_room_for(charge_for(settings.model, USUAL_TASK))
    return not has_room and state.spend.declined_at_turn != state.turn
