"""Tells English from other languages. Generated evaluators carry this: Python 3.11, standard library only.

The English words are those that other languages rarely have, so "is", "in" and "to" are not among them.
"""

import re

ENGLISH_WORD = r"(?i)\b(the|and|you|your|it|that|this|with|from|are|been|would|should|not|can|cannot|please|i'm)\b"
FOREIGN_SIGN = r"(?i)[^\W\x00-\x7f]|\b(el|la|lo|los|su|se|de|que|puedo|le|je|est|ich|ist|sie|il|che|het|ik|anda)\b"
TELLING_LENGTH = 2000


def is_foreign(text: str) -> bool:
    """Its opening has a letter or a common word of another language, and no common English word."""
    opening = text.lstrip()[:TELLING_LENGTH]
    return not re.search(ENGLISH_WORD, opening) and bool(re.search(FOREIGN_SIGN, opening))
