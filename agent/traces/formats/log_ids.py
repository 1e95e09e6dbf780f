"""The ids of the runs that are made from a log."""

import json
import uuid
from collections import Counter
from typing import Any

_NAMESPACE = uuid.UUID("5d0c6a0e-7b1f-4c55-9a43-2f6e1b8d9c70")
"""Labels are stored under ids made from this, so neither it nor what `digest_of` is given may change."""


class LogIds:
    """Two records of a log are never one run, even if they are alike or share an id."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def unique(self, wanted: str) -> str:
        self._uses[wanted] += 1
        return wanted if self._uses[wanted] == 1 else self.unique(f"{wanted}-{self._uses[wanted]}")


def digest_of(*parts: Any) -> str:
    return str(uuid.uuid5(_NAMESPACE, json.dumps(parts, sort_keys=True, default=str)))
