"""Judges' replies, kept so that a repeated backtest costs nothing, and the tokens that they took."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ...common.files import private_folder
from ...llm.client import Completion
from ..tokens import Tokens


class UsageTotals(NamedTuple):
    calls: int
    counted: float
    """Our own count of the tokens that the model reported as `sent`."""
    sent: float
    received: float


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

    def read_usage(self, judge: str) -> UsageTotals:
        query = "SELECT count(*), total(counted), total(sent), total(received) FROM usage WHERE judge = ?"
        with closing(self._connect()) as database:
            return UsageTotals(*database.execute(query, [judge]).fetchone())

    def add_usage(self, judge: str, counted: float, reported: Tokens) -> None:
        with closing(self._connect()) as database:
            database.execute(
                "INSERT INTO usage VALUES (?, ?, ?, ?)", [judge, counted, reported.sent, reported.received]
            )

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        database.execute("PRAGMA synchronous = OFF")  # a verdict lost to a power cut is only asked for again
        database.execute("CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, reply TEXT)")
        database.execute("CREATE TABLE IF NOT EXISTS usage (judge TEXT, counted REAL, sent REAL, received REAL)")
        return database
