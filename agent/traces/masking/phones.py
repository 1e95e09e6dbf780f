"""Phone numbers. One without a country code or a label must be laid out as some country lays out its own."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ...common.patterns import deferred
from .context import ends_cleanly, follows, is_in, is_reference, label, stands_alone, words_around
from .placeholders import PrivateSpan, compact

KIND = "PHONE"
_NAMES = r"""(?:tele|cell|mobile|home|work)?phones?|mobile|whatsapp|landline|hotline
    |(?:call|text|ring|reach|contact|reached)[ ](?:me|us|him|her|them|at|on|back)|(?:my|contact|callback)[ _]?number
    |t[eé]l[eé]phone|tel[eé]f[oó]n\w{0,8}|telefoon\w{0,6}|telepon|handy\w{0,6}|rufnummer|m[oó]vil|celular|cellulare
    |portable|mi[ ]n[uú]mero|mon[ ]numéro|meu[ ]número|mio[ ]numero|meine[ ]nummer|мой[ ]номер|телефон\w{0,2}
    |電話(?:番号|號碼)?|携帯(?:番号)?|(?:电话|手机|手機)(?:号码?|號碼?)?|전화(?:번호)?|휴대폰|هاتف|جوال|טלפון
    |फ़?ोन|मोबाइल|โทรศัพท์|เบอร์(?:โทร)?|điện[ ]thoại|τηλέφωνο"""
LABEL = label(rf"{_NAMES}|mobil|mob|cell|t[eé]l|тел|tlf|fax|sms|msisdn|dial|(?<!tool.)call(?=[ ]\Z)")
# Not in a placeholder, which begins with a bracket.
_MENTION = deferred(rf"(?<![a-z\[])(?:{_NAMES}|my[ ]cell|call[ ]my)(?![a-z])", re.VERBOSE)
FEWEST_DIGITS, MOST_DIGITS = 7, 15
FEWEST_DIGITS_BY_A_MENTION, MOST_DIGITS_BY_A_MENTION = 8, 12
MOST_GROUPS = 8
DATE_AND_HOUR = len("2026-03-14 09")
"""A run of digits this short has no room for a phone number after another number."""

_RUN = deferred(r"[+(0-9](?:[ +()./-]{0,3}[0-9]){6,}+")
_GROUP = deferred(r"[+(]{0,2}[0-9]+")
_NEXT_IN_LIST = deferred(r", | or | and | ?/ ?")
_EXTENSION = deferred(r"(?:x|ext)\.? ?[0-9]{1,5}\b")
_OTHER_NUMBER = deferred(
    r"""(?:19|20)\d\d([-./])[01]?\d\1[0-3]?\d(?!\d|\1\d)             # a date, year first
      | [0-3]?\d([-./ ])[0-3]?\d\2(?:19|20)\d\d(?!\d)                # a date, year last
      | [0-3]\d([-./])[0-3]\d\3\d\d(?:\Z|[ ])                        # a date with a short year
      | [012]\d[03]0[ ]?-[ ]?[012]\d[03]0\Z | 0\d{4}-\d{4}\Z         # opening hours, a ZIP code
      | \+?\d+\.\d+(?:\Z|[ ]) | \d{1,3}(?:\.\d{1,3}){3}\Z            # a decimal fraction, an IP address""",
    re.VERBOSE,
)
_NORTH_AMERICAN = deferred(r"(?:1[ .-]?)?(?:\(\d{3}\)[ -]?|[2-9]\d\d[ ./-]{1,3})\d{3}[ .-]{1,3}\d{4}")
# Countries that dial 0 before a national number.
_TRUNK_REGIONS = (
    *("GB", "DE", "FR", "AU", "JP", "IN", "NL", "CH", "SE", "KR", "CN"),
    *("IT", "ID", "NG", "ZA", "TR", "BR", "AR", "BE", "IE"),
)
_MOBILE_IN_ONE_PIECE = deferred(r"0[1-9]\d{9}|01[5-7]\d{9}|08\d{10}|0[4-9]\d{8}")
_CHINESE_MOBILE = deferred(r"1[3-9]\d{9}")
_CHINESE = deferred("[\u4e00-\u9fff]")
_THOUSANDS = deferred(r"\d{1,3}(?:[ .]\d{3})+")
# The rest, by the lengths of the groups in which they write one.
_REGIONS_BY_LAYOUT = {
    (5, 5): ("IN",),
    (3, 4, 4): ("CN",),
    (3, 3, 3): ("ES", "PT", "PL"),
    (3, 2, 2, 2): ("ES",),
    (2, 3, 2, 2): ("ES", "PL"),
    (2, 3, 4): ("PT",),
    (2, 5, 4): ("BR",),
    (2, 4, 4): ("BR", "MX", "GR"),
    (1, 4, 4): ("CL",),
    (2, 2, 2, 2): ("NO", "DK"),
    (3, 2, 3): ("NO",),
    (3, 7): ("IT", "US"),
    (1, 3, 3, 2, 2): ("RU",),
}


