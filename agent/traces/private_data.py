"""Patterns for private data. Generated evaluators carry them too: Python 3.11, standard library only.

Each pattern can start only where a word does, which keeps a search linear. Each allows for a line break in JSON text.
`(?a)` makes only ASCII count as a letter or a digit, since some languages put no space between words.
One that begins by looking at its first character rules out most places sooner.
"""

import re
import unicodedata

CARD = re.compile(
    r"(?a)(?=[3-6]|2[2-7])(?:(?<![\w-])|(?<=\\n))(?<!\d\.)"  # an issuer's first digits, and no decimal fraction
    r"(?:\d{13,19}|\d{4}( ?[ ./_-] ?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?!\w|-\w)"  # whole, 4-4-4-4 or 4-6-5
)
LETTER = r"[^\W\u0e00-\u0e7f\u3040-\ud7af]"  # but not Thai, Japanese, Chinese or Korean, whose words touch an address
EMAIL = re.compile(rf"(?<!{LETTER}|[.+-])(?:{LETTER}|[.+-])++@(?:(?:{LETTER}|-)++\.)+(?!png|jpg|\d){LETTER}{{2,}}")
PHONE = re.compile(
    r"(?a)(?=[\d+(])(?:(?<![\w.+#$-])(?<!\d:)|(?<=\\n))(?!(?<=\w\w\d\d )0)(?:"  # in no word, time or IBAN
    r"(?:\+|00(?=[1-9]\d ))[1-9](?:[ ()-]{0,2}\d){8,14}|\+\d{1,3}(?:\.\d{1,4}){3,5}"  # international
    r"|(?:\+?1[ .-])?(?:\(\d{3}\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}|\(\d\d\) ?9?\d{4}-\d{4}"  # North America, Brazil
    r"|\(?0[1-9]\d{0,3}[ )/-]{1,3}\d{3,4}[ -]?\d\d ?\d{1,2}|0[1-9](?:[ .]\d\d){4}"  # after a national 0
    r"|(?<!单号)(?<!单号.)(?:(?<=[一-鿿].)1[3-9]\d{9}|1[3-9]\d[ -]\d{4}[ -]\d{4}))(?!\w|[.-]\d)"  # China; no order
)
SECRET = re.compile(
    r"(?a)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----[\w\s+/=\\]*+(?:-----END [A-Z ]{1,40}-----)?"
    r"|(?:(?<![\w-])|(?<=\\n))(?:(?:sk-|[sr]k_(?:live|test)_|lsv2_|gh[pousr]_|github_pat_|xox[abprs]-|AIza|hf_|gsk_)"
    r"(?=[\w-]*[\dA-Z])[\w-]{16,}|A[KS]IA[A-Z\d]{16}|eyJ[\w-]++\.eyJ[\w-]++\.[\w-]+)"  # API and AWS keys, web tokens
)
SECRET_SIGNS = ("_", "sk-", "xox", "AIza", "AKIA", "ASIA", "eyJ", "PRIVATE KEY")  # each has one: quick to seek


def plainly(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)  # ordinary spaces and digits; then hyphens, and Arabic and Hindi digits
    return re.sub(r"[\u2010-\u2015\u0660-\u0669\u0966-\u096f]", lambda m: str(unicodedata.digit(m[0], "-")), text)


def passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return sum(digits[::2] + [sum(divmod(2 * digit, 10)) for digit in digits[1::2]]) % 10 == 0
