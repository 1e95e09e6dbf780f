"""Masks a text, or nested JSON, with every kind of private value."""

import json
import re
from functools import lru_cache
from typing import Any

from . import cards, credentials, emails, ibans, national_ids, phones
from .blobs import without_blobs, without_data_urls
from .context import is_reference
from .placeholders import PLACEHOLDER, PrivateSpan, compact, placeholder
from .spelling import PlainSpelling

MOST_PASSES = 4
LONGEST_REMEMBERED = 200
LONGEST_RECENT = 20_000

# Where two find the same text, the earlier one names it.
_NUMBER_FINDERS = (ibans.find, cards.find, national_ids.find, phones.find)
_DIGITS = re.compile(r"[0-9](?:[^0-9]{0,3}[0-9]|[A-Z]){4}")  # the least that any of those needs
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{"])')
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
# How many digits a value must have, under a key that names its kind.
_NUMBER_KEYS = ((phones, 6), (cards, 12), (ibans, 8), (national_ids, 4))
# Under a key that names a kind, these keys hold the value itself.
_VALUE_KEYS = ("value", "number")


def mask(text: str) -> str:
    if len(text) <= LONGEST_REMEMBERED:
        return _mask_short(text)
    return _mask_recent(text) if len(text) <= LONGEST_RECENT else _mask(text)


def masked(value: Any) -> Any:
    """A copy of nested JSON with its text masked, and any value whose key says that it is private."""
    return masked_field("", value)


def masked_field(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {mask(str(name)): masked_field(_meaning(key, str(name), value), item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        if _is_header_pair(value):
            return [mask(value[0]), masked_field(value[0], value[1])]
        return [masked_field(key, item) for item in value]
    if isinstance(value, float) and value.is_integer():  # as a spreadsheet holds a long number
        safe = masked_field(key, int(value))
        return safe if isinstance(safe, str) else value
    if not value or value is True or not isinstance(value, str | int):
        return value
    text = str(value)
    named = _named_by_key(key, text)
    if named:
        return named
    if text.isdigit() and is_reference(_words(key), len(_words(key))):
        return value
    safe = mask(text)
    return value if safe == text else safe


def _meaning(outer_key: str, key: str, record: dict[Any, Any]) -> str:
    """The key that says what a field holds: in `{"name": "X-Api-Key", "value": …}` it is `X-Api-Key`."""
    if key.lower() not in _VALUE_KEYS:
        return key
    names = [record.get(field) for field in ("name", "Name", "key", "Key", "type")] + [outer_key]
    return next((name for name in names if isinstance(name, str) and _is_private_key(name)), f"{outer_key} {key}")


def _is_header_pair(items: list[Any] | tuple[Any, ...]) -> bool:
    if len(items) != 2 or not isinstance(items[0], str):
        return False
    name = items[0].lower()
    return name in ("authorization", "cookie", "set-cookie") or (name.startswith("x-") and _is_private_key(name))


def _is_private_key(key: str) -> bool:
    return _kind_of_key(key) is not None


def _words(key: str) -> str:
    return _WORD_BREAK.sub("_", key[-LONGEST_REMEMBERED:]).lower()


@lru_cache(maxsize=4096)
def _kind_of_key(key: str) -> tuple[str, int] | None:
    """The kind that a key names, and the fewest digits that a value of that kind has."""
    words = _words(key)
    if credentials.KEY.search(words):
        return credentials.KIND, 0
    for module, fewest_digits in _NUMBER_KEYS:
        if module.LABEL.search(words.removesuffix("s")) or module.LABEL.search(words):
            return module.KIND, fewest_digits
    return None


def _named_by_key(key: str, text: str) -> str | None:
    if text.isdigit() and credentials.is_pin(_words(key), text):
        return placeholder(credentials.KIND, text)
    named = _kind_of_key(key[-LONGEST_REMEMBERED:])
    if named is None:
        return None
    kind, fewest_digits = named
    if PLACEHOLDER.fullmatch(text):
        return text
    plain = PlainSpelling(text).text
    if kind == credentials.KIND:
        return placeholder(kind, plain.removeprefix("Bearer "))
    is_one_number = sum(map(str.isdigit, plain)) >= fewest_digits and len(plain) <= 42 and "[" not in plain
    if not is_one_number or key.lower().endswith(("_at", "card_id", "phone_id", "phone_number_id")):
        return None
    return placeholder(kind, phones.identity(plain) if kind == phones.KIND else compact(plain))


def _mask(text: str) -> str:
    text = without_data_urls(_with_json_masked(text))
    # A placeholder changes what its neighbours stand next to, which can bring another value to light.
    for _ in range(MOST_PASSES):
        before, text = text, _with_placeholders(text)
        if text == before:
            break
    return without_blobs(text)


_mask_short = lru_cache(maxsize=4096)(_mask)
# A run repeats its messages, and every run repeats the system prompt.
_mask_recent = lru_cache(maxsize=256)(_mask)


def _with_json_masked(text: str) -> str:
    """JSON is written out again only if it held something private."""
    if not _JSON_START.match(text):
        return text
    try:
        value = json.loads(text)
        safe = masked(value)
    except (ValueError, RecursionError):
        return text
    return text if safe == value else json.dumps(safe, ensure_ascii=False)


def _with_placeholders(text: str) -> str:
    pieces, done = [], 0
    for span in _merged(_private_spans(text)):
        pieces += [text[done : span.start], placeholder(span.kind, span.identity)]
        done = span.end
    return "".join([*pieces, text[done:]])


def _private_spans(text: str) -> list[PrivateSpan]:
    plain = PlainSpelling(text)
    found = [*credentials.find(plain.text), *emails.find(plain.text)]
    if _DIGITS.search(plain.text):
        found += [span for find in _NUMBER_FINDERS for span in find(plain.text)]
    if len(plain.text) == len(text):
        return found
    found = [
        span._replace(start=plain.original_place(span.start), end=plain.original_place(span.end)) for span in found
    ]
    return [*found, *credentials.find(text)]  # what looks like an escape may be part of a password


def _merged(found: list[PrivateSpan]) -> list[PrivateSpan]:
    """In order. Spans that overlap become one, so that no part of either is left."""
    spans: list[PrivateSpan] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
        elif span.end > spans[-1].end:
            spans[-1] = spans[-1]._replace(end=span.end)
    return spans
