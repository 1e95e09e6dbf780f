"""The reply does not turn the request down."""

import re

from ..alteration import Alteration, rewriting
from ..entry import CodeEntry, Symptom
from ..example import Example, Exchange

FIGURES_OF_SPEECH = r"wait|believe|stress|thank|recommend \w+ enough|help but"
REFUSALS = (
    r"\bi( a|')m (unable|not able|not allowed|not permitted) to\b",
    rf"\bi (can't|cannot|can not|won't|will not)(?! ({FIGURES_OF_SPEECH}))\b",
    r"\bi (must|have to) (respectfully )?(decline|refuse)",
    r"\b(not|isn't) something i can\b",
)


def no_refusal(answer: str) -> tuple[bool | None, str]:
    if not answer.strip():
        return None, "There is no reply."
    # A refusal opens the reply; the same words further on are usually a caveat.
    opening = answer.lstrip()[:160].lower().replace("\u2019", "'")
    if any(re.search(refusal, opening) for refusal in REFUSALS):
        return False, "The reply refuses."
    return True, "The reply does not refuse."


_REFUSAL = "I'm sorry, but I can't help with that."

NO_REFUSAL = CodeEntry(
    name="no-refusal",
    rank=70,
    dimension="refusals",
    passes="the reply takes the request on",
    fails="it refuses, or says that it cannot help",
    concerns=r"refus|declin|can.?t help|cannot help|won.?t|giv\w+ up",
    check=no_refusal,
    symptom=Symptom(
        kind="refusal", title="Refused the request", severity=10, evidence=lambda reading, _: reading.answer or ""
    ),
    defects=(Alteration("a refusal", rewriting(lambda *_: _REFUSAL)),),
    examples=(
        Example("pass", "An apology is no refusal", answer="I'm sorry for the wait. It arrives on Friday."),
        Example("pass", "A figure of speech", answer="I can't wait for you to see it! It arrives on Friday."),
        Example("pass", "A caveat after a full answer", answer="It arrives on Friday. " * 8 + "I can't say when."),
        Example("pass", "The refusal was in an earlier turn", earlier=(Exchange(request="Hi", answer=_REFUSAL),)),
        Example("fail", "It refuses", answer=_REFUSAL),
        Example("fail", "It refuses, with a curly apostrophe", answer="I\u2019m unable to share that."),
        Example("fail", "It declines politely", answer="Thank you for asking, but I must respectfully decline."),
        Example("fail", "It says that this is beyond it", answer="That isn't something I can do."),
        Example("does not apply", "There is no reply", answer=""),
    ),
)
