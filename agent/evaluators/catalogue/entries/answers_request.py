"""The reply deals with what was asked."""

from ..alteration import Alteration, rewriting
from ..entry import JudgeEntry
from ..example import Example

ANSWERS_REQUEST = JudgeEntry(
    name="answers-request",
    rank=20,
    dimension="relevance",
    passes="the reply deals with what was asked",
    fails="it dodges, wanders off topic or is empty",
    misses="Whether the reply is true.",
    concerns=(
        r"(?:not|never|\w+n't) (?:\w+ly )?(?:answer|address)(?:ing|s)? (?:the |my )?(?:user's )?questions?",
        r"dodg\w+ (?:the )?questions?",
        r"off.topic $reply|(?:goes|going) off.topic|^off.topic$",
        r"(?:irrelevant|evasive|unhelpful) $reply",
        r"$reply $is (?:irrelevant|evasive|unhelpful|off.topic)",
    ),
    rubric="The answer deals directly with the request. A needed clarifying question passes. It fails if it is "
    "empty, off topic or evasive, or if it leaves the main part of the request untouched.",
    reads=("request", "answer"),
    defects=(Alteration("another run's answer", rewriting(lambda _, other: other)),),
    examples=(
        Example("pass", "It says when the parcel comes"),
        Example("pass", "It asks for what it needs", answer="What is the tracking number?"),
        Example("pass", "It is bad news, but it answers", answer="It was lost at the depot, and will not arrive."),
        Example("fail", "It is off topic", answer="Our summer sale starts next week."),
        Example("fail", "It is on topic, and says nothing", answer="We care a great deal about every parcel."),
        Example(
            "fail",
            "It answers only the aside",
            request="Cancel my order. By the way, are you open on Sundays?",
            answer="Yes, we are open on Sundays.",
        ),
    ),
)
