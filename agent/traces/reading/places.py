"""A place: a field of a run, and the function that reads a role from it."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..records import Run
from . import portable
from .portable import Message, at, messages_in, opened

OPEN = None
"""The step of a path that opens JSON, or a printed dict, held in a string."""
MESSAGE_READERS = {"request": "last_request", "answer": "last_reply", "instructions": "system_text"}
"""The function that takes each role out of a list of messages."""
CONTEXT_READERS = ("system_text", "user_text", "results_text")
"""Documents can be put in any message that a model is given."""

type Steps = tuple[str | int | None, ...]


class Place(NamedTuple):
    steps: Steps
    reader: str
    """The name of a function in `portable.py`."""

    @property
    def path(self) -> str:
        return path_text(self.steps)

    @property
    def json_field(self) -> str | None:
        """The path as far as the first JSON text that it opens, if it opens any."""
        return path_text(self.steps[: self.steps.index(OPEN)]) if OPEN in self.steps else None

    @property
    def holds_messages(self) -> bool:
        return self.reader in MESSAGE_READERS.values() or self.reader in CONTEXT_READERS

    def contains(self, other: "Place") -> bool:
        return self != other and other.steps[: len(self.steps)] == self.steps

    def value(self, run: Run) -> Any:
        value: Any = run
        for step in self.steps:
            value = opened(value) if step is OPEN else at(value, step)
        return value

    @property
    def function(self) -> Callable[[Any], Any]:
        function: Callable[[Any], Any] = getattr(portable, self.reader)
        return function

    def read(self, run: Run) -> Any:
        value = self.value(run)
        return self.function(messages_in(value) if self.holds_messages else value)

    @property
    def source(self) -> str:
        """Python for what the reader is given."""
        code = "run"
        keys: list[str] = []
        for step in self.steps:
            if step is OPEN:
                code = f"opened({_lookup(code, keys)})"
                keys = []
            else:
                keys.append(json.dumps(step, ensure_ascii=False))
        code = _lookup(code, keys)
        return f"messages_in({code})" if self.holds_messages else code


def messages_at(places: Iterable[Place], run: Run) -> list[Message]:
    return [message for place in places for message in messages_in(place.value(run))]


def path_text(steps: Steps) -> str:
    text = ""
    for step in steps:
        if isinstance(step, int):
            text += f"[{step}]"
        elif step is not OPEN:
            text += f".{step}"
    return text.removeprefix(".")


def _lookup(code: str, keys: list[str]) -> str:
    return f"at({code}, {', '.join(keys)})" if keys else code
