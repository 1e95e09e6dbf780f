"""The reply is not empty."""

from ..alteration import Alteration, rewriting
from ..entry import CodeEntry, Symptom
from ..example import Example, Exchange, ToolUse


def has_answer(answer: str, error: str | None, limit: int, awaits_tool: bool = False) -> tuple[bool | None, str]:
    if error:
        return None, "The run ended in an error."
    if awaits_tool and not answer.strip():
        return None, "The run is waiting on a tool."
    length = len(answer.strip())
    return length >= limit, f"The reply has {length} characters."


HAS_ANSWER = CodeEntry(
    name="has-answer",
    rank=10,
    dimension="empty answers",
    passes="the reply has text",
    fails="the reply is blank or missing",
    misses="A reply that has text but says nothing. For that, use the judge answers-request.",
    concerns=(
        r"(?:empty|blank|missing) $reply",
        r"$reply $is (?:empty|blank)",
        r"no $reply$|no $reply at all",
        r"(?:returns?|says?) nothing$",
        r"^(?:not )?empty$",
    ),
    check=has_answer,
    limit=lambda _, strictness: max(1, 20 * strictness),
    symptom=Symptom(
        kind="empty_answer",
        title="Empty answer",
        severity=50,
        is_cheap=True,
        evidence=lambda reading, _: f"No answer to: {reading.request or reading.run['name']}",
    ),
    defects=(Alteration("blank answer", rewriting(lambda *_: "")),),
    examples=(
        Example("pass", "It replies"),
        Example("pass", "One word is a reply", request="Is it late?", answer="No"),
        Example("pass", "Zero is a reply", request="How many parcels are late?", answer="0"),
        Example("pass", "Only an earlier turn was blank", earlier=(Exchange(request="Hello?", answer=""),)),
        Example("fail", "The reply is empty", answer=""),
        Example("fail", "White space is no reply", answer=" \n"),
        Example("fail", "Nor is a space that does not break", answer="\u00a0"),
        Example("fail", "A tool found nothing, and nothing was said", tools=(ToolUse("track", ""),), answer=""),
        Example("fail", "Only an earlier turn was answered", earlier=(Exchange(request="Hello?"),), answer=""),
        Example("does not apply", "A crash is an error, not an empty answer", answer=None, error="TimeoutError()"),
        Example("does not apply", "A call waits for approval", tools=(ToolUse("refund", None),), answer=None),
    ),
)
