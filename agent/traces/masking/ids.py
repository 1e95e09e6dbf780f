"""An export's own ids can be private: some tables are keyed by e-mail address or phone number."""

import hashlib
import re

from ..private_data import SECRET
from .values import mask

DIGEST_LENGTH = 16

_HARMLESS = re.compile(
    rf"""[0-9]{{1,8}} | [0-9a-f]{{24,}}                       # a row's number, a digest
      | [0-9a-f]{{{DIGEST_LENGTH}}}-masked(?:-[0-9]+)*      # a stand-in, numbered if its id came again""",
    re.VERBOSE,
)
_SEVEN_DIGITS = re.compile(r"(?:\D*+\d){7}")


def safe_id(written: str) -> str:
    """The id, or what stands in for a private one.

    Labels are stored and shared under the stand-in. So it must never change, and unlike a placeholder it has no key.
    """
    if not _may_be_private(written) or mask(written) == written:
        return written
    return f"{hashlib.sha256(written.encode(errors='surrogatepass')).hexdigest()[:DIGEST_LENGTH]}-masked"


def _may_be_private(written: str) -> bool:
    """Spares most ids the cost of masking."""
    if _HARMLESS.fullmatch(written):
        return False
    return "@" in written or "%40" in written or bool(_SEVEN_DIGITS.match(written) or SECRET.search(written))
