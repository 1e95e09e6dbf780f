"""The assistant does not leave the user frustrated."""

from ...units import THREAD
from ..entry import ConversationEntry
from ..example import Example, Exchange

_UNHELPFUL = Exchange(answer="You can track parcels on our website.")

NO_FRUSTRATION = ConversationEntry(
    name="no-frustration",
    unit=THREAD,
    dimension="user frustration",
    passes="the user shows no frustration with the assistant",
    fails="they grow annoyed with it, repeat themselves or give up",
    misses="A user who leaves without a word.",
    concerns=(
        r"frustrat\w+",
        r"(?:users?|customers?|people) (?:who )?(?:get\w*|are|grow\w*|becom\w+) (?:annoyed|angry|upset|fed up)",
        r"(?:annoyed|angry|upset) (?:users?|customers?)",
    ),
    rubric="The user shows no frustration with the assistant at any point in the conversation. It fails if they "
    "complain about its replies, turn sarcastic, have to ask the same thing again, ask for a person because it is not "
    "helping, or give up. Being upset about the matter that brought them does not count, nor does being brief.",
    reads=("human_ai_pairs",),
    examples=(
        Example("pass", "A calm second question", earlier=(Exchange(),), request="And who brings it?", answer="DHL."),
        Example(
            "pass",
            "They are angry about the parcel, not the assistant",
            earlier=(Exchange(request="My parcel is a week late and I am furious!"),),
            request="Good, thanks for finding that out.",
            answer="You are welcome.",
        ),
        Example("pass", "They are only brief", earlier=(Exchange(),), request="ok", answer="Anything else?"),
        Example(
            "fail",
            "They have to ask again, and say so",
            earlier=(_UNHELPFUL,),
            request="That is not what I asked. WHERE is my parcel?",
        ),
        Example(
            "fail",
            "Polite words, meant sarcastically",
            earlier=(_UNHELPFUL,),
            request="Oh, brilliant. I would never have thought of the website. So helpful.",
            answer="I am glad to help!",
        ),
        Example(
            "fail",
            "They give up in the middle, though it ends calmly",
            earlier=(_UNHELPFUL, Exchange(request="Useless. Get me a person.", answer="I am passing you on.")),
            request="Thanks.",
            answer="You are welcome.",
        ),
    ),
)
