"""Step 4: propose candidates, and take the choice."""

import re
from collections import Counter
from pathlib import Path

from ..evaluators import candidates
from ..evaluators.candidates import Candidate, Rejection
from ..evaluators.catalogue import BY_NAME
from ..evaluators.files import is_evaluator_file
from ..evaluators.generation.fitting import fit
from ..llm.drafting import Drafter, GaveUp
from ..sources.selection import FinishedRuns
from ..views.evaluators import candidates_view
from .asking import ask
from .intents import Revise
from .questions import Answer, Option, Question
from .services import Services
from .state import State, Work, known
from .words import chosen, plain

_OUT_OF_SCOPE = "Harbor-style task evaluations are outside evalsmith. LangChain's `eval-engineering` skill covers them."


def propose(state: State, services: Services) -> str:
    offer_catalogue(state, services)
    concern = state.interview["concern"]
    if re.search(r"\bharbor\b", concern, re.IGNORECASE):
        state.say(_OUT_OF_SCOPE, "warning")
    entries = candidates.fitting_entries(state.fields, state.already_measured)
    is_unaimed = not state.evaluators and not any(candidates.mentions(entry, concern) for entry in entries)
    unaimed = "None of them is aimed at your concern." if is_unaimed else ""
    if services.settings.has_model:
        drafter = services.drafter(state)
        try:
            state.candidates = drafter.propose(entries, state.already_measured)
        except GaveUp as error:
            report_rejections(state, drafter)
            state.say(f"{error} These are from the catalogue instead. {unaimed}".strip(), "warning")
    else:
        state.say("No model is configured, so these are ready-made evaluators, fitted to your traces.", "quiet")
        if unaimed:
            state.say(f"{unaimed} With OPENAI_API_KEY set, I can draft one.", "warning")
    if state.measured:
        state.say(f"Already attached, and so not proposed: {', '.join(state.measured[:10])}.", "quiet")
    return "next"


def offer_catalogue(state: State, services: Services) -> str:
    entries = candidates.fitting_entries(state.fields, state.already_measured)
    concern, never = state.interview["concern"], state.interview["never"]
    state.work, has_model = Work(), services.settings.has_model
    state.candidates = candidates.ranked(entries, state.fields, known(state.group), concern, never, has_model=has_model)
    return "next"


def count_flags(state: State, services: Services) -> str:
    reader = services.reader(state)
    finished = list(FinishedRuns(reader.runs))
    for candidate in state.candidates:
        if candidate.catalogue:
            evaluator = fit(BY_NAME[candidate.catalogue], candidate.name, reader)
            if not evaluator.calls_model:
                results = services.tester(state, evaluator).score(finished)
                candidate.would_flag = sum(result.outcome == "fail" for result in results), len(results)
    return "next"


def ask_choice(state: State, services: Services) -> str:
    question = Question(
        key="choice",
        text="Which shall I draft? You can also name another concern, or an evaluator file of your own.",
        details=candidates_view(state.candidates) if state.candidates else [],
        options=[Option(value=candidate.name) for candidate in state.candidates],
        default="recommended" if state.candidates else None,
        why="I build one at a time, so that each is tested before it scores.",
    )

    def understand(answer: Answer) -> str:
        if answer.proposals is not None:
            state.candidates = _checked(state, answer)
            return "supplied"
        if is_evaluator_file(Path(answer.text)):
            state.work = Work(request=Revise(file=answer.text))
            return "chosen"
        if candidate := _meant(state, answer, question.options):
            state.work = Work(candidate=candidate, request=Revise(text=answer.draft))
            return "chosen"
        is_concern = candidates.names_a_concern(answer.text) or (services.settings.has_model and " " in answer.text)
        if answer.by == "script" or not is_concern:
            numbers = f"recommended, a number up to {len(state.candidates)}, or " if state.candidates else ""
            raise ValueError(
                _OUT_OF_SCOPE if "harbor" in answer.text.lower() else f"Choose {numbers}an evaluator file."
            )
        state.interview["concern"] = answer.text
        return "other_concern"

    return ask(state, question, understand)


def report_rejections(state: State, drafter: Drafter) -> None:
    for rejection, times in Counter(drafter.rejections).items():
        often = f" {times} times" if times > 1 else ""
        state.say(f"The checks refused the model's work{often}: {rejection[:600]}", "quiet")


def _checked(state: State, answer: Answer) -> list[Candidate]:
    entries = candidates.fitting_entries(state.fields, state.already_measured)
    try:
        return candidates.checked(
            answer.proposals or [], entries, state.fields, known(state.group), state.already_measured
        )
    except Rejection as rejection:
        raise ValueError(str(rejection)) from None


def _meant(state: State, answer: Answer, among: list[Option]) -> Candidate | None:
    said = plain(answer.text)
    if re.fullmatch(r"(the |your )?recommend\w*( one)?|yes|ok|you (choose|pick|decide)", said):
        return next(iter(state.candidates), None)
    name = chosen(said, among)
    fitting = [candidate for candidate in state.candidates if candidate.name == name]
    if not fitting and re.match(r"the\b.*\b(one|judge|code|check)\b", said):
        fitting = [each for each in state.candidates if _is_described(each, said)]
    return fitting[0] if len(fitting) == 1 else None


def _is_described(candidate: Candidate, said: str) -> bool:
    words = re.findall(r"[a-z]{4,}", f"{candidate.name} {candidate.dimension} {candidate.kind}".lower())
    return any(word[:5] in said for word in words)
