"""Turns a catalogue entry into an evaluator for the fields that were seen."""

import inspect
import json
import math
from functools import cache
from statistics import quantiles

from ...traces import signals
from ...traces.reading import portable
from ...traces.reading.reader import Reader
from ..adapt.python.bundle import bundle, lines_of
from ..catalogue import Entry, checks
from ..fields import Fields, fields_of
from ..spec import CodeEvaluator, Evaluator, Judge

_FROM_THE_EXAMPLE = ("reference", "expected")
_WHICH_PART = {
    "request": "The request variable holds more than the request: use the user's last message.",
    "answer": "The answer variable holds more than the answer: judge the assistant's last message that has text.",
    "context": "The context is the documents and tool results inside the context variable, not the assistant's words.",
    "instructions": "The instructions are the system message inside the instructions variable.",
    "reference": "The reference is the assistant's last message inside the reference variable.",
}
_STRICTNESS = {
    -1: "Be lenient: fail only what clearly breaks this.",
    1: "Be strict: if any part falls short, or you are in doubt, fail it.",
}


def roles_read(entry: Entry, fields: Fields) -> list[str] | None:
    """None if the traces lack one that it needs."""
    parameters = inspect.signature(entry.check).parameters if entry.check else {}
    optional = [name for name, parameter in parameters.items() if parameter.default is not parameter.empty]
    roles = [*entry.needs, *(name for name in parameters if name != "limit")]
    if any(role not in fields and role not in optional for role in roles):
        return None
    return [role for role in roles if role in fields]


def has_strictness(entry: Entry) -> bool:
    return entry.check is None or "limit" in inspect.signature(entry.check).parameters


def fit(entry: Entry, name: str, reader: Reader, strictness: int = 0) -> Evaluator:
    fields = fields_of(reader)
    roles = roles_read(entry, fields) or []
    if entry.check is None:
        which_part = [_WHICH_PART[role] for role in roles if fields[role].enclosing]
        rubric = " ".join([entry.rubric, *which_part, _STRICTNESS.get(max(-1, min(strictness, 1)), "")])
        return Judge(name=name, rubric=rubric.strip(), variables={role: fields[role].judge_path for role in roles})
    arguments = [f"{role}_of({'example or {}' if role in _FROM_THE_EXAMPLE else 'run'})" for role in roles]
    if has_strictness(entry):
        arguments.append(f"limit={_limit(entry, reader, strictness)}")
    source = f"""
def perform_eval(run, example=None):
    score, comment = {entry.check.__name__}({", ".join(arguments)})
    return {{"key": {json.dumps(name, ensure_ascii=False)}, "score": score, "comment": comment}}
"""
    return CodeEvaluator(name=name, source=with_readers(source, fields))


def with_readers(source: str, fields: Fields) -> str:
    """Adds whichever of `answer_of(run)` and its kin the source calls, with the library code that they need."""
    readers = "".join(f"def {role}_of(run):\n    return {field.expression}\n\n\n" for role, field in fields.items())
    return bundle(f"{_library()}\n\n{readers}{source}", "perform_eval")


def library_lines() -> set[str]:
    """The lines that generated evaluators carry to read runs, which try several formats by design."""
    return set(lines_of(inspect.getsource(portable) + inspect.getsource(signals)))


@cache
def _library() -> str:
    return "\n\n".join(inspect.getsource(module) for module in (portable, signals, checks))


def _limit(entry: Entry, reader: Reader, strictness: int) -> int:
    if entry.check is checks.has_answer:
        return max(1, 20 * strictness)
    lengths = [len(reading.answer or "") for reading in reader.readings]
    usual = quantiles([0, 0, *lengths], n=20, method="inclusive")[-1]
    return math.ceil(max(1.5 * usual, 300) * 0.7**strictness / 10) * 10
