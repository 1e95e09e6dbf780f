"""Passwords and PINs that a sentence gives, in any of the major languages.

"Mein Passwort ist abgelaufen" gives none, so a value must look like no ordinary word, unless it is assigned.
"""

import re
from collections.abc import Iterator

from ...common.patterns import deferred
from .placeholders import PLACEHOLDER
from .searching import Vocabulary
from .secret_words import (
    BEFORE_A_VALUE,
    CODE_NAMES,
    IS,
    LOOSE_PASSWORD_NAMES,
    MY,
    PASSWORD_NAMES,
    TO,
    UNSPACED_IS_OR_TO,
)
from .stretches import Stretch

SHORTEST_PASSWORD = 6
SHORTEST_CODE, LONGEST_CODE = 4, 8
LONGEST_SHORT_NAME = 5
"""Such a name is often a part of another word: "spin", "enclave"."""
REACH = 200
"""How far from its name a value may end."""

_NAMES = Vocabulary(
    (*PASSWORD_NAMES, *LOOSE_PASSWORD_NAMES, *CODE_NAMES),
    stems=("pass", "code", "kod", "digo ", "codice", "contrase", "parol", "kata ", "slo", "jelsz", "ifre"),
)
_SIGN_OF_A_VALUE = deferred("[0-9!@#$%&*+=:]")

# All that follow are tried on lower-case text.
_UNSPACED = "\u0e00-\u0e7f\u3001-\ud7af"  # Thai, Japanese, Chinese and Korean, whose words touch a value
_ALPHABETS = "a-z\u0430-\u044f"  # Latin and Cyrillic
_QUOTES = "\"'`„“”\u2018\u2019«»"
_LETTER = deferred(f"[{_ALPHABETS}]")
_UNSPACED_LETTER = deferred(f"[{_UNSPACED}]")
_WORD_ENDING = deferred(rf"'?[^\W\d_{_UNSPACED}]{{0,8}}+(?=[\s\"'*:=]|[^\x00-\x7f]|\Z)")
_CODE_ENDING = deferred(
    rf"(?:[ _-]?(?:code|number|nummer|kod\w*|код\w*|コード|码|番号|번호)|'\w+)?+(?![{_ALPHABETS}_])"
)
_ENDS_A_VALUE = rf"\s\\,;।،{_QUOTES}{_UNSPACED}"
_VALUE = deferred(
    rf"""(?![^\W\d]++:)                   # not the word before a colon
    [^{_ENDS_A_VALUE}:=*()—-]
    (?:(?!&\w+=)[^{_ENDS_A_VALUE}])++     # up to the next field of a query""",
    re.VERBOSE,
)
_NOT_GIVEN = r"(?:string|secretstr|secretbytes|required|optional|missing|invalid|incorrect|expired|hidden|redacted)\b"
_ASSIGNED_VALUE = deferred(
    rf"""["'*]{{0,2}}[ ]?[:=]\**[ ]?["'„“«「][ ]?(?P<quoted>[^\s"'),][^\n"“”»」]{{2,200}}?)[ ]?["'“”»」](?!\w)
      | [ ]?=[ ]?(?P<bare>[^\s"'\\&,;`]{{{SHORTEST_PASSWORD},{REACH}}})
      | \**[ ]?:\**[ ](?!{_NOT_GIVEN})(?P<ends_the_line>\w{{{SHORTEST_PASSWORD},{REACH}}})(?=[ \r]*(?:\n|\Z))""",
    re.VERBOSE,
)
_LEAD_IN = deferred(
    rf"""["*]{{0,2}}
    (?:
        (?:[^\n,;.!?"。।]|\.(?=\w)){{0,40}}?                       # "for the portal", within one clause
        (?: (?P<is>[ ](?:{IS})(?=[ :]) | : | [ ][-—](?=[ ])) | [ ](?:{TO})(?=[ :]) | {UNSPACED_IS_OR_TO} )
        (?:[ ](?:{BEFORE_A_VALUE}))?
    )?
    [\s:=*「、{_QUOTES}]{{0,5}}""",
    re.VERBOSE,
)
_VALUE_FIRST = deferred(rf"(?<!\S)(?P<value>\S++)[ ](?:{IS})[ ](?:(?:a|la)[ ])?(?:{MY})[ ](?:\w+[ ])?\Z", re.VERBOSE)
_NO_PASSWORD = deferred(
    r"""[0-9]+(?:[-./:][0-9]+)+(?:t[0-9:.]+z?)?                   # a date, a time, a range
      | [0-9]{1,3}(?:-[0-9]+)?-[^\W\d_]+                          # "12-stellig"
      | (?:sha|aes|md|utf|base|argon|pbkdf|rfc)-?[0-9]+[a-z]{0,2} # how it is stored
      | (?:https?:|www\.|~?/|\.\.?/).* | .+@.+\.[a-z]+            # a link, a path, an e-mail address
      | .*\[[0-9]\].*                                             # an item of a list, in code""",
    re.VERBOSE,
)
_NUMBER = deferred(rf"#?(?P<digits>[0-9]{{{SHORTEST_CODE},}}+)(?![\w-]|[./:][0-9])")
_YEAR = deferred(r"(?:19|20)[0-9][0-9]")
_DIGIT_OR_SYMBOL = deferred(r"[0-9]|[!%&*+]\w|[@#$]")


