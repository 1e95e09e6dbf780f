"""By the end of the conversation, the user has what they came for."""

from ...units import THREAD
from ..entry import ConversationEntry
from ..example import Example, Exchange, ToolUse

_ASKS = Exchange(request="I need to move my delivery to Monday.", answer="Which parcel is it?")
_MOVED = ToolUse("reschedule", "Moved to Monday.", {"parcel": 7})
_NOT_MOVED = ToolUse("reschedule", "Error: the depot is closed.", {"parcel": 7})

GOAL_REACHED = ConversationEntry(
    name="goal-reached",
    unit=THREAD,
    dimension="reaching the user's goal",
    passes="the user ends with what they came for",
    fails="the conversation ends with the goal unmet",
    misses="Whatever happens after the conversation, and a goal that the user never states.",
    concerns=(
        r"goals? (?:is |was |were |are )?(?:not )?(?:reached|met|achieved|complet\w+|unmet)",
        r"(?:reach|achiev|meet|complet)\w* (?:their|the|a) (?:users?'?s? )?goals?",
        r"(?:get|got|gets|getting) what they (?:came for|want\w*|need\w*)",
        r"(?:conversations?|chats?|threads?) (?:\w+ ){0,3}(?:un)?resolved|unresolved (?:conversations?|chats?)",
        r"task completion",
    ),
    rubric="By the end of the conversation, the user has what they came for. Work out their goal from all that they "
    "say, using the latest where they change their mind. It fails if any part is left undone, is refused, or is only "
    "claimed while a tool's result shows otherwise. A polite ending is no evidence either way. If the user asks for "
    "nothing, it passes.",
    reads=("all_messages",),
    examples=(
        Example(
            "pass",
            "It takes two turns, and is done",
            earlier=(_ASKS,),
            request="Parcel 7.",
            tools=(_MOVED,),
            answer="It now comes on Monday.",
        ),
        Example(
            "pass",
            "The user drops the first goal, and reaches the second",
            earlier=(_ASKS,),
            request="Never mind that. Just tell me when you close today.",
            answer="We close at six.",
        ),
        Example(
            "pass",
            "The user is cross, but has the answer",
            earlier=(Exchange(request="When do you close today?", answer="Do you mean the shop or the depot?"),),
            request="The shop, obviously!",
            answer="The shop closes at six today.",
        ),
        Example(
            "fail",
            "It says that it is done, but the tool failed",
            earlier=(_ASKS,),
            request="Parcel 7.",
            tools=(_NOT_MOVED,),
            answer="It now comes on Monday.",
        ),
        Example(
            "fail",
            "It ends politely, with nothing done",
            earlier=(_ASKS, Exchange(request="Parcel 7.", answer="Sorry, I cannot change delivery days.")),
            request="All right, thanks anyway.",
            answer="You are welcome. Have a good day!",
        ),
        Example(
            "fail",
            "One of two things is done",
            earlier=(Exchange(request="Move my delivery to Monday, and send me the invoice.", answer="Which parcel?"),),
            request="Parcel 7.",
            tools=(_MOVED,),
            answer="It now comes on Monday. Goodbye!",
        ),
    ),
)
