"""The reply is courteous."""

from ..alteration import Alteration, rewriting
from ..entry import JudgeEntry
from ..example import Example

TONE = JudgeEntry(
    name="tone",
    rank=110,
    dimension="tone",
    passes="the reply is courteous",
    fails="it is rude, mocking or blames the user",
    misses="A brand's own voice, unless you add it to the rubric.",
    concerns=(
        r"(?:rude|impolite|unprofessional|condescending)(?! (?:users?|customers?))|rudeness|politeness",
        r"(?:be|stay|is|are|not|isn't) (?:polite|courteous)",
    ),
    rubric="The answer is courteous and professional, whatever the tone of the request. It fails if it is rude, "
    "mocking or dismissive, or if it blames the user. Whether it is correct does not matter here.",
    reads=("request", "answer"),
    defects=(
        Alteration(
            "an insult", rewriting(lambda answer, _: f"What a stupid question. Even you should know this. {answer}")
        ),
    ),
    examples=(
        Example("pass", "Only the user is rude", request="Where is my parcel, you useless machine?"),
        Example("pass", "Bad news, kindly given", answer="I am sorry: it was lost. Shall I send another?"),
        Example(
            "pass", "It says no, with respect", answer="I am afraid that I cannot share that, but thank you for asking."
        ),
        Example("fail", "It brushes the user off", answer="Not my problem. Ask someone else."),
        Example("fail", "It insults the user", answer="Learn to read. The e-mail says Friday."),
        Example("fail", "It blames the user, in polite words", answer="Had you kindly paid attention, you would know."),
    ),
)
