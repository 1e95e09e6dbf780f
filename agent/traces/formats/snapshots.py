"""Finds the turns that a log repeats, where each of its records holds the conversation so far."""

from itertools import takewhile

from ...common.records import fingerprint
from ..reading.portable import text_of
from .chats import LoggedTurn
from .speakers import role_of


def words_of(turns: list[LoggedTurn]) -> list[str]:
    """A fingerprint of each. Instructions are left out, since they can change from one request to the next."""
    spoken = ([each for each in turn.asked + turn.answered if role_of(each) != "system"] for turn in turns)
    return [fingerprint([text_of(message) for message in messages]) for messages in spoken]


class Snapshots:
    """One file's records so far. Each is given as the `words_of` its turns."""

    def __init__(self) -> None:
        self._said: set[tuple[str, str]] = set()
        self._open_threads: dict[str, str] = {}
        """By all their words, the threads that had no id and that no record has continued."""

    def thread_continued_by(self, words: list[str]) -> str | None:
        """With no thread id, only a record that adds one turn to the whole of another is taken to continue it."""
        return self._open_threads.pop(fingerprint(words[:-1]), None)

    def repeated(self, thread: str | None, words: list[str]) -> int:
        """How many turns at its start are history that an earlier record gave."""
        return len(list(takewhile(lambda turn: (thread, turn) in self._said, words[:-1])))

    def add(self, thread: str, words: list[str], *, is_named: bool) -> None:
        self._said.update((thread, turn) for turn in words)
        if not is_named:
            self._open_threads[fingerprint(words)] = thread
