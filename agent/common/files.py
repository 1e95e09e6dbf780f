"""Reading users' files, and writing ours so that a crash or a second process cannot tear them."""

import shutil
import uuid
from pathlib import Path

from ..errors import BadInput

MAX_FILE_BYTES = 20_000_000


def private_folder(root: Path, *parts: str) -> Path:
    """A folder under `.evalsmith/`, which only its owner can read and which git ignores."""
    home = root / ".evalsmith"
    home.mkdir(mode=0o700, exist_ok=True)
    if not (home / ".gitignore").exists():
        write_whole(home / ".gitignore", "*\n")
    folder = home.joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_whole(path: Path, text: str) -> None:
    """Readers see the old text or the new, never a part."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_text(text, encoding="utf-8", newline="")
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_text(path: Path, errors: str = "strict") -> str:
    """A script, evaluator or label file of the user's."""
    try:
        require_small(path)
        return path.read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError as error:
        raise not_utf8(path) from error
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def require_small(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadInput(f"{path} is over the limit of {MAX_FILE_BYTES // 1_000_000} MB for this kind of file.")


def not_utf8(path: Path) -> BadInput:
    return BadInput(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.")
