"""International bank account numbers."""

import re
from collections.abc import Iterator
from functools import cache

from ...common.patterns import deferred
from .context import label, words_before
from .placeholders import PrivateSpan, compact
from .searching import matches_at

KIND = "IBAN"
LABEL = label("iban")
FEWEST_DIGITS = 8

_CANDIDATE = deferred(
    r"""(?:(?<![A-Za-z0-9])|(?<=IBAN))(?P<country>[A-Za-z]{2})[ ]?[0-9]{2}
    (?=(?P<account>(?:[\s.-]{0,2}[A-Za-z0-9]){11,31}))""",
    re.VERBOSE,
)
_CHECK_DIGITS = deferred(r"[0-9][0-9](?:(?<=([A-Za-z]{2})..)|(?<=([A-Za-z]{2}) ..))")  # a group holds the country


def find(text: str) -> Iterator[PrivateSpan]:
    countries = (max(digits.start(1), digits.start(2)) for digits in _CHECK_DIGITS.finditer(text))
    for match in matches_at(countries, _CANDIDATE, text):
        if sum(map(str.isdigit, match["account"])) < FEWEST_DIGITS:  # prose, as in "at 10 in the morning"
            continue
        length = _account_length(match["country"].upper())
        ends = [place + 1 for place in range(*match.span("account")) if text[place].isalnum()]
        if not 0 < length <= len(ends):
            continue
        start, end = match.start(), ends[length - 1]
        following = text[end : end + 1]
        if not (following.isascii() and following.isalnum()) and _is_iban(text, start, end):
            yield PrivateSpan(start, end, KIND, compact(text[start:end]))


def _is_iban(text: str, start: int, end: int) -> bool:
    from stdnum import iban

    number = compact(text[start:end])
    # Wrong check digits do not make it safe: a mistyped number gives most of one away.
    is_laid_out = text[start:end] == iban.format(number) and sum(map(str.isdigit, number)) > 10
    return is_laid_out or iban.is_valid(number, check_country=False) or bool(LABEL.search(words_before(text, start)))


@cache
def _account_length(country: str) -> int:
    """0 for a country without IBANs. The registry writes a layout as `4!a14!n`."""
    from stdnum import numdb

    layout = numdb.get("iban").info(country)[0][1].get("bban", "")
    return sum(map(int, re.findall("[0-9]+", layout)))
