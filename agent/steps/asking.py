"""How a step waits for an answer. A step that asks has no side effects, since it restarts from its top on resume."""

from collections.abc import Callable

from langgraph.types import interrupt
from pydantic import ValidationError

from ..common.records import explain, fingerprint
from .intents import Intent, No, Yes, intent_of
from .questions import Answer, Given, Question
from .state import State
from .words import explicit, is_casual_yes, plain, yes_or_no


class Detour(Exception):
    """The reply did not answer the question. Carries the edge to take."""

    def __init__(self, outcome: str) -> None:
        self.outcome = outcome


def ask[T](state: State, question: Question, understand: Callable[[Answer], T]) -> T:
    """`understand` raises ValueError to have the question asked again."""
    question.id = f"{question.key}.{state.turn}.{fingerprint(question)[:6]}"
    waiting = _waiting_answer(state, question)
    reply = None if waiting else interrupt(_payload(state, question))
    state.turn, state.last_question = state.turn + 1, question
    try:
        answer = waiting.answer if waiting else _heard(state, question, reply)
        value = understand(_completed(question, answer))
    except ValueError as error:
        reason = explain(error) if isinstance(error, ValidationError) else str(error)
        state.rejected = f"{reason} {waiting.if_refused}".strip() if waiting else reason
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


def _payload(state: State, question: Question) -> dict[str, object]:
    return {
        "question": question.model_dump(mode="json"),
        **state.model_dump(mode="json", include={"shown", "rejected"}),
    }


def _waiting_answer(state: State, question: Question) -> Given | None:
    """One given ahead, or a reply that has been interpreted. A yes to an approval can be neither."""
    given = state.given.pop(question.key, None)
    if given and question.is_approval and explicit(given.answer.text):
        return None
    return given


def _heard(state: State, question: Question, reply: object) -> Answer:
    state.shown, state.rejected = [], None
    answer = Answer.model_validate(reply) if isinstance(reply, dict) else Answer(text=str(reply))
    state.by, answer.text = answer.by, answer.text.strip()
    said = answer.text or question.default or "(nothing)"
    state.remember(f"At the question {question.key}, the developer said", said)
    if not _is_bare_answer(question, answer):
        state.heard = answer.text
        raise Detour("interpret")
    return answer


def _is_bare_answer(question: Question, answer: Answer) -> bool:
    if answer.by == "script" or answer.draft or answer.proposals or not answer.text:
        return True
    is_option = plain(answer.text) in (plain(option.value) for option in question.options)
    return is_option or answer.text.isdigit() or explicit(answer.text) is not None or is_casual_yes(answer.text)


def _completed(question: Question, answer: Answer) -> Answer:
    if answer.by == "assistant" and question.person_only and not question.is_approval:
        raise ValueError("Only the person can answer this.")
    if answer.text or answer.draft or answer.proposals:
        return answer
    if question.default is None:
        raise ValueError("This question has no default; it needs an answer.")
    return answer.model_copy(update={"text": question.default})
