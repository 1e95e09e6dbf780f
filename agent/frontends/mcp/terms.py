"""Advice that was worded for the command line, put in an assistant's terms: tool names and arguments."""

import re
from collections.abc import Iterable

from ...common.display import Block, Text

ARGUMENTS = ("project", "traces", "dataset", "function", "labels", "pass-at", "better", "failing", "limit", "filter")
TOOL_FOR_COMMAND = {
    "chat": "start",
    "inspect": "inspect",
    "runs": "search_runs",
    "discover": "read_runs",
    "backtest": "backtest",
    "experiment": "experiment",
    "list": "list",
    "report": "report",
}

_RESUME = re.compile(r"`?evalsmith chat --resume (?P<id>\w+)`?")
_COMMAND = re.compile(r"`evalsmith (?P<name>[a-z]+)(?P<rest> [^`\n]*)?`")
_OPTION = re.compile(rf"(?<![\w-])--(?P<name>{'|'.join(ARGUMENTS)})(?![\w-])(?: (?:NAME|PATH|FILE))?")


def reworded(message: str) -> str:
    return "\n".join(map(_reworded_line, message.split("\n")))


def _reworded_line(message: str) -> str:
    if message.startswith("evalsmith review "):  # no tool does this, and the user needs its options as they are
        return message
    message = _RESUME.sub(r'the `start` tool, with `resume` set to "\g<id>"', message)
    message = _COMMAND.sub(_command, message)
    return _OPTION.sub(lambda option: f"`{option['name'].replace('-', '_')}`", message)


def with_advice_reworded(blocks: Iterable[Block]) -> list[Block]:
    """Only sentences change. Transcripts, tables and source code must stay as they are."""
    return [
        block.model_copy(update={"text": reworded(block.text)}) if isinstance(block, Text) else block
        for block in blocks
    ]


def _command(command: re.Match[str]) -> str:
    if tool := TOOL_FOR_COMMAND.get(command["name"]):
        return f"the `{tool}` tool"
    # Given no options, the command itself says which it needs.
    words = (command["rest"] or "").partition(" --")[0]
    return f"`evalsmith {command['name']}{words}` (the user does that, in a terminal)"
