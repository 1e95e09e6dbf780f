"""Numbers that a state gives a person: known by a label, or by a country's layout and check digits."""

import re
from collections.abc import Iterator
from importlib import import_module

from ...common.patterns import deferred
from .context import ends_cleanly, follows, is_reference, label, stands_alone
from .placeholders import PrivateSpan, compact

KIND = "NATIONAL_ID"
LABEL = label(
    r"""ssn|social(?:[ _-]?(?:security|insurance))?|i?tin|nino|ni|nhs|national[ _-]?(?:id|identity|insurance)
    |passport|pasaporte|passeport|reisepass|driv(?:er'?s?|ing)[ _-]?licen[cs]e|tax[ _-]?(?:id|file|payer)|tfn|medicare
    |(?:id|identity)[ _-]?card|id[ ]number|(?:personal|citizen|government|emirates)[ _-]?id|dni|nie|nif|cpf|curp|rut
    |c[eé]dula|bsn|pesel|aadhaa?r|nric|hkid|cnic|cnp|oib|pps|cpr|nir|s[eé]curit[eé][ ]sociale|codice[ _]fiscale
    |steuer-?id|personalausweis|personnummer|f[oø]dselsnummer|kimlik|tckn|снилс|инн|паспорт|身份证号?码?|マイナンバー
    |주민등록번호"""
)
FEWEST_DIGITS = 5
MOST_BEFORE_A_DIGIT = 6

# Each layout, with the module of python-stdnum that checks it. Where there is none, the layout is enough.
_LAYOUTS = {
    r"(?!000)\d{3}-\d\d-\d{4}": None,  # United States
    r"\d{3}[ .]\d\d[ .]\d{4}": "us.ssn",
    r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]": None,  # United Kingdom
    r"[STFGM]\d{7}[A-Z]": None,  # Singapore
    r"[A-Z]{1,2}\d{6}\([\dA]\)": None,  # Hong Kong
    r"\d{5}-\d{7}-\d": None,  # Pakistan
    r"\d{3}\.\d{3}\.\d{3}-\d\d": None,  # Brazil
    r"\d{3}[ -]\d{3}[ -]\d{3}": "ca.sin",
    r"\d\d\.?\d{3}\.?\d{3}-?[A-Z]": "es.dni",
    r"[XYZ]-?\d{7}-?[A-Z]": "es.nie",
    r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]": None,  # Italy
    r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d": None,  # Mexico
    r"\d{17}[\dXx]": "cn.ric",
    r"\d{4}[ -]\d{4}[ -]\d{4}": "in_.aadhaar",
    r"[A-Z]{5}\d{4}[A-Z]": "in_.pan",
    r"[12] ?\d\d ?[01]\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d": "fr.nir",
    r"(?:19|20)?\d{6}[-+]\d{4}": "se.personnummer",
    r"\d{6}-\d{4}": "dk.cpr",
    r"\d{6}[-+A]\d{3}[\dA-Y]": "fi.hetu",
    r"\d{6}/\d{4}": "cz.rc",
    r"\d{6}-\d{7}": "kr.rrn",
    r"756\.?\d{4}\.?\d{4}\.?\d\d": "ch.ssn",
    r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d": "be.nn",
    r"\d\d?\.\d{3}\.\d{3}-[\dkK]": "cl.rut",
    r"\d{7}[A-W][A-W]?": "ie.pps",
}
_CHECKS = [(deferred(rf"{layout}(?![A-Za-z0-9]| \d{{3}})"), module) for layout, module in _LAYOUTS.items()]
_ANY_LAYOUT = deferred("|".join(_LAYOUTS))
# A word of digits and capitals, with the groups that follow it.
_CANDIDATE = deferred(
    r"""[A-Za-z0-9](?<![A-Za-z0-9].)
    (?:(?<=[0-9])|[A-Z]{0,5}[0-9]|(?P<prefix>(?<=[A-Z])[A-Z]?[ -])[0-9])
    (?:[A-Z0-9]|[ ./-](?=[0-9])){4,24}(?:[ -][A-Z]\b)?""",
    re.VERBOSE,
)
# A candidate from its first digit on, which is far quicker to search for.
_FROM_A_DIGIT = deferred(r"[0-9](?:[A-Z0-9]|[ ./-](?=[0-9])){4}")
_DATE = deferred(r"\d{4}-\d\d-\d\d|\d\d[./]\d\d[./]\d{4}")
# In lower case these are ordinary words.
_CAPITAL_LABEL = deferred(r"\b(?:SIN|PAN|RG)(?: number)?(?: is)?[ :#]{1,3}\Z")


def find(text: str) -> Iterator[PrivateSpan]:
    place = 0
    while match := _next_candidate(text, place):
        start, place = match.span()
        end = _end_of_layout(text, start) or _end_of_labelled(text, match)
        if end:
            yield PrivateSpan(start, end, KIND, compact(text[start:end]))
        elif match["prefix"]:  # it may be the end of a label, as in "Tax ID 123…"
            place = match.end("prefix")


def _next_candidate(text: str, place: int) -> re.Match[str] | None:
    digits = _FROM_A_DIGIT.search(text, place)
    return _CANDIDATE.search(text, max(digits.start() - MOST_BEFORE_A_DIGIT, place)) if digits else None


def _end_of_layout(text: str, start: int) -> int | None:
    if not _ANY_LAYOUT.match(text, start):
        return None
    for layout, module in _CHECKS:
        match = layout.match(text, start)
        if not match or not stands_alone(text, *match.span()) or is_reference(text, start):
            continue
        if module is None or import_module(f"stdnum.{module}").is_valid(re.sub("[ .]", "", match[0])):
            return match.end()
    return None


def _end_of_labelled(text: str, match: re.Match[str]) -> int | None:
    start = match.start()
    if _DATE.match(match[0]) or sum(map(str.isdigit, match[0])) < FEWEST_DIGITS or not ends_cleanly(text, match.end()):
        return None
    is_labelled = follows(LABEL, text, start) or _CAPITAL_LABEL.search(text, max(start - 20, 0), start)
    return match.end() if is_labelled else None
