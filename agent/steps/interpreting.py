"""Finds what a reply means when it is more than a bare answer, and acts on that. It can approve nothing."""

from ..common.display import percent
from ..errors import BadInput
from ..workspace.targets import find_target
from . import going_back
from .browsing import show
from .discovery_state import DISCOVER, DISCOVERY_KEYS
from .errands import errand_of
from .intents import Revise, intent_of, parse_prefix, parse_sampling_rate
from .interview import OPTIONAL, skip
from .meanings import Asks, AsSaid, Gives, GoBack, Look, Meaning, Picked, Unclear
from .model_reading import read_by_model
from .permissions import PERMISSIONS
from .phrases import PHRASES_HELP, is_question, may_be_a_request, phrased
from .questions import Answer, Given, Question
from .services import Services
from .state import RateRead, State, known
from .words import plain, several_chosen

WORDS_IN_A_NAME = 2

_NO_MODEL = 'With no model I know only a few phrasings, which "help" lists. With OPENAI_API_KEY set, say it your way.'
_NAMES = {"never": "what must never happen", "sampling_rate": "sampling rate", "spend_limit": "spend limit"}


def interpret(state: State, services: Services) -> str:
    text, state.heard = known(state.heard), None
    question = known(state.last_question)
    if plain(text) == DISCOVER and question.key in ("concern", *OPTIONAL, "choice"):
        return "discover"
    meaning = _meaning(state, services, question, text)
    try:
        match meaning:
            case AsSaid():
                is_a_guess = not services.settings.has_model and not _is_plain_answer(question, text)
                return _pass_on(state, text, if_refused=_NO_MODEL if is_a_guess else "")
            case Picked(option):
                state.say(f"Understood: {option}.", "quiet")
                return _pass_on(state, option)
            case Asks():
                return _set_aside(state, question, text)
            case Look():
                state.shown += show(state, services, meaning)
                return "back"
            case GoBack("permission"):
                state.sends_runs = None
                state.say("I will ask before the model is next sent any run.", "quiet")
                return "back"
            case GoBack(key):
                return going_back.go_back(state, key)
            case Gives(answers):
                return _take(state, _checked(state, _with_wish_kept(state, answers, text)), text)
            case Unclear(reason):
                raise ValueError(f"{reason} Nothing has changed. {PHRASES_HELP}")
    except ValueError as error:
        state.rejected = str(error)
        return "back"


def _meaning(state: State, services: Services, question: Question, text: str) -> Meaning:
    """The model is asked only where the words leave a doubt."""
    if question.key == "reference":  # a right answer can be a question, or read like a command
        return AsSaid()
    if question.key == "visit" and errand_of(text, known(state.visit).names):
        return AsSaid()
    meaning = phrased(text, question.key, lambda name: _is_project(state, services, name))
    # A step is waiting, so the conversation cannot move elsewhere.
    if question.key in (*PERMISSIONS, *DISCOVERY_KEYS) or state.side_write:
        if isinstance(meaning, Look):
            return meaning
        if state.side_write and meaning == GoBack():
            return Picked("no")
        return Asks() if is_question(text) else AsSaid()
    if meaning:
        return meaning
    if is_question(text) and not may_be_a_request(text):
        return Asks()
    if not is_question(text) and _is_plain_answer(question, text):
        return AsSaid()
    if services.settings.has_model and (meaning := read_by_model(state, services, text)):
        return meaning
    is_of_the_interview = question.key in ("concern", *OPTIONAL)
    return Asks() if is_question(text) or (is_of_the_interview and text.endswith("?")) else AsSaid()


def _is_plain_answer(question: Question, text: str) -> bool:
    if len(text.split()) <= WORDS_IN_A_NAME and not text.endswith("?"):
        return True
    if several_chosen(text, question.options):
        return True
    try:
        intent = intent_of(Answer(text=text), question.options)
    except ValueError:
        return True  # a rate that cannot be, which the step will say
    return not (isinstance(intent, Revise) and intent.words) or bool(intent.strictness or intent.sentence)


