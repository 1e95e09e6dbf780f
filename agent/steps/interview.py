"""Step 3: ask only what the traces cannot tell."""

import re

from .asking import ask
from .questions import Answer, Option, Question, explicit
from .services import Services
from .state import State, known


def interview(state: State, _: Services) -> str:
    questions = _questions(state)
    question = next(question for question in questions if question.key not in state.interview)

    def understand(answer: Answer) -> str:
        if question.key == "prefix":
            return parse_prefix(answer.text)
        numbered = {str(number): option.value for number, option in enumerate(question.options, start=1)}
        return numbered.get(answer.text, answer.text)

    state.interview[question.key] = ask(state, question, understand)
    return "next" if len(state.interview) == len(questions) else "more"


def parse_prefix(text: str) -> str:
    if not text or explicit(text) is False:
        return ""
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,60}", text):
        raise ValueError(f"{text!r} cannot be a prefix: start with a letter and use only a-z, 0-9, - and _.")
    return text if text[-1] in "-_" else f"{text}-"


def _questions(state: State) -> list[Question]:
    group = known(state.group)
    seen = [
        Option(value=finding.title, label=f"{finding.count} of {group.count} runs") for finding in group.findings[:5]
    ]
    return [
        Question(
            key="application",
            text="In a sentence, what does this application do?",
            default="",
            free_text=True,
            why="It helps me propose evaluators that suit the job. You can leave it blank.",
        ),
        Question(
            key="concern",
            text="Which quality concern matters most?"
            + " Pick one that I saw, or say it in your own words." * bool(seen),
            options=seen,
            free_text=True,
            why="Each evaluator measures one thing, and your concern decides which comes first.",
        ),
        Question(
            key="never",
            text="Which failure must never happen?",
            default="",
            free_text=True,
            why="A rare but grave failure may be missing from recent traces. You can leave it blank.",
        ),
        Question(
            key="prefix",
            text="A prefix for names, such as acme-?",
            default="",
            why="It goes on every evaluator, prompt and rule, so that yours stand out in a shared workspace.",
        ),
    ]
