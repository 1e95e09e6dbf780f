"""Step 4: propose candidates, and take the choice."""

import re

from ..evaluators import candidates
from ..evaluators.candidates import Candidate, Rejection
from ..evaluators.catalogue import BY_NAME
from ..evaluators.catalogue.concerns import entries_named
from ..evaluators.catalogue.entry import CodeEntry
from ..evaluators.catalogue.scanning import failures_of
from ..evaluators.recommending import Recommender
from ..llm.drafting import GaveUp
from ..views.evaluators import candidates_view
from .asking import ask
from .consulting import consulting
from .intents import Revise, file_named
from .permissions import require_permission
from .questions import Answer, Given, Option, Question
from .remembering import remember
from .services import Services
from .state import State, known
from .words import chosen, plain, several_chosen
from .work_state import Work

_OUT_OF_SCOPE = "Harbor-style task evaluations are outside evalsmith. LangChain's `eval-engineering` skill covers them."
_NOTHING_FITS = "None of them is aimed at your concern, so I recommend none."
_NOTHING_LEFT = "Nothing that you said or that the traces show calls for another, so I recommend none."
_LEAVES_IT_TO_ME = re.compile(r"(the |your )?recommend\w*( one)?|yes|ok|you (choose|pick|decide)")


def propose(state: State, services: Services) -> str:
    state.put_work_down()
    recommender = _recommender(state, services)
    if re.search(r"\bharbor\b", recommender.concern, re.IGNORECASE):
        state.say(_OUT_OF_SCOPE, "warning")
    if services.settings.has_model:
        _ask_the_model(state, services, recommender)
    else:
        state.say("No model is configured, so these are ready-made evaluators, fitted to your traces.", "quiet")
        offer_catalogue(state, services)
    if state.measured:
        state.say(f"Already attached, and so not proposed: {', '.join(state.measured[:10])}.", "quiet")
    return "next"


def _ask_the_model(state: State, services: Services, recommender: Recommender) -> None:
    require_permission(state, services)
    try:
        with consulting(state, services) as drafter:
            proposed = drafter.propose(recommender.offers, recommender.aims, state.already_measured)
            state.work, state.candidates = Work(), proposed
    except GaveUp as error:
        state.say(f"{error} These are from the catalogue instead.", "warning")
        offer_catalogue(state, services)
        return
    if recommender.is_concern_met:
        state.candidates[0].can_be_recommended = True
    elif not candidates.recommended(state.candidates):
        state.say(_NOTHING_FITS, "warning")


def offer_catalogue(state: State, services: Services) -> str:
    recommender = _recommender(state, services)
    state.work, state.candidates = Work(), recommender.ranked()
    for obstacle in recommender.obstacles():
        state.say(obstacle, "warning")
    if not candidates.recommended(state.candidates):
        problem = _NOTHING_LEFT if recommender.is_concern_met else _NOTHING_FITS
        advice = "" if services.settings.has_model else " With OPENAI_API_KEY set, I can draft one."
        state.say(problem + advice, "warning")
    return "next"


def _recommender(state: State, services: Services) -> Recommender:
    asks_for_another = state.last_question is not None and state.last_question.key in ("review", "another")
    return Recommender(
        services.aims(state),
        state.already_measured,
        concern=state.interview.get("concern", ""),
        never=state.interview.get("never", ""),
        has_model=services.settings.has_model,
        is_concern_met=bool(state.evaluators) and asks_for_another,
    )


def count_flags(state: State, services: Services) -> str:
    remember(state, services.settings.folder)  # the interview is over, however it ended
    for candidate in state.candidates:
        entry = BY_NAME.get(candidate.catalogue or "")
        if isinstance(entry, CodeEntry):
            fails = failures_of(entry, services.aim(state, Work(candidate=candidate)).reader)
            candidate.would_flag = sum(fails.values()), len(fails)
            if candidate.evidence and not candidate.child:  # here a citation can be checked
                candidate.evidence = [run_id for run_id in candidate.evidence if fails.get(run_id)]
            _count_beyond_the_sample(state, candidate, entry)
    return "next"


def _count_beyond_the_sample(state: State, candidate: Candidate, entry: CodeEntry) -> None:
    """A rare failure may lie only in runs that the conversation does not hold. Citing one brings it to the backtest."""
    for finding in state.group.findings if state.group and not candidate.child else ():
        if finding.kind == entry.finding and finding.counted_on and not finding.in_children:
            if candidate.would_flag and not candidate.would_flag[0]:
                candidate.evidence = [finding.example_run_id]
            candidate.would_flag = finding.count, finding.counted_on


