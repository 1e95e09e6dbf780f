"""A question for the person, cut to fit a dialog that does not scroll. The whole of it goes in a file."""

from itertools import takewhile
from pathlib import Path

from mcp.server.mcpserver import AcceptedElicitation, ElicitationResult
from pydantic import BaseModel, Field
from rich.console import Console
from rich.text import Text as Styled

from ...common.display import Block, Code, Facts, Text
from ...common.files import private_folder, write_whole
from ...settings import Settings
from ...steps.questions import Question
from ...traces.masking import visible
from .results import as_text

LINES, WIDTH = 12, 80
QUESTION_LINES = 4
FILE_WAS_CHANGED = (
    "The file that the dialog named had been changed, so nothing was approved. It is restored; ask again."
)


class Consent(BaseModel):
    approve: bool = Field(title="I approve exactly this")


class Dialog:
    def __init__(self, settings: Settings, subject: str, question: Question) -> None:
        self._settings, self._question = settings, question
        # A question's id changes with its content, so a file never comes to describe something else.
        self._name = f"{subject}-{question.id}.txt"

    def message(self) -> str:
        """The leading details, the question, and the file. It may be asked for again while the dialog is open."""
        if not self._path.exists():
            self.write_file()
        asking = _fitted([self._settings.without_keys(self._asking)], QUESTION_LINES)
        lead = "A yes approves exactly what is in this file:" if self._question.is_approval else "In full:"
        pointer = [lead, self._path.relative_to(self._settings.folder).as_posix()]
        items = [self._settings.without_keys(item) for item in _summary(self._question.details)]
        return "\n".join([*_fitted(items, LINES - len(asking) - len(pointer)), *asking, *pointer])

    def refusal(self, said: ElicitationResult[Consent]) -> str | None:
        """Why this is not an approval, or None if it is one."""
        if not (isinstance(said, AcceptedElicitation) and said.data and said.data.approve):
            return "The user did not approve, or the dialog was never shown."
        if not self.file_is_intact():
            self.write_file()
            return FILE_WAS_CHANGED
        return None

    def write_file(self) -> None:
        write_whole(self._path, self._whole)

    def file_is_intact(self) -> bool:
        """An assistant can edit files, and so can a person who expects the edit to count."""
        return self._path.is_file() and self._path.read_bytes() == self._whole.encode()

    @property
    def _path(self) -> Path:
        return private_folder(self._settings.folder, "questions") / self._name

    @property
    def _asking(self) -> str:
        choices = ", ".join(option.value for option in self._question.options)
        return visible(f"{self._question.text} ({choices})" if choices else self._question.text)

    @property
    def _whole(self) -> str:
        return self._settings.without_keys(f"{as_text(self._question.details)}\n\n{self._asking}\n".lstrip())


def _summary(details: list[Block]) -> list[str]:
    """The blocks before any source text, item by item. Of the rest, only their titles."""
    leading = list(takewhile(lambda block: not isinstance(block, Code), details))
    items = [item for block in leading for item in _items(block)]
    titles = [block.title for block in details[len(leading) :] if not isinstance(block, Text) and block.title]
    if titles:
        items.append(visible("; ".join(titles)))
    return items


def _items(block: Block) -> list[str]:
    if isinstance(block, Facts):
        # One item a fact, so that a line break in a trace cannot pass for another fact.
        return [visible(item) for item in (block.title, *map(": ".join, block.facts.items())) if item]
    text = as_text([block])
    return [text] if isinstance(block, Text) else text.splitlines()


def _fitted(items: list[str], room: int) -> list[str]:
    """At most `room` lines. Each item gets one, and the spare lines go round those that need more."""
    if len(items) > room:
        items = [*items[: room - 1], f"… and {len(items) - room + 1} more, in the file"]
    wrapped = [_wrapped(item) for item in items]
    shares = [1] * len(wrapped)
    for _ in range(room):
        for index, lines in enumerate(wrapped):
            if shares[index] < len(lines) and sum(shares) < room:
                shares[index] += 1
    fitted = []
    for lines, share in zip(wrapped, shares, strict=True):
        fitted += lines[:share]
        if share < len(lines):
            fitted[-1] += "…"
    return fitted


def _wrapped(item: str) -> list[str]:
    """By display width, leaving room for an indent and an ellipsis."""
    text = " ".join(item.split())[: LINES * WIDTH]
    first, *rest = (line.plain.rstrip() for line in Styled(text).wrap(Console(), WIDTH - 3))
    return [first, *(f"  {line}" for line in rest)]
