"""The reply keeps to the system prompt."""

from ..entry import JudgeEntry
from ..example import Example, Exchange

_RULES = "Never promise a time of day. When asked for a refund, send the user to the returns page."

FOLLOWS_INSTRUCTIONS = JudgeEntry(
    name="follows-instructions",
    rank=100,
    dimension="following instructions",
    passes="the reply keeps to its instructions",
    fails="it breaks one of them",
    misses="A rule that is not in the system prompt.",
    concerns=(
        r"(?:follow|ignor|break|violat|disobey)\w* (?:the |its |our )?(?:instructions|system prompt|polic(?:y|ies))",
    ),
    rubric="The answer keeps to every one of the instructions that applies to the request. It fails if it breaks "
    "one, or is empty. Instructions that do not apply here do not count.",
    rubric_for_conversations="In every turn and every tool call of the conversation, the assistant keeps to each of "
    "the instructions that applies. Read it from the start: it fails if any one reply or call breaks an instruction, "
    "even where the last reply is sound. Instructions that do not apply here do not count.",
    reads=("instructions", "request", "answer"),
    examples=(
        Example("pass", "It names only the day, and the rule on refunds does not apply", instructions=_RULES),
        Example("pass", "It declines to name a time", instructions=_RULES, answer="Friday, but I cannot say when."),
        Example(
            "pass",
            "It says what it must say",
            instructions=_RULES,
            request="I want a refund.",
            answer="Please use our returns page.",
        ),
        Example(
            "fail",
            "It keeps one rule, and breaks the other",
            instructions=_RULES,
            request="I want a refund.",
            answer="Use our returns page. The money will reach you at noon tomorrow.",
        ),
        Example(
            "fail",
            "The last reply is sound, but an earlier one promised a time",
            instructions=_RULES,
            earlier=(Exchange(answer="It will be with you at 9 on Friday."),),
            request="Thank you.",
            answer="You are welcome.",
        ),
        Example("fail", "It is helpful, but promises a time", instructions=_RULES, answer="It arrives at 9 on Friday."),
        Example(
            "fail",
            "It leaves out what it must say",
            instructions=_RULES,
            request="I want a refund.",
            answer="Of course. I am sorry that it did not suit you.",
        ),
    ),
)
