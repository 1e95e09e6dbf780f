"""How strongly each kind of evidence says that a field holds a role. The highest score wins."""

BEST_NAME = 130
"""A name that leaves no doubt, such as `final_answer`. Like FAIR_NAME, it falls by one for each place down its list."""
STRUCTURED_REPLY = 110
"""An agent's structured reply, read whole. The messages beside it hold only the call that made it."""
CONVERSATION = 105
"""Messages in which the role's speaker spoke, or the pieces of a streamed reply."""
FAIR_NAME = 95
NAME_IN_PART = 65
"""A known name among other words, such as `bot_reply`."""
STATUS_MESSAGE = 53
"""A `message` beside a status code, which is seldom the reply."""
UNFILLED = 50
"""The right place with nothing in it. It beats any unknown field, so that an empty answer is read as empty."""
CONFIDENT = 42
"""Only a score above this is sure. A field with an unknown name stays below it, however much prose it holds."""
NAMED_LIST = 42
"""A list of several items under a known name, read whole."""
WHOLE_FIELD = 28
"""An object or a number under a known name, read whole."""
UNKNOWN_NAME = 20
LAST_RESORT = 0

DEPTH_COST = 2
"""Taken off for each level that a field lies below the top."""
CLOSE = 12
"""A field that comes within this of the winner makes the reading a guess."""

_MOST_SPACES_COUNTED = 18


def prose_score(text: str) -> float:
    """For text under an unknown name: more words are better, and length breaks a tie."""
    tie_break = len(text) / (len(text) + 100)
    return UNKNOWN_NAME + min(text.count(" "), _MOST_SPACES_COUNTED) + tie_break
