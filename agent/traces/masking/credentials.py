"""Keys, tokens and passwords: known by a provider's format, or by the name that they are given."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from ...common.patterns import deferred
from ..private_data import SECRET
from . import passwords
from .placeholders import PrivateSpan
from .searching import matches_at, places_of
from .secret_words import CODE_NAMES, PASSWORD_NAMES
from .stretches import possible_secrets

KIND = "SECRET"

_NAME = r"""(?:(?:api|access|secret|private)[_ -]?key|secret|passw(?:or)?d|passphrase|passcode|pwd(?!=/)|authorization
    |token(?<!next_token)(?<!page_token)(?<!pagetoken)|(?:db|user|admin|smtp)[_-]pass|cvv2?|cvc)
    (?:[_-]?(?:confirmation|confirm|hash))?"""
# How each of those names begins, by a part that it must have.
_NAME_OPENINGS = {
    "key": ("api", "access", "private"),
    "pass": ("pass", "db", "user", "admin", "smtp"),
    **{name: (name,) for name in ("secret", "pwd", "authorization", "token", "cv")},
}


def _as_keys(names: Iterable[str]) -> str:
    """In a key, the words of a name may be joined in any way."""
    return "|".join("[_ -]?".join(map(re.escape, name.split())) for name in names)


KEY = deferred(rf"(?:{_NAME}|cookie|(?<![a-z])(?:{_as_keys(PASSWORD_NAMES)}))s?(?<!tokens)\Z", re.VERBOSE)
_PIN_KEY = deferred(rf"(?<![a-z])(?:{_as_keys(CODE_NAMES)})(?:[_ -]?(?:code|number))?\Z")

_WORD = r"""[^\s"'\\&,;`]"""
_HAS_SYMBOL = rf"(?={_WORD}{{0,40}}[0-9_!@\#$%])"
_SCHEME = r"(?:bearer[ ]|basic[ ]|token[ ])"
# All that follow are tried on lower-case text.
_NAMED_SOURCES = [
    rf"""{_NAME}["']?[ ]?[:=][ ]?(?P<quote>["']){_SCHEME}?+(?P<value>[^\s"'),][^"\n]{{2,200}}?)
        (?P=quote)""",
    rf"""{_NAME}["'*]{{0,2}}
        (?: [ ]?=[ ]? | :[ ]?(?=["']|{_SCHEME})
          | (?::\**[ ]{{0,4}} | [ ](?:is|was):?[ ]
             | [ ](?:(?:has|been|was|is)[ ]){{0,2}}(?:reset|set|changed)[ ]to:?[ ])
            ["'*`]{{0,2}}{_HAS_SYMBOL}
        )["']?{_SCHEME}?+(?P<value>{_WORD}{{6,}})""",
]
_NAMED = [deferred(source, re.VERBOSE) for source in _NAMED_SOURCES]
# Each is tried only if its cue is there.
_SOURCES = [
    ("cv", r"""cv[vc]2?["']?(?:[ ]is)?[ :="']{1,4}(?P<value>[0-9]{3,4})\b"""),
    ("pass:", rf"pass(?<![a-z]pass):[ ]?(?=[a-z]){_HAS_SYMBOL}(?P<value>{_WORD}{{6,}})"),
    ("bearer ", rf"bearer[ ](?={_WORD}{{0,40}}[0-9])(?P<value>{_WORD}{{6,}})"),
    ("://", r"://[^\s:/@]{0,64}:(?P<value>[^\s/,'\"]{1,128})@"),
    ("=", rf"[?&](?:key|sig|signature)=(?={_WORD}{{0,40}}[0-9])(?P<value>{_WORD}{{12,}})"),
    ("cookie", r"""cookie["']?:[ ]?["']?(?P<value>[\w.-]{1,64}=[^\s"';]+(?:;[ ]?[\w.-]{1,64}=[^\s"';]+)*+)"""),
    ("curl", r"""[ ](?:-u|--user)[ ]["']?[^\s:]{1,64}:(?P<value>[^\s"']+)"""),
]
_LABELLED = [(cue, deferred(source, re.VERBOSE)) for cue, source in _SOURCES]
# What stands in for a secret: a placeholder, a template's variable, a call or a look-up in code.
_NO_SECRET = deferred(
    r"""\[[A-Z] | <[A-Za-z_ -]+> | \$?\{+[A-Za-z_. ]+\} | \$[A-Z_]+\Z
      | [a-z_][A-Za-z_.]*[(\[][a-z_]*\)?\Z | [a-z_]+\.[a-z_.]*(?:key|token|password|secret)\Z""",
    re.VERBOSE,
)


def find(text: str) -> Iterator[PrivateSpan]:
    for stretch in possible_secrets(text):
        for pattern in (SECRET, _provider_keys()):
            for match in pattern.finditer(text, *stretch):
                yield PrivateSpan(*match.span(), KIND, match[0])
    lower = text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "I").lower()  # its lower case is longer
    given = [(start, text[start:end]) for start, end in passwords.given_in(text, lower)]
    for match in _labelled_in(lower):
        start, end = match.span("value")
        given.append((start, text[start:end] if "quote" in match.re.groupindex else text[start:end].rstrip(".*")))
    for start, value in given:
        if value and not _NO_SECRET.match(value):
            yield PrivateSpan(start, start + len(value), KIND, value)


def _labelled_in(lower: str) -> Iterator[re.Match[str]]:
    openings = [opening for part in filter(lower.__contains__, _NAME_OPENINGS) for opening in _NAME_OPENINGS[part]]
    if names := places_of(openings, lower):
        for pattern in _NAMED:
            yield from matches_at(names, pattern, lower)
    for cue, pattern in _LABELLED:
        if cue in lower:
            yield from pattern.finditer(lower)


def is_pin(key: str, value: str) -> bool:
    """The key alone does not say so: a pin may be on a map, or on a circuit board."""
    return value.isdigit() and 4 <= len(value) <= 8 and bool(_PIN_KEY.search(key))


@cache
def _provider_keys() -> re.Pattern[str]:
    """The key formats that LangSmith knows. Its rules for labelled values take quadratic time, and are left out."""
    from langsmith.anonymizer import DEFAULT_SECRET_RULES, SECRET_PLACEHOLDER

    formats = [
        re.compile(rule["pattern"]).pattern for rule in DEFAULT_SECRET_RULES if rule["replace"] == SECRET_PLACEHOLDER
    ]
    return re.compile(rf"(?<![\w-])(?:{'|'.join(pattern for pattern in formats if 'BEGIN' not in pattern)})", re.ASCII)
