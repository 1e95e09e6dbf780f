"""Step 3: ask only what the traces cannot tell."""

from .asking import ask
from .intents import parse_prefix
from .questions import Answer, Option, Question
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


def _questions(state: State) -> list[Question]:
    group = known(state.group)
    seen = [
        Option(value=finding.title, label=f"{finding.count} of {group.count} runs") for finding in group.findings[:5]
    ]
    picking = " Pick one that I saw, or say it in your own words." if seen else ""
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
            text=f"Which quality concern matters most?{picking}",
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
