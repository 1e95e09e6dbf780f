"""Judges' replies, kept so that a repeated backtest costs nothing."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ...common.files import private_folder
from ...llm.client import Completion


class ReplyCache:
    """Keys are hashes, so no trace text is stored. The file's name carries the format's version."""

    def __init__(self, root: Path) -> None:
        self._path = private_folder(root, "cache") / "verdicts-1.sqlite"

    def read(self, keys: list[str]) -> dict[str, Completion]:
        with closing(self._connect()) as database:
            rows = [database.execute("SELECT key, reply FROM verdicts WHERE key = ?", [key]).fetchone() for key in keys]
        return {key: Completion.model_validate_json(reply) for key, reply in filter(None, rows)}

    def write(self, key: str, reply: Completion) -> None:
        with closing(self._connect()) as database:
            database.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?)", [key, reply.model_dump_json()])

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        database.execute("PRAGMA synchronous = OFF")  # a verdict lost to a power cut is only asked for again
        database.execute("CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, reply TEXT)")
        return database