def _is_project(state: State, services: Services, name: str) -> bool:
    if name == state.project or (state.target and name == state.target.name):
        return True
    if not (api := services.api_for(state)):
        return False
    try:
        find_target(api, "project", name)
    except BadInput:
        # While a project is what is asked for, such a word is more likely a misspelt name than part of a concern.
        return state.target is None and any(mark in name for mark in "-_")
    return True


def _set_aside(state: State, question: Question, text: str) -> str:
    # A program that means it as its answer would otherwise give it for ever.
    if question.free_text and (text, state.turn - 1) == (state.last_aside, state.last_aside_turn):
        state.rejected = "A question is never kept as an answer. To answer with it, word it as a statement."
    state.aside = text
    return "aside"


def _pass_on(state: State, text: str, if_refused: str = "") -> str:
    state.given[known(state.last_question).key] = Given(answer=Answer(text=text, by=state.by), if_refused=if_refused)
    return "back"


def _with_wish_kept(state: State, answers: dict[str, str], text: str) -> dict[str, str]:
    """In "the first, but only flag three or more", the rest is no new concern: it is for whoever drafts."""
    if known(state.last_question).key != "choice" or not answers.keys() >= {"choice", "concern"}:
        return answers
    state.wish = text
    state.say("A model's draft will follow the rest. For a ready-made one, say it again at its approval.", "quiet")
    return {key: value for key, value in answers.items() if key != "concern"}


def _checked(state: State, answers: dict[str, str]) -> dict[str, str]:
    """Raises ValueError before anything is changed."""
    answers = dict(answers)
    if {"sampling_rate", "spend_limit", "backfill"} & answers.keys() and state.by == "assistant":
        raise ValueError("Only the person can set a rule's rate, limit or backfill. Say the rest without it.")
    if state.work.is_revisited:
        raise ValueError('First finish this revision, or say "go back" to leave it.')
    if "sampling_rate" in answers:
        answers["sampling_rate"] = str(parse_sampling_rate(answers["sampling_rate"]))
    if "prefix" in answers:
        parse_prefix(answers["prefix"])
    if "choice" in answers and (not state.candidates or answers.keys() & {"project", "concern"}):
        raise ValueError("A choice has to wait until you have seen the proposals. Say the rest without it.")
    if "group" in answers:
        going_back.require_open_to_change(state, "group")
    if state.target and answers.get("project") in (state.project or "", state.target.name):
        del answers["project"]
    if "project" in answers:
        going_back.require_open_to_change(state, "project")
    return answers


def _take(state: State, answers: dict[str, str], words: str) -> str:
    """Keeps each answer for its question, and returns to the first of those questions that is already behind."""
    open_key = known(state.last_question).key
    if not answers:
        state.say(f"That is the one in hand: {known(state.target).name}.", "quiet")
        return "back"
    state.say(f"Understood: {'; '.join(_echo(key, value) for key, value in answers.items())}.", "quiet")
    if rate := answers.get("sampling_rate"):
        state.rate_read = RateRead(rate=float(rate), words=words)
        if open_key == "approve_attach" and len(answers) == 1:
            return _pass_on(state, f"rate {rate}")
    behind = [key for key in going_back.ORDER if key in answers and going_back.is_behind(state, key)]
    for key, value in answers.items():
        state.given[key] = Given(answer=Answer(text=value, by=state.by))
        state.interview.pop(key, None)
    if "concern" in answers:
        # Someone who is merely answering that question may have a prefix in mind, too.
        skip(state, ["never"] if list(answers) == [open_key] else OPTIONAL)
    return going_back.leave_for(state, behind[0]) if behind else "back"


def _echo(key: str, value: str) -> str:
    shown = percent(float(value)) if key == "sampling_rate" else f'"{value}"'
    return f"{_NAMES.get(key, key)} {shown}"