def find(text: str) -> Iterator[PrivateSpan]:
    taken = 0
    for run in _RUN.finditer(text):
        if len(run[0]) <= DATE_AND_HOUR and _OTHER_NUMBER.match(run[0]):
            continue
        # A run of digits may hold several numbers, or a number and then a count.
        groups = [group.span() for group in _GROUP.finditer(text, *run.span())]
        for index, (start, _) in enumerate(groups):
            is_first = index == 0 or 0 < taken == groups[index - 1][1]
            if start < taken or not (is_first or text[start - 1] == " "):
                continue
            ends = [end for _, end in groups[index : index + MOST_GROUPS] if _could_be_phone(text[start:end])]
            if not ends:
                continue
            is_labelled = is_first and follows(LABEL, text, start)
            is_labelled = is_labelled or (taken > 0 and bool(_NEXT_IN_LIST.fullmatch(text, taken, start)))
            for end in reversed(ends):
                begin = start + 1 if _opens_an_aside(text[start:end]) else start
                if _is_phone(text, begin, end, is_labelled, is_whole=is_first and end == run.end()):
                    yield PrivateSpan(begin, end, KIND, identity(text[begin:end]))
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


def _could_be_phone(written: str) -> bool:
    if len(written) < FEWEST_DIGITS or _OTHER_NUMBER.match(written.lstrip("(")):
        return False
    return FEWEST_DIGITS <= len(compact(written).removeprefix("00")) <= MOST_DIGITS


def _opens_an_aside(written: str) -> bool:
    """Whether its first bracket closes only after the number, as in "Ann (415-555-0132)"."""
    return written.startswith("(") and written.count("(") > written.count(")")


def _is_phone(text: str, start: int, end: int, is_labelled: bool, is_whole: bool) -> bool:
    written = text[start:end]
    if not (is_labelled or is_whole or written[0] in "+(0" or _NORTH_AMERICAN.fullmatch(written)):
        return False
    if _EXTENSION.match(text, end):
        end = len(text)  # nothing after an extension bears on the number
    if is_labelled:
        return ends_cleanly(text, end)
    if "+" in written[:2]:
        is_sum = text[start - 1 : start].isascii() and text[start - 1 : start].isalnum()
        return not is_sum and ends_cleanly(text, end) and _is_international(compact(written), is_whole)
    if not stands_alone(text, start, end):
        return False
    is_likely = _is_national(written, is_whole) or (is_whole and _is_hinted_at(text, start, written))
    return is_likely and not is_reference(text, start)


def _is_hinted_at(text: str, start: int, written: str) -> bool:
    """For a number whose layout says too little: whether the words around it are of phones."""
    digits = compact(written)
    if not FEWEST_DIGITS_BY_A_MENTION <= len(digits) <= MOST_DIGITS_BY_A_MENTION or _THOUSANDS.fullmatch(written):
        return False
    around = words_around(text, start, start + len(written))
    return is_in(_MENTION, around) or bool(_CHINESE_MOBILE.fullmatch(written) and _CHINESE.search(around))


def _is_international(digits: str, is_whole: bool) -> bool:
    if _national_part(f"+{digits}", None, strictly=False):
        return True
    return is_whole and 10 <= len(digits) <= 12 and digits[0] != "0"


def _is_national(written: str, is_whole: bool) -> bool:
    if _NORTH_AMERICAN.fullmatch(written):
        return True
    digits = compact(written)
    groups = re.findall("[0-9]+", written)
    layout = tuple(map(len, groups))
    if digits.startswith("00"):
        return len(digits) > 11 and bool(_national_part(f"+{digits[2:]}", None))
    if layout == (2, 2, 2, 2) and groups == sorted(groups):  # days of a month, or a lottery's numbers
        return False
    if not digits.startswith("0"):
        regions = _REGIONS_BY_LAYOUT.get(layout, ()) if is_whole and "." not in written else ()
        return any(_national_part(digits, region) for region in regions)
    if len(layout) == 1:
        return bool(_MOBILE_IN_ONE_PIECE.fullmatch(digits))
    is_laid_out = 9 <= len(digits) <= 13 and min(layout) > 1 and (is_whole or len(layout) < 5)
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
