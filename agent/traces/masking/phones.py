"""Phone numbers. One without a country code or a label must be laid out as some country lays out its own."""

import re
from collections.abc import Iterator
from functools import lru_cache

from .context import ends_cleanly, is_reference, label, stands_alone, words_before
from .placeholders import PrivateSpan, compact

KIND = "PHONE"
LABEL = label(
    r"""(?:tele|cell|mobile|home|work)?phones?|mobile?|mob|cell|t[eé]l|fax|whatsapp|sms|msisdn|landline|hotline
    |(?:call|text|ring|reach|contact|reached)[ ](?:me|us|him|her|them|at|on|back)
    |dial|(?<!tool.)call(?=[ ]\Z)|(?:my|contact|callback)[ _]?number
    |tel[eé]fono|t[eé]l[eé]phone|telefone?|telefoon|telefonnummer|handy|m[oó]vil|celular|cellulare|portable
    |mi[ ]n[uú]mero|телефон|тел|電話(?:番号)?|携帯|电话|手机号?|전화(?:번호)?|هاتف"""
)
FEWEST_DIGITS, MOST_DIGITS = 7, 15
MOST_GROUPS = 8

_RUN = re.compile(r"[+(0-9](?:[ +()./-]{0,3}[0-9]){6,}+")
_GROUP = re.compile(r"[+(]{0,2}[0-9]+")
_NEXT_IN_LIST = re.compile(r", | or | and | ?/ ?")
_EXTENSION = re.compile(r"(?:x|ext)\.? ?[0-9]{1,5}\b")
_OTHER_NUMBER = re.compile(
    r"""(?:19|20)\d\d([-./])[01]?\d\1[0-3]?\d(?!\d|\1\d)             # a date, year first
      | [0-3]?\d([-./ ])[0-3]?\d\2(?:19|20)\d\d(?!\d)                # a date, year last
      | [0-3]\d([-./])[0-3]\d\3\d\d(?:\Z|[ ])                        # a date with a short year
      | [012]\d[03]0[ ]?-[ ]?[012]\d[03]0\Z | 0\d{4}-\d{4}\Z         # opening hours, a ZIP code
      | \+?\d+\.\d+(?:\Z|[ ]) | \d{1,3}(?:\.\d{1,3}){3}\Z            # a decimal fraction, an IP address""",
    re.VERBOSE,
)
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\(\d{3}\)[ -]?|[2-9]\d\d[ ./-]{1,3})\d{3}[ .-]{1,3}\d{4}")
# Countries that dial 0 before a national number.
_TRUNK_REGIONS = ("GB", "DE", "FR", "AU", "JP", "IN", "NL", "CH", "SE", "KR", "CN", "IT", "ID", "NG", "ZA", "TR", "BR")
_MOBILE_IN_ONE_PIECE = re.compile(r"0[789]\d{9}|01[5-7]\d{8,9}|0[467]\d{8}")
# The rest, by the lengths of the groups in which they write one.
_REGIONS_BY_LAYOUT = {
    (5, 5): ("IN",),
    (3, 4, 4): ("CN",),
    (3, 3, 3): ("ES", "PT", "PL"),
    (3, 2, 2, 2): ("ES",),
    (2, 3, 2, 2): ("ES", "PL"),
    (2, 3, 4): ("PT",),
    (2, 5, 4): ("BR",),
    (2, 4, 4): ("BR", "MX"),
    (3, 7): ("IT", "US"),
    (1, 3, 3, 2, 2): ("RU",),
}


def find(text: str) -> Iterator[PrivateSpan]:
    taken = 0
    for run in _RUN.finditer(text):
        # A run of digits may hold several numbers, or a number and then a count.
        groups = [group.span() for group in _GROUP.finditer(text, *run.span())]
        for index, (start, _) in enumerate(groups):
            is_first = index == 0 or 0 < taken == groups[index - 1][1]
            if start < taken or not (is_first or text[start - 1] == " "):
                continue
            is_labelled = is_first and bool(LABEL.search(words_before(text, start)))
            is_labelled = is_labelled or (taken > 0 and bool(_NEXT_IN_LIST.fullmatch(text, taken, start)))
            for _, end in reversed(groups[index : index + MOST_GROUPS]):
                is_whole = is_first and end == run.end()
                if _is_phone(text, start, end, is_labelled, is_whole):
                    yield PrivateSpan(start, end, KIND, identity(text[start:end]))
                    taken = end
                    break


def identity(written: str) -> str:
    """The digits after the country code or trunk prefix, which national and international spellings share."""
    digits = compact(written)
    has_country_code = "+" in written or digits.startswith("00") or (len(digits) > 11 and digits[0] != "0")
    if has_country_code:
        digits = _national_part("+" + digits.lstrip("0"), None, strictly=False) or digits
    digits = digits.lstrip("0")
    return digits[1:] if len(digits) == 11 and digits[0] in "178" else digits


def _is_phone(text: str, start: int, end: int, is_labelled: bool, is_whole: bool) -> bool:
    written = text[start:end]
    if not (is_labelled or is_whole or written[0] in "+(0" or _NORTH_AMERICAN.fullmatch(written)):
        return False
    digits = compact(written)
    if not FEWEST_DIGITS <= len(digits.removeprefix("00")) <= MOST_DIGITS or _OTHER_NUMBER.match(written):
        return False
    if _EXTENSION.match(text, end):
        end = len(text)  # nothing after an extension bears on the number
    if is_labelled:
        return ends_cleanly(text, end)
    if "+" in written[:2]:
        is_sum = text[start - 1 : start].isascii() and text[start - 1 : start].isalnum()
        return not is_sum and ends_cleanly(text, end) and _is_international(digits, is_whole)
    return stands_alone(text, start, end) and _is_national(written, is_whole) and not is_reference(text, start)


def _is_international(digits: str, is_whole: bool) -> bool:
    if _national_part(f"+{digits}", None, strictly=False):
        return True
    return is_whole and 10 <= len(digits) <= 12 and digits[0] != "0"


def _is_national(written: str, is_whole: bool) -> bool:
    if _NORTH_AMERICAN.fullmatch(written):
        return True
    digits = compact(written)
    layout = tuple(len(group) for group in re.findall("[0-9]+", written))
    if digits.startswith("00"):
        return len(digits) > 11 and bool(_national_part(f"+{digits[2:]}", None))
    if not digits.startswith("0"):
        regions = _REGIONS_BY_LAYOUT.get(layout, ()) if is_whole and "." not in written else ()
        return any(_national_part(digits, region) for region in regions)
    if len(layout) == 1:
        return bool(_MOBILE_IN_ONE_PIECE.fullmatch(digits))
    is_laid_out = 9 <= len(digits) <= 12 and min(layout) > 1 and (is_whole or len(layout) < 5)
    return is_laid_out and any(_national_part(digits, region) for region in _TRUNK_REGIONS)


@lru_cache(maxsize=4096)
def _national_part(number: str, region: str | None, strictly: bool = True) -> str | None:
    """None for what is no phone number. Strictly, it must be in a range in use; otherwise, of a possible length."""
    import phonenumbers

    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return None
    if strictly:
        fits = phonenumbers.is_valid_number(parsed)
    else:
        fits = phonenumbers.is_possible_number_with_reason(parsed) == phonenumbers.ValidationResult.IS_POSSIBLE
    return str(parsed.national_number) if fits else None