def given_in(text: str, lower: str) -> Iterator[Stretch]:
    if not _SIGN_OF_A_VALUE.search(lower):
        return
    for name, place in _NAMES.words_in(lower):
        end = _end_of_name(lower, name, place)
        if end is None:
            continue
        is_code = name in CODE_NAMES
        if name in PASSWORD_NAMES and (assigned := _ASSIGNED_VALUE.match(lower, end)):
            yield assigned.span(assigned.lastgroup or 0)
        for start, value, is_stated in _candidates(lower, place, end):
            if not is_code and _is_password(text[start : start + len(value)]):
                yield start, start + len(value)
            elif (number := _NUMBER.match(value)) and _is_secret_number(number["digits"], is_code, is_stated):
                yield start + number.start("digits"), start + number.end()


def _end_of_name(lower: str, name: str, place: int) -> int | None:
    """With its grammatical ending. None if it is only a part of some other word."""
    if _UNSPACED_LETTER.match(name):
        return place + len(name)
    is_short = len(name) <= LONGEST_SHORT_NAME and _LETTER.match(name)
    if is_short and _LETTER.match(lower[place - 1 : place]):
        return None
    ending = _CODE_ENDING if is_short and name in CODE_NAMES else _WORD_ENDING
    word = ending.match(lower, place + len(name))
    return word.end() if word else None


def _candidates(lower: str, name_start: int, name_end: int) -> Iterator[tuple[int, str, bool]]:
    """Each word that the name leads to: its place, itself, and whether it follows "is" or a colon."""
    for word in _VALUE.finditer(lower, name_end, name_end + REACH):
        value = word[0].rstrip(".*)?:")
        if not value.isalpha() and (lead_in := _LEAD_IN.fullmatch(lower, name_end, word.start())):
            yield word.start(), value, bool(lead_in["is"])
    if before := _VALUE_FIRST.search(lower, max(name_start - REACH // 2, 0), name_start):
        yield before.start(), before["value"], True


def _is_secret_number(digits: str, is_code: bool, is_stated: bool) -> bool:
    if is_code and len(digits) > LONGEST_CODE:
        return False
    return is_stated or not _YEAR.fullmatch(digits)


def _is_password(written: str) -> bool:
    if len(written) < SHORTEST_PASSWORD or PLACEHOLDER.search(written) or _NO_PASSWORD.fullmatch(written.lower()):
        return False
    is_exclaimed_noun = written.endswith("!") and written.istitle()  # "Sommer!", but not "abgelaufen!"
    return is_exclaimed_noun or bool(_DIGIT_OR_SYMBOL.search(written))
