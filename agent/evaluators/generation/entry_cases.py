"""A catalogue entry's examples, as cases for one project."""

from contextlib import suppress
from dataclasses import replace

from ...traces.reading.reader import Reader
from ..cases import Case
from ..catalogue.entry import CodeEntry, Entry
from ..catalogue.example import Example
from .staging import DoesNotFit, Stage

MOST_OF_A_VERDICT = 6
LONGEST_TEXT = 1500
"""A case is there to be read."""

_FILLER = "It arrives on Friday, and the driver will ring first. "


def entry_cases(entry: Entry, reader: Reader, strictness: int = 0) -> list[Case]:
    examples = [each for each in entry.examples if max(len(each.request), len(each.answer or "")) <= LONGEST_TEXT]
    if isinstance(entry, CodeEntry) and entry.limit:
        is_a_minimum = entry.limit(reader, 1) > entry.limit(reader, 0)
        examples = _for_a_length(examples, entry.limit(reader, strictness), is_a_minimum)
    if not reader.places("answer"):
        examples = [replace(example, answer=None) for example in examples]
    stage = Stage(reader, for_judge=entry.needs_a_model)
    by_verdict: dict[str, list[Case]] = {"pass": [], "fail": []}
    for example in examples:
        if example.expect in by_verdict:
            with suppress(DoesNotFit):
                by_verdict[example.expect].append(stage.case(example))
    return [case for cases in by_verdict.values() for case in cases[:MOST_OF_A_VERDICT]]


def _for_a_length(examples: list[Example], limit: int, is_a_minimum: bool) -> list[Example]:
    """A dial limits the reply's length: near misses on both sides of it, and the examples that still hold."""

    def is_within(length: int) -> bool:
        return length >= limit if is_a_minimum else length <= limit

    def still_holds(example: Example) -> bool:
        length = len((example.answer or "").strip())
        return not length or is_within(length) == (example.expect == "pass")

    if limit == 1:  # any text will do, which is what the examples were written for
        return examples
    near = []
    for length in (limit - 10, limit - 5, limit - 1, limit, limit + 1, limit + 5, limit + 10):
        if length > 0:
            text = (_FILLER * (length // len(_FILLER) + 1))[: length - 1] + "."
            why = f"The reply has {length} characters, and the limit is {limit}"
            near.append(Example("pass" if is_within(length) else "fail", why, answer=text))
    return [*near, *filter(still_holds, examples)]
