"""Fits a judge's rubric to the fields that it will be given."""

from ..fields import Fields

_WHICH_PART = {
    "request": "The request variable holds more than the request: use the user's last message.",
    "answer": "The answer variable holds more than the answer: judge the assistant's last message that has text.",
    "context": "The context is the documents and tool results inside the context variable, not the assistant's words.",
    "instructions": "The instructions are the system message inside the instructions variable.",
    "reference": "The reference is the assistant's last message inside the reference variable.",
}


def fitted_rubric(rubric: str, variables: Fields, strictness: int) -> str:
    sentences = [rubric, *(_WHICH_PART[role] for role, field in variables.items() if field.enclosing)]
    if strictness < 0:
        sentences.append("Be lenient: fail only what clearly breaks this.")
    elif strictness > 0:
        sentences.append("Be strict: if any part falls short, or you are in doubt, fail it.")
    return " ".join(sentences)
