"""Payment card numbers."""

import re
from collections.abc import Iterator

from ...common.patterns import deferred
from ..private_data import passes_luhn
from .context import is_reference, label, words_before
from .placeholders import PrivateSpan, compact

KIND = "CARD_NUMBER"
LABEL = label(r"(?<!gift.)(?:credit|debit)?card|cc|pan|visa|mastercard|amex|tarjeta|carte|kreditkarte|カード番号|卡号")

_GAP = r"[\s._/+,-]{1,3}"
_CANDIDATE = deferred(
    rf"""[2-6](?<![0-9].)(?<![0-9]\..)[0-9]{{3}}      # an issuer's first digits, and no decimal fraction
    (?=(?P<rest>
        [0-9]{{9,15}}                                 # in one piece
      | [0-9]{{4}}[ ][0-9]{{8}}                       # 8-8
      | {_GAP}[0-9]{{6}}{_GAP}[0-9]{{4,5}}            # 4-6-5
      | (?:{_GAP}[0-9]{{4}}){{2}}{_GAP}[0-9]{{1,4}}   # in fours
    )(?![0-9])(?P<extra>[ -][0-9]{{3}}(?![0-9]))?)    # the end of 19 digits, or else a security code
    """,
    re.VERBOSE,
)
_ID_BEFORE = deferred(r"(?:[0-9][a-z]{0,8}[-_]?|[0-9a-f]{4}-)\Z")
_ID_AFTER = deferred(r"[A-Za-z]{1,8}[0-9]|-[0-9a-f]{4}")
_FOURS_BEFORE = deferred(r"(?<![0-9/])[0-9]{4} \Z")


def find(text: str) -> Iterator[PrivateSpan]:
    taken = 0
    for match in _CANDIDATE.finditer(text):
        start = match.start()
        if start < taken:
            continue
        follows_a_card = 0 < taken == start - 1
        for end in (match.end("extra"), match.end("rest")):
            if end > 0 and _is_card(text, start, end, follows_a_card):
                yield PrivateSpan(start, end, KIND, compact(text[start:end]))
                taken = end
                break


def _is_card(text: str, start: int, end: int, follows_a_card: bool) -> bool:
    written, before = text[start:end], words_before(text, start)
    digits = compact(written)
    if len(digits) > 19:
        return False
    if not passes_luhn(digits):
        return len(digits) in (15, 16) and bool(LABEL.search(before))  # a mistyped number gives most of one away
    if LABEL.search(before) or follows_a_card:
        return True
    if _ID_BEFORE.search(before) or _ID_AFTER.match(text, end):
        return False
    if written == digits:
        return _has_issuer(digits) and not is_reference(text, start)
    return _has_issuer(digits) and not (_FOURS_BEFORE.search(before) and is_reference(text, start - 5))


def _has_issuer(digits: str) -> bool:
    if digits.startswith("2"):
        return len(digits) == 16 and "2200" <= digits[:4] <= "2720"
    return len(digits) > 13 or digits.startswith("4")
