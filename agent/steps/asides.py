"""Answers a question asked in place of an answer, and then returns to where the conversation was."""

import re

from ..backtest.results import Excerpt
from ..common import progress, texts
from ..common.display import Block, Facts, Text
from ..common.records import Data
from ..llm import client
from ..views.backtest import excerpt_view
from ..views.cases import cases_view
from ..views.evaluators import about
from ..views.inspection import findings_view, group_view, run_view
from .services import Services
from .state import State, known
from .words import chosen

_HELP = 'You can ask "why?", "show me a failing trace" or "show the fields" at any question.'


class AsideReply(Data):
    answer: str


def answer_aside(state: State, services: Services) -> str:
    said, state.aside = known(state.aside).lower(), None
    if re.search(r"\b(show|see)\b", said):
        state.shown += _show(state, services, said)
    elif services.settings.has_model and state.group and said not in ("?", "help"):
        state.shown += _ask_model(state, services, said)
    else:
        state.shown += _why(state, said)
    return "back"


def _why(state: State, said: str) -> list[Block]:
    question = known(state.last_question)
    candidate = state.work.candidate
    if question.key == "choice" and state.candidates:
        number = re.search(r"\b[1-3]\b|first|second|third", said)
        name = chosen(number[0] if number else said.rstrip("?"), question.options)
        candidate = next((each for each in state.candidates if each.name == name), state.candidates[0])
    blocks: list[Block] = [Text(text=question.why), Text(text=_HELP, tone="quiet")]
    if candidate and (question.key in ("choice", "approve_config", "review") or "this one" in said):
        blocks[0] = Facts(title=candidate.name, facts=about(candidate))
    return blocks


def _show(state: State, services: Services, said: str) -> list[Block]:
    if not state.group:
        return [Text(text="No traces have been read yet.")]
    if "field" in said:
        return group_view(state.group)
    if "case" in said and state.work.draft:
        return cases_view(services.cases(state), services.reader(state))
    if "finding" in said:
        return [findings_view(state.group.findings, state.group.count)]
    readings = services.reader(state).readings
    if named := next((each for each in readings if len(each.run["id"]) > 4 and each.run["id"].lower() in said), None):
        return [run_view(named, "Run")]
    if not re.search("fail|bad|wrong|flag|broken|worst", said):
        return [run_view(readings[state.turn % len(readings)], "Run")]
    # The evaluator's own verdicts would bias the labels.
    worst: list[Excerpt] = state.work.report.worst if state.work.report and not state.work.unlabelled else []
    if worst:
        return [excerpt_view(worst[state.turn % len(worst)])]
    examples = [
        (each, f.title) for f in state.group.findings for each in readings if each.run["id"] == f.example_run_id
    ]
    return [
        run_view(*examples[state.turn % len(examples)]) if examples else Text(text="The scan found no failing run.")
    ]


def _ask_model(state: State, services: Services, said: str) -> list[Block]:
    progress.report(f"Asking {services.settings.model}")
    screen = known(state.last_question).model_dump_json(include={"text", "why", "details"})[:3000]
    request = texts.prompt("aside", situation=services.drafter(state).situation, screen=screen, question=said)
    system = texts.prompt("system", reference=texts.reference("langsmith-api"))
    try:
        return [Text(text=client.ask(services.settings, [("system", system), ("human", request)], AsideReply).answer)]
    except (client.UnusableReply, client.ModelUnavailable) as error:
        return [Text(text=f"The model gave no answer: {error}", tone="warning"), *_why(state, said)]
