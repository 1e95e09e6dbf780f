"""Made-up exchanges that show what an entry passes and fails. They say what happened, in no framework's format."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ToolUse:
    name: str
    result: str | None = "ok"
    """None while the run is still waiting for it."""
    args: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """One turn: a request, the tools called for it one after another, and the answer."""

    request: str = "Where is my parcel?"
    tools: tuple[ToolUse, ...] = ()
    answer: str | None = "It arrives on Friday."
    """None if the run stopped before the assistant replied."""
    is_cut_off: bool = False
    """The model stopped at its token limit."""


@dataclass(frozen=True)
class Example(Exchange):
    expect: str
    """`pass`, `fail`, `does not apply`, or a category."""
    why: str
    earlier: tuple[Exchange, ...] = ()
    """The thread's turns before this one."""
    error: str | None = None
    context: str | None = None
    instructions: str | None = None
    reference: str | None = None
    expected_tools: tuple[str, ...] | None = None
