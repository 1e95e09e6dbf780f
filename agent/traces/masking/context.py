"""What the text around a number says about it."""

import re

LOOK_BACK = 48

_REFERENCE = r"""order|invoice|tracking|shipment|parcel|ref|reference|ticket|booking|reservation|confirmation|receipt
    |transaction|serial|sku|part|item|model|po|case|isbn|ean|upc|gtin|imei|fedex|ups|usps|dhl|version|build|zip
    |timestamp|lottery|pedido|commande|bestellung|bestellnummer|rechnung|factura|facture|注文番号|订单号"""
_FILLER = """numbers?|num|no|nr|id|code|is|was|es|est|ist|at|on|to|me|us|as|now|home|work|file|has|been|changed|updated
    |the|your|my|account|customer|for|back|directly|anytime"""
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
        [\s"'*:=\#.()>\[|はが是为-]{{0,8}}\Z""",
        re.VERBOSE,
    )


_REFERENCE_LABEL = label(_REFERENCE, filler="numbers?|num|no|nr|id|code|is")  # "receipt to …" names a person


def words_before(text: str, start: int) -> str:
    return text[max(start - LOOK_BACK, 0) : start].lower()


def is_reference(text: str, start: int) -> bool:
    """Whether the number is said to be that of an order, a parcel or the like."""
    return bool(_REFERENCE_LABEL.search(words_before(text, start)))


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether the number is no price, and no part of an id, a path or a fraction."""
    return not _JOINED_BEFORE.search(text, max(start - 4, 0), start) and ends_cleanly(text, end)


def ends_cleanly(text: str, end: int) -> bool:
    return not _JOINED_AFTER.match(text, end) and not _AMOUNT_AFTER.match(text, end)
