"""E-mail addresses, in any script, and as people disguise them."""

import re
from collections.abc import Iterator

from ...common.patterns import deferred
from .context import words_before
from .placeholders import PrivateSpan
from .searching import matches_at, places_of

KIND = "EMAIL"
LONGEST_NAME = 64

_BRACKETED_DOT = r"[ ]?[\[({<](?:dot|\.)[\])}>][ ]?"
_SPELLED_DOT = deferred(rf"{_BRACKETED_DOT}|[ _]dot[ _]", re.IGNORECASE)
_DOT = rf"(?:\.|{_SPELLED_DOT.pattern})"
_AT = deferred(r"@|[\[({<](?:at|AT|At|@)[\])}>]| at | AT |_at_")
_AT_OPENINGS = ("@", "[", "(", "{", "<", " at ", " AT ", "_at_")
_DOMAIN = deferred(
    rf"""[ ]?(?P<domain>(?:(?:[^\W_]|-){{1,63}}+{_DOT}){{1,8}}(?P<top>xn--[a-z0-9]+|[a-z]{{2,24}}|[^\W\d_]{{2,6}})
    | \[[0-9.]{{7,15}}\])""",
    re.VERBOSE | re.IGNORECASE,
)
# Chinese and Japanese have no spaces, so a name is either all in their scripts or has none of them.
_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"
_NAME = deferred(
    rf"""(?P<name>{_LETTER}(?:(?i:{_SPELLED_DOT.pattern})|{_LETTER}|[_.+%-]|(?<=\b\w)')*+
    | [{_UNSPACED}]++ | "[\w .]++")[ ]?\Z""",
    re.VERBOSE,
)
_URL_USER = deferred(r"://[^\s:/@]*:\Z")  # what follows is a password and a host
_FILE_ENDINGS = {"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json"}
_COMMON_ENDINGS = {"com", "org", "net", "edu", "gov", "io", "co", "uk", "de", "fr", "es", "nl", "ca", "au", "in"}
_MAIL_PROVIDERS = ("gmail.", "yahoo.", "hotmail.", "outlook.com", "icloud.com", "proton")


def find(text: str) -> Iterator[PrivateSpan]:
    for at in matches_at(places_of(_AT_OPENINGS, text), _AT, text):
        domain = _DOMAIN.match(text, at.end())
        if not domain or not _is_mail_domain(text, at, domain):
            continue
        name = _NAME.search(text, max(at.start() - LONGEST_NAME, 0), at.start())
        if name and name["name"] != "git" and not _URL_USER.search(words_before(text, name.start())):
            address = _SPELLED_DOT.sub(".", f"{name['name']}@{domain['domain']}").casefold()
            yield PrivateSpan(name.start(), domain.end(), KIND, address)


def _is_mail_domain(text: str, at: re.Match[str], domain: re.Match[str]) -> bool:
    ending = (domain["top"] or "").lower()
    if at[0].strip(" _").lower() == "at":  # usually just the word
        is_disguised = bool(_SPELLED_DOT.search(domain[0])) and ending in _COMMON_ENDINGS
        return is_disguised or domain["domain"].lower().startswith(_MAIL_PROVIDERS)
    space_before, space_after = text[at.start() - 1 : at.start()] == " ", domain[0].startswith(" ")
    if at[0] == "@" and (space_before or space_after):  # usually a handle, or a product of matrices
        return space_after and ending in _COMMON_ENDINGS
    return ending not in _FILE_ENDINGS
