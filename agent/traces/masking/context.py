"""What the text around a number says about it."""

import re
from functools import lru_cache

LOOK_BACK, LOOK_AHEAD = 48, 24

_REFERENCE = r"""order|invoice|tracking|shipment|parcel|ref|reference|ticket|booking|reservation|confirmation|receipt
    |transaction|serial|sku|part|item|model|po|case|isbn|ean|upc|gtin|imei|fedex|ups|usps|dhl|version|build|zip
    |timestamp|lottery|pedido|commande|bestellung|bestellnummer|rechnung|factura|facture|注文番号|[单單][号號]码?
    |编号|追跡番号|주문번호|заказа?|auftrag|sendungsnummer|kundennummer|rechnungsnummer|ordine"""
_FILLER = """numbers?|num|no|nr|id|code|is|was|es|est|ist|at|on|to|me|us|as|now|home|work|file|has|been|changed|updated
    |the|your|my|account|customer|for|back|directly|anytime|lautet|é|è|नंबर"""
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)
_NO_DIGITS = str.maketrans("", "", "0123456789")
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z0-9][-_]?|[A-Za-z]/|[0-9][.:]|[#$€£¥₹]|[$€£¥₹] |(?:USD|EUR|GBP) )\Z")
_JOINED_AFTER = re.compile(r"[A-Za-z0-9]|[-_][A-Za-z0-9]|/[A-Za-z]|[.:][0-9]")
_AMOUNT_AFTER = re.compile(
    r"(?<=[ .][0-9]{3}),[0-9]{2}(?![0-9])"  # cents, after thousands
    r"| ?(?:[€£$%円元]|(?:usd|eur|gbp|euros?|dollars|won|yen|people|users|bytes|tokens|km|ms)\b)",
    re.IGNORECASE,
)


def label(names: str, filler: str = _FILLER) -> re.Pattern[str]:
    """Matches at the end of a text that closes with one of the names, as `Name:`, `"name_no": "` or `name is`."""
    return re.compile(
        rf"""(?<![a-z])(?:{names})
        (?:[ _.(-]{{0,2}}(?:{filler})){{0,6}}
        [\s"'*:=\#.()>\[|はが是为는-]{{0,8}}\Z""",
        re.VERBOSE,
    )


_REFERENCE_LABEL = label(_REFERENCE, filler="numbers?|num|no|nr|id|code|is")  # "receipt to …" names a person


def words_before(text: str, start: int) -> str:
    return text[max(start - LOOK_BACK, 0) : start].lower()


def words_around(text: str, start: int, end: int) -> str:
    """Those on the same line, without digits."""
    before = words_before(text, start).rpartition("\n")[2]
    after = text[end : end + LOOK_AHEAD].lower().partition("\n")[0]
    return f"{before} {after}".translate(_NO_DIGITS)


def follows(name: re.Pattern[str], text: str, start: int) -> bool:
    """Whether this label comes just before the number. No label has a digit, so what precedes one is left out."""
    return is_in(name, words_before(text, start).translate(_DIGITS_TO_ZERO).rpartition("0")[2])


@lru_cache(maxsize=1024)
def is_in(pattern: re.Pattern[str], words: str) -> bool:
    """Remembered, since the lines of a log or a table differ only in their digits."""
    return bool(pattern.search(words))


def is_reference(text: str, start: int) -> bool:
    """Whether the number is said to be that of an order, a parcel or the like."""
    return follows(_REFERENCE_LABEL, text, start)


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether the number is no price, and no part of an id, a path or a fraction."""
    return not _JOINED_BEFORE.search(text, max(start - 4, 0), start) and ends_cleanly(text, end)


def ends_cleanly(text: str, end: int) -> bool:
    return not _JOINED_AFTER.match(text, end) and not _AMOUNT_AFTER.match(text, end)
