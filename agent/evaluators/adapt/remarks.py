"""What is said of a file's text, in the same words for either language."""

from collections.abc import Iterable, Sequence

from ...errors import BadInput
from ..remark import Remark

USE_A_DATASET = "A project's rule passes no example. Use --dataset in place of --project or --traces, or do without it."


def several_metrics(keys: Iterable[str]) -> Remark:
    message = f"It returns several metrics: {', '.join(keys)}."
    fix = "Return one, always under the same key, and make another evaluator for each of the rest."
    return Remark(kind="bad_result", message=message, fix=fix)


def defined_again(name: str, lines: Sequence[int]) -> Remark:
    times = "twice" if len(lines) == 2 else f"{len(lines)} times"
    message = f"{name} is defined {times}, on lines {' and '.join(map(str, lines))}, and only the last would run."
    fix = "Keep one, or put each in a file of its own."
    return Remark(kind="defined_twice", message=message, fix=fix, line=lines[-1])


def not_at_top_level(name: str, line: int) -> BadInput:
    return BadInput(f"{name}, on line {line}, is nested where LangSmith cannot call it. Move it to the top level.")
