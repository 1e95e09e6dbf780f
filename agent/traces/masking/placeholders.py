"""What stands for a private value: its kind, and a tag that is equal for equal values.

The tag is a keyed hash. Without the key, nobody can try every phone number until one gives the same tag.
"""

import hmac
import os
import re
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

TAG_LENGTH = 8
KEY_BYTES = 32
PLACEHOLDER = re.compile(rf"\[[A-Z_]+_[0-9a-f]{{{TAG_LENGTH}}}\]")


class PrivateSpan(NamedTuple):
    start: int
    end: int
    kind: str
    identity: str
    """The value in one spelling, whichever way it was written."""


def placeholder(kind: str, identity: str) -> str:
    digest = hmac.digest(_key(), f"{kind}:{identity}".encode(errors="surrogatepass"), "sha256")
    return f"[{kind}_{digest.hex()[:TAG_LENGTH]}]"


def compact(value: str) -> str:
    """Only the letters and digits, in upper case."""
    return "".join(filter(str.isalnum, value)).upper()


@cache
def _key() -> bytes:
    """Shared by one user's processes, since a judge's replies are cached by the masked prompt.

    It is kept among the temporary files, so masking needs no project folder and leaves nothing at home. Losing it
    only changes the tags. Where it cannot be kept in private, it lasts as long as the process.
    """
    fresh = secrets.token_bytes(KEY_BYTES)
    with suppress(OSError):
        stored = _stored_key(fresh)
        if len(stored) == KEY_BYTES:
            return stored
    return fresh


def _stored_key(fresh: bytes) -> bytes:
    user = os.getuid() if hasattr(os, "getuid") else None  # on Windows each user has a temporary folder
    folder = Path(tempfile.gettempdir()) / f"evalsmith-masking-{user}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if user is not None and (status.st_uid != user or status.st_mode & 0o077):
        raise PermissionError(f"Others can use {folder}.")
    path = folder / "key"
    if not path.exists():
        # A link appears whole and never replaces a file, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile(dir=folder) as draft, suppress(FileExistsError):
            draft.write(fresh)
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_bytes()
