"""Has the model read runs for the application's own failures, and turns one of them into the concern."""

from ..backtest.allowance import QUOTE_MARGIN, AllowanceReached
from ..backtest.labels import Label
from ..common.display import counted
from ..discovery.notebook import Mode
from ..errors import BadInput, InfrastructureError
from ..traces.masking import mask
from ..views.discovery import modes_view
from .asking import approval, ask
from .consulting import show_spend
from .discovery_state import FROM_A_MODE, ChosenMode, Discovering, brings_back_a_mode
from .interview import skip
from .permissions import require_permission
from .questions import Answer, Given, Option, Question, options
from .services import Services
from .state import State, known
from .words import one_of

EXAMPLES_TOLD = 6

_OWN_EYES = "To read them yourself, run `evalsmith review` in another terminal."
_NEXT_STEPS = options(
    more="read further runs, for more like those that you confirmed",
    again="read the same runs again, by what you have said",
    done="go back to where you were",
)


def begin(state: State, services: Services) -> str:
    """What was found before is free, so it comes first."""
    state.discovering = Discovering(asker=state.last_asker)
    found = services.discoverer(state).standing()
    if not found.read:
        return "read"
    state.shown += modes_view(found)
    return "rule"


def quote_reading(state: State, services: Services) -> str:
    if not services.settings.has_model:
        return state.back(f"Reading the runs needs a model: set OPENAI_API_KEY. {_OWN_EYES}")
    require_permission(state, services)
    if not state.sends_runs:
        return state.back(f"You have kept the runs from the model. {_OWN_EYES}")
    session, discoverer = known(state.discovering), services.discoverer(state)
    if about := _about(state):
        with discoverer.notebook.editing():
            discoverer.notebook.about = about
    try:
        session.run_ids = discoverer.draw(more=session.wants_more)
    except BadInput as error:
        return state.back(str(error))
    quote = discoverer.quote(session.run_ids)
    session.quote, session.quoted = quote.text, quote.charge
    return "priced" if quote.text else "free"


def approve_reading(state: State, _: Services) -> str:
    session = known(state.discovering)
    question = Question(
        key="approve_discovery",
        text=f"{session.quote} Go ahead?",
        why="The scan sees only mechanical failures. The model reads whole runs, and code checks its quotations.",
    )
    if not approval(state, question):
        return "no"
    state.spend.allow(QUOTE_MARGIN * session.quoted)
    return "yes"


def read_runs(state: State, services: Services) -> str:
    session, discoverer = known(state.discovering), services.discoverer(state)
    try:
        state.shown += modes_view(discoverer.read([each for each in session.run_ids if each in discoverer.readings]))
    except (AllowanceReached, InfrastructureError) as error:
        state.say(f'{error} To go on from there, say "discover".', "warning")
        return leave(state, services)
    finally:
        show_spend(state, services)
    session.passed_over, session.undo_modes = [], []
    return "next"


def ask_mode(state: State, _: Services) -> str:
    session = known(state.discovering)
    offered = [Option(value=name) for name in session.confirmed] + _NEXT_STEPS
    question = Question(
        key="mode",
        text="Which shall I make an evaluator of?" if session.confirmed else "No mode is confirmed. What next?",
        options=offered,
        why='Your answers are kept for next time. "restore NAME" brings back a mode that you dismissed.',
    )

    def understand(answer: Answer) -> str:
        if brings_back_a_mode(answer.text):
            if answer.by == "assistant":
                raise ValueError("Only the person can change a mode.")
            session.reply = answer.text
            return "restore"
        picked = one_of(answer.text, offered)
        if picked in session.confirmed:
            session.reply = picked
            return "chosen"
        session.wants_more = picked == "more"
        return "leave" if picked == "done" else "read"

    return ask(state, question, understand)


def take_mode(state: State, services: Services) -> str:
    """The mode becomes the concern, and the best proposal for it is drafted without another question."""
    try:
        mode = services.discoverer(state).notebook.mode(known(state.discovering).reply)
    except BadInput as error:
        return state.back(str(error))
    state.mode, state.discovering = _chosen(mode), None
    state.interview["concern"] = FROM_A_MODE
    if services.settings.has_model:
        state.given["choice"] = Given(answer=Answer(text="recommended", by=state.by))
    skip(state)
    return "next"


def keep_mode_labels(state: State, services: Services) -> None:
    """For a first draft. Only runs that its author could not see become labels, so that they are a fair test."""
    mode, candidate = state.chosen_mode, state.work.candidate
    # A later evaluator of the same conversation measures something else.
    if mode and mode.held_out and candidate and candidate.measures_concern and not mode.has_evaluator:
        labels = {run_id: Label("fail" if is_bad else "pass") for run_id, is_bad in mode.held_out.items()}
        services.label_store(state).keep(labels)
        mode.has_evaluator = True
        state.say(f"Kept from the model, to test this draft: {counted(len(labels), 'run')} that you ruled on.", "quiet")


def _chosen(mode: Mode) -> ChosenMode:
    """A ruling with a reason teaches the model that drafts. One without is kept from it, to test the draft."""
    held_out = {run_id: said.is_failure for run_id, said in mode.rulings.items() if not said.note}
    lines = [f"{mode.name}: {mode.description} {mode.note}".strip()]
    explained = [claim for claim in mode.claims if claim.run_id in mode.rulings and claim.run_id not in held_out]
    unruled = [claim for claim in mode.claims if claim.run_id not in mode.rulings]
    for claim in explained + unruled[:EXAMPLES_TOLD]:
        said = mode.rulings.get(claim.run_id)
        verdict = "Not a failure, the developer says" if said and not said.is_failure else "For example"
        reason = f" Their reason: {said.note}" if said else ""
        lines.append(f"- {verdict}, in run {claim.run_id}: {claim.problem}{reason}")
    return ChosenMode(name=mode.name, brief="\n".join(lines), held_out=held_out)


def _about(state: State) -> str:
    said = {"The application": state.interview.get("application"), "Must never happen": state.interview.get("never")}
    return mask("\n".join(f"{what}: {text}" for what, text in said.items() if text))


def leave(state: State, _: Services) -> str:
    state.last_asker, state.discovering = known(state.discovering).asker, None
    return "back"
