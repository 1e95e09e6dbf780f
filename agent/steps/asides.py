"""Answers a question asked in place of an answer, and then returns to where the conversation was."""

import re

from ..common.display import Block, Facts, Text
from ..views.evaluators import about
from .browsing import show
from .consulting import answer_with_model
from .meanings import Look
from .phrases import EXAMPLES_AT_ONCE, PHRASES_HELP, asks_about_tools
from .services import Services
from .state import State, known
from .words import chosen

_WITH_A_MODEL = "With OPENAI_API_KEY set, a model would read the traces to answer."
WORDS_IN_A_PLAIN_WHY = 3


def answer_aside(state: State, services: Services) -> str:
    asked, state.aside = known(state.aside), None
    state.last_aside, state.last_aside_turn = asked, state.turn
    said = asked.lower()
    if said in ("?", "help"):
        state.shown += _why(state, said)
    elif services.settings.has_model and state.group:
        answer = answer_with_model(state, services, asked)
        state.shown += answer or _why(state, said)
    elif asks_about_tools(asked):
        state.shown += show(state, services, Look(at="tools"))
        state.say(f'To read the runs behind a count, say "search" and a tool\'s name. {_WITH_A_MODEL}', "quiet")
    elif said.startswith("why") and re.search("fail|flag", said) and state.work.report and state.work.report.worst:
        state.shown += show(state, services, Look(at="failing", count=EXAMPLES_AT_ONCE))
        state.say(f"Each comment is the evaluator's own reason. {_WITH_A_MODEL}", "quiet")
    elif said.startswith("why"):
        if len(said.split()) > WORDS_IN_A_PLAIN_WHY:
            state.say(f"Without a model, this is all that I can explain. {_WITH_A_MODEL}", "quiet")
        state.shown += _why(state, said)
    elif not state.group:
        state.say(f"No traces have been read yet, so I cannot answer that. {PHRASES_HELP}")
    else:
        state.say(f"I cannot answer that without a model. {_WITH_A_MODEL} {PHRASES_HELP}")
    return "back"


def _why(state: State, said: str) -> list[Block]:
    question = known(state.last_question)
    candidate = state.work.candidate
    if question.key == "choice" and state.candidates:
        number = re.search(r"\b[1-3]\b|first|second|third", said)
        name = chosen(number[0] if number else said.rstrip("?"), question.options)
        candidate = next((each for each in state.candidates if each.name == name), state.candidates[0])
    blocks: list[Block] = [Text(text=question.why), Text(text=PHRASES_HELP, tone="quiet")]
    if candidate and (question.key in ("choice", "approve_config", "review") or "this one" in said):
        blocks[0] = Facts(title=candidate.name, facts=about(candidate))
    return blocks
