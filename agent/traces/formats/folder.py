"""Which of a folder's files may hold traces, and what to say of the others."""

import re
from collections import defaultdict
from pathlib import Path

from ...common.display import counted
from . import tables

SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz", ".parquet", *tables.SUFFIXES)

_NAMES_LABELS = re.compile(r"(?<![a-z])labels?(?![a-z])", re.IGNORECASE)
_OWN_FOLDER = ".evalsmith"
_MAX_NAMED = 10


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._skipped: dict[str, list[Path]] = defaultdict(list)

    def files(self) -> list[Path]:
        found = []
        for parent, folders, names in self._path.walk(on_error=self._skip_unreadable):
            for hidden in [name for name in folders if name.startswith(".")]:
                folders.remove(hidden)
                if hidden != _OWN_FOLDER:
                    self.skip(parent / hidden, "hidden")
            for path in (parent / name for name in names):
                if reason := _why_unread(path):
                    self.skip(path, reason)
                else:
                    found.append(path)
        return sorted(found)

    def skip(self, path: Path, reason: str) -> None:
        self._skipped[reason].append(path.relative_to(self._path))

    def notes(self) -> list[str]:
        notes = []
        for reason, paths in sorted(self._skipped.items()):
            names = [str(path) for path in sorted(paths)[:_MAX_NAMED]]
            if len(paths) > _MAX_NAMED:
                names.append(f"and {counted(len(paths) - _MAX_NAMED, 'other file')}")
            notes.append(f"Skipped {', '.join(names)}: {reason}.")
        return notes

    def _skip_unreadable(self, error: OSError) -> None:
        self.skip(Path(error.filename), f"cannot be read ({error.strerror})")


def _why_unread(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if path.name.startswith("."):
        return "hidden"
    if not path.is_file():
        return "not a plain file"
    if suffix not in SUFFIXES:
        return "not named as JSON, JSON Lines, CSV, TSV, gzip or Parquet"
    if suffix in tables.SUFFIXES and _NAMES_LABELS.search(path.stem):
        return "labels, not traces"
    return None