def ask_choice(state: State, services: Services) -> str:
    recommended = candidates.recommended(state.candidates)
    question = Question(
        key="choice",
        text="Which shall I draft? You can choose several, or name another concern or a file of your own.",
        details=candidates_view(state.candidates) if state.candidates else [],
        options=[Option(value=candidate.name) for candidate in state.candidates],
        default="recommended" if recommended else None,
        why="I build one at a time, so that each is tested before it scores.",
    )

    def understand(answer: Answer) -> str:
        state.queue = []
        if answer.proposals is not None:
            return take_supplied(state, services, answer)
        if own_file := file_named(answer.text):
            state.work = Work(request=own_file)
            return "chosen"
        if not recommended and _LEAVES_IT_TO_ME.fullmatch(plain(answer.text)):
            problem = "No candidate is recommended. Choose one by its number or name, or name an evaluator file."
            if answer.by == "script":
                return state.stop(2, f"{problem} On offer: {', '.join(each.name for each in state.candidates)}.")
            raise ValueError(problem)
        if (names := several_chosen(answer.text, question.options)) and not answer.draft:
            return _take_several(state, names)
        if candidate := _meant(state, answer, question.options):
            state.work = Work(candidate=candidate, request=Revise(text=answer.draft))
            return "chosen"
        is_numbers = re.fullmatch(r"([0-9, ]|and|or)+", answer.text)
        is_concern = not is_numbers and (entries_named(answer.text) or " " in answer.text)
        if answer.by == "script" or not is_concern:
            numbers = f"a number up to {len(state.candidates)}, or " if state.candidates else ""
            if recommended:
                numbers = f"recommended, {numbers}"
            raise ValueError(
                _OUT_OF_SCOPE if "harbor" in answer.text.lower() else f"Choose {numbers}an evaluator file."
            )
        state.interview["concern"] = answer.text
        return "other_concern"

    return ask(state, question, understand)


def _take_several(state: State, names: list[str]) -> str:
    by_name = {candidate.name: candidate for candidate in state.candidates}
    first, *state.queue = (by_name[name] for name in names)
    state.work = Work(candidate=first)
    state.say(f"One at a time, each with its own verdict and approvals: {', then '.join(names)}.", "quiet")
    return "chosen"


def take_queued(state: State, _: Services) -> str:
    state.put_work_down()
    state.work = Work(candidate=state.queue.pop(0))
    state.last_asker = "ask_choice"  # where a draft that fails leads back to
    state.say(f"Now {known(state.work.candidate).name}.", "heading")
    return "next"


def take_supplied(state: State, services: Services, answer: Answer) -> str:
    """An assistant's own proposals. A draft that comes with one proposal also chooses it."""
    if answer.draft and len(answer.proposals or []) != 1:
        raise ValueError("Supply a draft together with exactly one proposal, which says what it measures.")
    state.candidates = _checked(state, services, answer)
    if answer.draft:
        choice = Answer(text=state.candidates[0].name, by=answer.by, draft=answer.draft)
        state.given["choice"] = Given(answer=choice)
    return "supplied"


def _checked(state: State, services: Services, answer: Answer) -> list[Candidate]:
    recommender, proposals = _recommender(state, services), answer.proposals or []
    for proposal in proposals:
        if proposal.measures_concern is None:  # whoever supplies one stands behind it, unless they say otherwise
            proposal.measures_concern = True
    try:
        candidates.require_real_evidence(proposals, {run["id"] for run in recommender.aims.root.reader.runs})
        return candidates.checked(proposals, recommender.offers, recommender.aims, state.already_measured)
    except Rejection as rejection:
        raise ValueError(str(rejection)) from None


def _meant(state: State, answer: Answer, among: list[Option]) -> Candidate | None:
    said = plain(answer.text)
    if _LEAVES_IT_TO_ME.fullmatch(said):
        return candidates.recommended(state.candidates)
    name = chosen(said, among)
    fitting = [candidate for candidate in state.candidates if candidate.name == name]
    if not fitting and re.match(r"the\b.*\b(one|judge|code|check)\b", said):
        fitting = [each for each in state.candidates if _is_described(each, said)]
    return fitting[0] if len(fitting) == 1 else None


def _is_described(candidate: Candidate, said: str) -> bool:
    words = re.findall(r"[a-z]{4,}", f"{candidate.name} {candidate.dimension} {candidate.kind}".lower())
    return any(word[:5] in said for word in words)
