"""A chat saved as plain text, in which a speaker's name opens each message: `You: Hello`."""

import io
import re
from collections.abc import Iterator
from typing import Any

from ...common.records import Json
from .speakers import role_called
from .values import MAX_BYTES, REST_UNREAD, Parsed

MESSAGE_TOO_BIG = f"over the limit of {MAX_BYTES // 1_000_000} MB for one message"

_SAMPLE_BYTES = 20_000
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_CLOCK = r"\d\d?:\d\d (?::\d\d)? (?:\s[AP]M)?"
_TIME = rf"\[? (?P<time> {_DATE} ,? [\sT] {_CLOCK} ) [\d.,]* Z? \]?"
_TIME_OF_DAY = rf"[\[(]? {_CLOCK} [\])]?"
"""With no date it orders nothing, and is passed over."""
_STAMP = re.compile(_TIME, re.VERBOSE)
_VARYING = re.compile(r"\d+|[AP]M|\s")
_OPENING = re.compile(
    rf"""
    (?: (?: {_TIME} | {_TIME_OF_DAY} ) [\s:|-]* (?: \[? (?:INFO|DEBUG) \]? [\s:|-]* )? )?
    \*{{0,2}} (?P<name> [A-Za-z]+ ) \*{{0,2}} \s? : \*{{0,2}} (?: \s+ | $ )  # perhaps in Markdown's bold
    """,
    re.VERBOSE,
)


def speakers_in(head: bytes) -> dict[str, str]:
    """The names of the user and of the assistant, with their roles. Empty for a file that is no such chat.

    Only the first of each counts, since a reply may have lines such as `Model: X200`.
    """
    names: dict[str, str] = {}
    for line in head[:_SAMPLE_BYTES].decode(errors="replace").splitlines():
        opening = _OPENING.match(line)
        role = role_called(opening["name"]) if opening else None
        if opening and (role == "user" or (role == "assistant" and names)):
            names.setdefault(role, opening["name"])
        elif not names and '"' in line:  # what follows may be inside a table's cell
            return {}
        if len(names) == 2:
            return {name: role for role, name in names.items()}
    return {}


def read(stream: "io.BufferedReader[Any]", speakers: dict[str, str]) -> Iterator[Parsed]:
    """A message goes on until the next, or until the log's next line with a time."""
    message: Json | None = None
    lines: list[str] = []
    first_line = size = 0
    with io.TextIOWrapper(stream, encoding="utf-8") as file:
        for number, (line, time, is_stamped) in enumerate(_timed_lines(file, speakers), start=1):
            opening = _OPENING.match(line)
            role = speakers.get(opening["name"]) if opening else None
            if message and (role or is_stamped):
                yield Parsed(first_line, message | {"content": "".join(lines).strip()})
                message = None
            if opening and role:
                message, first_line = {"role": role, "timestamp": time}, number
                lines, size = [line[opening.end() :]], len(line)
            elif message:
                lines.append(line)
                size += len(line)
            if size > MAX_BYTES:
                yield Parsed(first_line, fault=MESSAGE_TOO_BIG + REST_UNREAD)
                return
    if message:
        yield Parsed(first_line, message | {"content": "".join(lines).strip()})


def _timed_lines(file: io.TextIOWrapper, speakers: dict[str, str]) -> Iterator[tuple[str, str | None, bool]]:
    """Each line, the latest time, and whether the log wrote a time on it.

    A reply can list times too, so only those count that are written as the first message's time is.
    """
    time, form, has_begun = None, None, False
    while line := file.readline(MAX_BYTES + 1):
        stamp = _STAMP.match(line)
        written = _VARYING.sub("0", stamp[0]) if stamp else None
        if not has_begun:
            form = written or form
            opening = _OPENING.match(line)
            has_begun = bool(opening and opening["name"] in speakers)
        if stamp and written == form:
            time = stamp["time"]
        yield line, time, bool(stamp) and written == form
