"""How many tokens a call takes, when none has been measured. Tokenizers need a download, so this counts by shape."""

import math
import re
from dataclasses import dataclass

from ..common.patterns import deferred

PLAIN_REPLY_TOKENS = 150
REASONING_TOKENS = 450

_REASONING_MODEL = re.compile(r"\b(o\d|gpt-[5-9]|gpt-oss|gemini-(2\.5|[3-9])|grok-[4-9]|deepseek-r)|reason|think")
_PIECE = deferred(
    r"""
      (?P<encoded>[A-Za-z0-9+/]{80,})  # base64, as in an image
    | (?P<ideographs>[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]+)
    | (?P<other_script>[\u0370-\u1dff]+)
    | (?P<accented>[A-Za-z]*[\u00c0-\u024f\u1e00-\u1eff][A-Za-z\u00c0-\u024f\u1e00-\u1eff]*)
    | (?P<word>_?[A-Z]?[a-z]+|[A-Z]+)
    | (?P<digits>\ ?[0-9]+)
    | (?P<spacing>\s{2,})
    | (?P<signs>[!-/:-@\[-`{-~]+)
    | (?P<symbol>\S)
    """,
    re.VERBOSE,
)
_CHARACTERS_PER_TOKEN = {
    "encoded": 1.46,
    "ideographs": 1.4,
    "other_script": 3.1,
    "accented": 3,
    "word": 6.5,
    "digits": 2,
    "spacing": math.inf,
    "signs": 3,
    "symbol": 1,
}


@dataclass(frozen=True)
class Tokens:
    sent: float = 0
    received: float = 0
    """Reasoning included, since it is billed."""

    @property
    def total(self) -> float:
        return self.sent + self.received


def tokens_in(text: str) -> float:
    pieces = _PIECE.finditer(text)
    return sum(max(1, len(piece[0]) / _CHARACTERS_PER_TOKEN[str(piece.lastgroup)]) for piece in pieces)


def reasons(model: str) -> bool:
    return bool(_REASONING_MODEL.search(model.lower()))


def assumed_reply_tokens(model: str) -> int:
    return PLAIN_REPLY_TOKENS + REASONING_TOKENS if reasons(model) else PLAIN_REPLY_TOKENS
