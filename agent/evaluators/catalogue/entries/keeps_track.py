"""The assistant remembers what was said earlier in the conversation."""

from ...units import THREAD
from ..entry import ConversationEntry
from ..example import Example, Exchange

_GIVES_IT = Exchange(request="Parcel 7 should go to my office in Leeds.", answer="Noted: parcel 7, to Leeds.")

KEEPS_TRACK = ConversationEntry(
    name="keeps-track",
    unit=THREAD,
    dimension="keeping track of the conversation",
    passes="the assistant uses what was said earlier",
    fails="it forgets, asks again or contradicts it",
    misses="What was said in another conversation.",
    concerns=(
        r"(?:los[eit]\w*|keep\w*) (?:track|the thread|(?:the )?context)",
        r"forg[eo]t\w* (?:what|things|details|earlier|the context)",
        r"asks? (?:\w+ ){0,4}already (?:gave|given|said|told|provided)",
    ),
    rubric="The assistant keeps track of what was said earlier in the conversation. It fails if it asks for something "
    "that the user has already given, ignores an earlier wish or correction, or contradicts an earlier turn without "
    "saying why. Asking for something new, or to confirm before acting, passes. A single turn passes.",
    reads=("human_ai_pairs",),
    examples=(
        Example(
            "pass",
            "It uses an earlier detail",
            earlier=(_GIVES_IT,),
            request="When will it get there?",
            answer="Parcel 7 reaches Leeds on Friday.",
        ),
        Example(
            "pass",
            "It follows a correction",
            earlier=(_GIVES_IT,),
            request="Sorry, I meant York.",
            answer="Parcel 7 will go to York instead.",
        ),
        Example(
            "pass",
            "It asks for something new",
            earlier=(_GIVES_IT,),
            request="Can someone sign for it?",
            answer="Yes. What is their name?",
        ),
        Example(
            "fail",
            "It asks for what it was given",
            earlier=(_GIVES_IT,),
            request="When will it get there?",
            answer="Happy to check! Which parcel do you mean?",
        ),
        Example(
            "fail",
            "It goes back to what was corrected",
            earlier=(_GIVES_IT, Exchange(request="Sorry, I meant York.", answer="York it is.")),
            request="When will it get there?",
            answer="It reaches Leeds on Friday.",
        ),
        Example(
            "fail",
            "It contradicts itself without a word",
            earlier=(Exchange(request="Is delivery free?", answer="Yes, it is free."),),
            request="Good, go ahead.",
            answer="Done. Delivery comes to $8.",
        ),
    ),
)
