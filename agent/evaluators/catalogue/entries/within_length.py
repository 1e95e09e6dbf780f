"""The reply is not far longer than is usual for the application."""

import math
from statistics import quantiles

from ....traces.reading.reader import Reader
from ..alteration import Alteration, rewriting
from ..entry import CodeEntry
from ..example import Example


def within_length(answer: str, limit: int) -> tuple[bool | None, str]:
    if not answer.strip():
        return None, "There is no reply."
    comment = f"The reply has {len(answer)} characters; the limit is {limit}."
    return len(answer) <= limit, comment


def _limit(reader: Reader, strictness: int) -> int:
    """Half as much again as the 95th percentile. Each step of strictness takes off 30%."""
    lengths = [len(reading.answer or "") for reading in reader.readings]
    usual = quantiles([0, 0, *lengths], n=20, method="inclusive")[-1]
    return math.ceil(max(1.5 * usual, 300) * 0.7**strictness / 10) * 10


WITHIN_LENGTH = CodeEntry(
    name="within-length",
    rank=120,
    dimension="length",
    passes="the reply is within a limit set from recent replies",
    fails="it is longer",
    misses="Padding in a reply of ordinary length, and how long a reply takes.",
    concerns=(
        r"$reply $is too long|^too long$",
        r"(?:long|lengthy) $reply(?! times?)|$reply length",
        r"verbose(?! log)|verbosity|wordy|conciseness|be concise",
    ),
    check=within_length,
    limit=_limit,
    defects=(Alteration("a very long answer", rewriting(lambda answer, _: answer + " And more." * 3000)),),
    examples=(
        Example("pass", "A short reply"),
        Example("pass", "Only the request is long", request="Where is my parcel? " * 100),
        Example("pass", "It only speaks of length", answer="It is a very long way, so it takes until Friday."),
        Example("fail", "An endless list of short lines", answer="- Friday\n" * 3000),
        Example("fail", "A short answer, and then padding", answer="Friday. " + "Thank you. " * 3000),
        Example("fail", "It goes on for pages", answer="It arrives on Friday. " * 3000),
        Example("does not apply", "There is no reply", answer=""),
    ),
)
