"""Patterns that are compiled on first use. Most commands need few of them, and compiling all would slow each start."""

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)  # so that the next use does not come here
        return value


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Use it through its methods, since the functions of `re` take only a real pattern."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))
