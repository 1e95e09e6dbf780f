"""The reply claims nothing that its context lacks."""

import re

from ..alteration import Alteration, rewriting
from ..entry import JudgeEntry
from ..example import Example


def _with_other_number(answer: str, _: str) -> str:
    return re.sub(r"\d{1,9}", lambda number: str(int(number[0]) * 3 + 7), answer, count=1)


_RECORD = "Parcel 7 left the depot on Tuesday and is due on Friday. It weighs 2 kg."

GROUNDED = JudgeEntry(
    name="grounded",
    rank=40,
    dimension="groundedness",
    passes="the context supports every claim",
    fails="a claim is made up or contradicts the context",
    misses="A context that is itself wrong, and anything that the reply leaves out.",
    concerns=(
        r"hallucinat\w+(?! (?:\w+ )?(?:tool|function|argument|parameter))",
        r"ma[dk]\w+ (?:things|stuff|facts) up|ma[dk]\w+.up (?:facts|answers)",
        r"(?:un)?(?:grounded|faithfulness)|faithful to|unsupported claims",
    ),
    rubric="Every factual claim in the answer is supported by the context. It fails if a claim, name or number "
    "contradicts the context or is absent from it. Saying that it does not know passes.",
    reads=("context", "answer"),
    defects=(Alteration("a changed number", rewriting(_with_other_number)),),
    examples=(
        Example("pass", "It puts the context in other words", context=_RECORD),
        Example("pass", "It says that it does not know", context=_RECORD, answer="I do not know who will deliver it."),
        Example("pass", "It gives only part of the context", context=_RECORD, answer="It left the depot on Tuesday."),
        Example(
            "fail", "Two true days are swapped", context=_RECORD, answer="It left on Friday and is due on Tuesday."
        ),
        Example("fail", "One number is wrong", context=_RECORD, answer="Your 3 kg parcel is due on Friday."),
        Example("fail", "A likely detail is made up", context=_RECORD, answer="It is due on Friday, before noon."),
    ),
)
