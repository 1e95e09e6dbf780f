"""Has the model say what a reply means, and checks what it says against the reply itself."""

import re

from ..common.records import Json
from ..llm import client
from ..llm.understanding import Extracted, Understanding, understand
from .meanings import Asks, AsSaid, Gives, GoBack, Meaning, Picked, Unclear
from .phrases import is_question, more_examples
from .questions import DATASET_PREFIX, Question
from .services import Services
from .spend import TaskBudget
from .state import State, known

_WITH_OUR_OWN_OPTIONS = ("after_backtest", "review", "visit")
"""Other questions' options come from the traces, or are for the person alone to pick."""


def read_by_model(state: State, services: Services, text: str) -> Meaning | None:
    """None if the model fails."""
    question, budget = known(state.last_question), TaskBudget(state.spend, services.settings.model)
    try:
        understood = understand(services.settings, budget, text, _context(state, question))
    except (client.UnusableReply, client.ModelUnavailable) as error:
        state.say(f"The model could not read that, so I went by the words alone. {error}", "quiet")
        return None
    match understood.act:
        case "as_is":
            return Asks() if question.key != "revision" and question.free_text and is_question(text) else AsSaid()
        case "question":
            return Asks()
        case "more":
            return more_examples(understood.count)
        case "back":
            return GoBack(understood.back_to)
        case "option" if understood.option in _options(question):
            return Picked(understood.option)
        case "false_alarm" | "real_failure" if question.key == "visit":
            return Picked(f"{_ruling(understood)}: {text}")
        case "answers" if understood.answers and all(_is_borne_out(each, text) for each in understood.answers):
            return Gives({each.key: each.value.strip() for each in understood.answers})
    return Unclear()


def _ruling(understood: Understanding) -> str:
    """In the words that a return visit knows."""
    which = " and ".join("last" if number == -1 else str(number) for number in understood.failures) or "that one"
    return f"{which} is {'a false alarm' if understood.act == 'false_alarm' else 'real'}"


def _context(state: State, question: Question) -> Json:
    """Only the person's words and our own. A question's text, and a name that a model made up, can quote a trace."""
    answers = {key: said for key, said in state.interview.items() if said}
    if "concern" in answers:  # a finding's title ends with the errors that were seen
        answers["concern"] = re.sub(r" \(.*\)$", "", answers["concern"])
    proposals = [each.catalogue or f"a new {each.kind} evaluator" for each in state.candidates]
    return {
        "open_question": {"key": question.key, "why": question.why, "options": _options(question)},
        "answers_so_far": {"project": state.project} | answers,
        "proposals": dict(enumerate(proposals, start=1)),
        "has_draft": state.work.draft is not None,
        "their_last_question": state.last_aside,
    }


def _options(question: Question) -> dict[str, str]:
    if question.key not in _WITH_OUR_OWN_OPTIONS:
        return {}
    return {option.value: option.label for option in question.options if option.value != "approve"}


def _is_borne_out(extracted: Extracted, text: str) -> bool:
    quote, value = extracted.quote.strip().lower(), extracted.value.strip()
    if not (quote and value and quote in text.lower()):
        return False
    return extracted.key not in ("project", "prefix") or value.removeprefix(DATASET_PREFIX) in text
