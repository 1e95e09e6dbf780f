"""Step 10: explain what now stands, and decide what comes next."""

from ..common.display import Facts, Table, percent
from ..views.evaluators import about
from .approving import request_change
from .asking import ask, offer
from .errands import errand_of
from .intents import CasualYes, Pick, Yes, intent_of, is_one_stray_word
from .questions import REVIEW_OPTIONS, Answer, Question
from .services import Services
from .state import State, known
from .words import chosen

_STATUS = {"planned": "planned (dry run)", "attached": "attached, no score yet", "scoring": "scoring"}


def review(state: State, _: Services) -> str:
    choices = [option.model_copy() for option in REVIEW_OPTIONS]
    if state.queue:
        choices[0].label = f"keep it, and go on to {state.queue[0].name}"
    question = Question(
        key="review",
        text="Is this what you wanted?",
        details=[_summary(state)],
        options=choices,
        default="approve",
        why="Next reuses what the traces showed, and proposes another dimension.",
    )

    def understand(answer: Answer) -> str:
        if (errand := errand_of(chosen(answer.text, choices) or answer.text, [])) and errand.action == "queue":
            state.queue_name = errand.words
            return "queue"
        match intent := intent_of(answer, REVIEW_OPTIONS):
            case Yes() | CasualYes():
                return "approve"
            case Pick(option):
                return option
        if answer.by != "script" and not is_one_stray_word(intent) and (outcome := request_change(state, intent)):
            return outcome
        raise ValueError("Answer approve, revise, drop, next or queue, or say what to change in the evaluator.")

    outcome = ask(state, question, understand)
    return "queued" if state.queue and outcome in ("approve", "next") else outcome


def offer_another(state: State, _: Services) -> str:
    """After an evaluator was turned down or dropped."""
    if state.going_back_to:
        return "reopen"
    state.put_work_down()
    if state.queue:
        return "queued"
    why = "The traces and your answers are kept, so the next one is quick."
    wants_more = offer(state, "another", "Look at other evaluators?", default=state.by != "script", why=why)
    return "yes" if wants_more else "no"


def finish(state: State, _: Services) -> str:
    state.put_work_down()
    if state.planned_writes:
        rows = [[f"{write.action} {write.object}", write.name, write.detail] for write in state.planned_writes]
        state.shown.append(
            Table(title="Dry run: these writes were not made", columns=["Write", "Name", "Detail"], rows=rows)
        )
    for name, evaluator_id in state.without_rule.items():
        state.say(f"{name} exists with no rule. To remove it: evalsmith delete {evaluator_id}", "warning")
    if state.queue:
        state.say(f"Chosen, but not drafted: {', '.join(each.name for each in state.queue)}.", "warning")
    for built in state.evaluators:
        standing = "revised in place" if built.was_revised and not state.dry_run else _STATUS[built.status]
        state.say(f"{built.name}: {standing}; {built.verdict}. Saved as {built.file}.", "good")
    return "next"


def _summary(state: State) -> Facts:
    work, evaluator = state.work, known(state.work.built)
    built = next(each for each in state.evaluators if each.name == evaluator.name)
    facts = {"id": built.id or "none yet", "status": _STATUS[built.status], "measures": built.dimension}
    facts["verdict"] = f"{built.verdict}. {built.reason}"
    draft = known(work.draft)
    is_as_proposed = draft.origin == "catalogue" or (draft.origin == "model" and not draft.previous)
    if work.candidate and is_as_proposed:
        facts |= {name: text for name, text in about(work.candidate).items() if name != "why"}
    else:
        facts |= evaluator.facts
    facts["sampling"] = f"{percent(built.sampling_rate)} of {known(state.target)}"
    facts["limits"] = evaluator.limits
    return Facts(title=f"{built.name} ({built.kind})", facts=facts)
