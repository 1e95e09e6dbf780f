"""Saved conversations: one SQLite file each, under `.evalsmith/conversations/`."""

import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from langgraph.checkpoint.sqlite import SqliteSaver

from ..common.files import private_folder
from ..errors import BadInput, InfrastructureError
from .upgrades import FORMAT


def new_id() -> str:
    return secrets.token_hex(4)


def saved_ids(root: Path) -> list[str]:
    """The most recently used first."""
    paths = (root / ".evalsmith" / "conversations").glob("*.sqlite")
    return [path.stem for path in sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)]


@contextmanager
def saver(root: Path, conversation_id: str, *, will_write: bool) -> Iterator[SqliteSaver]:
    try:
        with closing(sqlite3.connect(_path(root, conversation_id), timeout=30, check_same_thread=False)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise BadInput(f"Conversation {conversation_id} was saved by a newer evalsmith. Upgrade to open it.")
            # In WAL mode this survives a killed process; only a power cut can lose the last step.
            database.execute("PRAGMA synchronous = NORMAL")
            if version < FORMAT and will_write:
                database.execute(f"PRAGMA user_version = {FORMAT}")
            yield SqliteSaver(database)
            if will_write:
                _keep_only_the_latest(database)
    except sqlite3.Error as error:
        raise InfrastructureError(f"Cannot use .evalsmith/ in {root}: {error}. Check the disk's free space.") from None


@contextmanager
def exclusively(root: Path, conversation_id: str) -> Iterator[None]:
    lock = FileLock(_path(root, conversation_id).with_suffix(".lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise BadInput(f"Another client is working on conversation {conversation_id}. Try again shortly.") from None
    try:
        yield
    finally:
        lock.release()


def _keep_only_the_latest(database: sqlite3.Connection) -> None:
    """Each checkpoint holds the whole state, and nothing reads the earlier ones. Their ids sort by time."""
    with database:
        for table in ("writes", "checkpoints"):
            database.execute(f"DELETE FROM {table} WHERE checkpoint_id < (SELECT max(checkpoint_id) FROM checkpoints)")


def _path(root: Path, conversation_id: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{8}", conversation_id):
        raise BadInput(f"{conversation_id!r} is not a conversation id.")
    return private_folder(root, "conversations") / f"{conversation_id}.sqlite"
