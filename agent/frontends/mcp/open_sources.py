"""Keeps what has been read between tool calls, so that each does not fetch the project again."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ...settings import Settings
from ...sources import Source, open_source

FRESH_FOR_SECONDS = 600
MOST_KEPT = 4

type SourceName = tuple[str | None, str | None, str | None]
"""A project, an export's path and a dataset, of which at most one is given."""
type FileStamps = list[tuple[Path, int, int]]


@dataclass
class _Kept:
    source: Source
    files: FileStamps
    opened_at: float = field(default_factory=time.monotonic)
    in_use: threading.Lock = field(default_factory=threading.Lock)


class OpenSources:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._kept: dict[SourceName, _Kept] = {}
        self._opening = threading.Lock()

    @contextmanager
    def using(self, name: SourceName, *, afresh: bool = False) -> Iterator[Source]:
        """Assistants make calls side by side, and a source serves one at a time."""
        with self._opening:
            files = self._files_of(name)
            kept = self._kept.pop(name, None)
            if afresh or not kept or kept.files != files or time.monotonic() - kept.opened_at > FRESH_FOR_SECONDS:
                kept = _Kept(open_source(self._settings, *name), files)
            self._kept[name] = kept
            for least_recent in list(self._kept)[:-MOST_KEPT]:
                del self._kept[least_recent]
        with kept.in_use:
            yield kept.source

    def _files_of(self, name: SourceName) -> FileStamps:
        _, traces, _ = name
        if not traces:
            return []
        export = self._settings.folder / Path(traces).expanduser()
        files = [path for path in (export, *export.rglob("*")) if path.is_file()]
        return [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in sorted(files)]
