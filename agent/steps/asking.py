"""How a step waits for an answer. A step that asks has no side effects, since it restarts from its top on resume."""

import re
from collections.abc import Callable

from langgraph.types import interrupt
from pydantic import ValidationError

from ..common.records import explain, fingerprint
from .intents import Intent, No, Yes, intent_of
from .questions import Answer, Given, Question
from .state import State
from .words import yes_or_no

_ASIDE = re.compile(
    r"(\?|help|why\??|why\b.*\?|(can you |please )?show( me)?\b.*\b(trace|run|example|field|finding|case)s?\W*)"
)


class Detour(Exception):
    """The reply did not answer the question. Carries the edge to take."""

    def __init__(self, outcome: str) -> None:
        self.outcome = outcome


def ask[T](state: State, question: Question, understand: Callable[[Answer], T]) -> T:
    """`understand` raises ValueError to have the question asked again."""
    question.id = f"{question.key}.{state.turn}.{fingerprint(question)[:6]}"
    if not question.is_approval and (given := state.given.pop(question.key, None)):
        return _use(state, question, given, understand)
    payload = {
        "question": question.model_dump(mode="json"),
        **state.model_dump(mode="json", include={"shown", "rejected"}),
    }
    reply = interrupt(payload)
    state.turn, state.shown, state.rejected = state.turn + 1, [], None
    state.last_question = question
    try:
        answer = Answer.model_validate(reply) if isinstance(reply, dict) else Answer(text=str(reply))
        state.by, answer.text = answer.by, answer.text.strip()
        if _is_aside(question, answer):
            state.aside = answer.text
            raise Detour("aside")
        value = understand(_completed(question, answer))
    except ValueError as error:
        state.rejected = explain(error) if isinstance(error, ValidationError) else str(error)
        raise Detour("back") from None
    if answer.by == "script":
        state.script_answers[question.key] = state.script_answers.get(question.key, 0) + 1
    return value


def offer(state: State, key: str, text: str, *, default: bool, why: str) -> bool:
    question = Question(key=key, text=text, default="yes" if default else "no", why=why)
    return ask(state, question, lambda answer: yes_or_no(answer.text))


def approval[T](state: State, question: Question, change: Callable[[Intent], T | None] | None = None) -> bool | T:
    """True only for a literal yes from a person or their script. `change` takes other intents, or gives None."""
    question.is_approval = question.person_only = True

    def understand(answer: Answer) -> bool | T:
        intent = intent_of(answer)
        if isinstance(intent, Yes) and answer.by == "assistant":
            raise ValueError("Only the person can approve this.")
        if isinstance(intent, Yes | No):
            return isinstance(intent, Yes)
        changed = change(intent) if change else None
        if changed is None:
            raise ValueError(f"Only an explicit yes approves. Answer yes{', no, or a change' if change else ' or no'}.")
        return changed

    return ask(state, question, understand)


def _use[T](state: State, question: Question, given: Given, understand: Callable[[Answer], T]) -> T:
    state.turn, state.last_question = state.turn + 1, question
    try:
        return understand(_completed(question, given.answer))
    except ValueError as error:
        state.rejected = f"{error} {given.if_refused}".strip()
        raise Detour("back") from None


def _is_aside(question: Question, answer: Answer) -> bool:
    said = answer.text.lower()
    if answer.by == "script" or answer.draft or answer.proposals:
        return False
    is_request = re.match(r"(can|could|would|will) (you|we|it) (make|add|change|be|use|also|drop|remove)\b", said)
    return bool(_ASIDE.fullmatch(said)) or (said.endswith("?") and not question.free_text and not is_request)


def _completed(question: Question, answer: Answer) -> Answer:
    if answer.by == "assistant" and question.person_only and not question.is_approval:
        raise ValueError("Only the person can answer this.")
    if answer.text or answer.draft or answer.proposals:
        return answer
    if question.default is None:
        raise ValueError("This question has no default; it needs an answer.")
    return answer.model_copy(update={"text": question.default})
