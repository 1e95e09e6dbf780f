"""Guesses, from what the traces hold, how a programmer would read each role. `direct.py` tries each guess."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...traces.reading.places import Place
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ..fields import Fields
from . import templates
from .dialects import Dialect, dialect_of
from .roles import FROM_THE_EXAMPLE, field_behind, from_library
from .source_text import quoted

_THE_EXAMPLE = "(example or {})"
_PLAIN_FIELDS = ("error", "outputs", "trajectory", "expected")


class MessageAccess(NamedTuple):
    """One way to get at the messages that a run returns."""

    dialect: Dialect
    lines: list[str]
    """They set `messages`."""


def message_accesses(reader: Reader) -> Iterator[MessageAccess | None]:
    """Those that stay right as a thread grows come first. Last comes None, for code that reads no such messages."""
    spoken = [place for reading in reader.readings for place in reading.conversation]
    for place in dict.fromkeys([*reader.places("answer"), *spoken]):
        if place.steps[0] == "outputs" and (found := _messages_at(place, reader.runs)):
            yield from _turns(reader, *found)
    yield None


def helpers_for(access: MessageAccess | None) -> str:
    # The patterns go beside the check's own.
    parts = [from_library("TOOL_FAILURE"), from_library("REJECTION"), templates.TEXT_HELPERS]
    if access and access.dialect.call_name:
        parts.append(access.dialect.fill(templates.TOOL_HELPERS))
    return "\n\n".join([*parts, *map(from_library, templates.SHARED_WITH_THE_GENERAL_READERS)])


def ways_to_read(role: str, reader: Reader, fields: Fields, access: MessageAccess | None) -> Iterator[list[str]]:
    """Each is lines that set a variable named after the role. The plainest comes first."""
    if role in _PLAIN_FIELDS:
        subject = _THE_EXAMPLE if role in FROM_THE_EXAMPLE else "run"
        yield [f"{role} = {fields[role].expression.replace('run', subject, 1)}"]
    elif role == "reference":
        examples = [run | {"outputs": run["reference_outputs"]} for run in reader.runs if run.get("reference_outputs")]
        yield from _text_fields(role, Reader(examples), "answer", _THE_EXAMPLE)
    if role in ("request", "answer", "context", "instructions"):
        yield from _text_fields(role, reader, role, "run")
    if role == "said":
        yield from _users_words(reader, access)
    elif role in templates.FROM_SENT_MESSAGES:
        yield from _from_sent_messages(role, reader)
    if access:
        known = templates.FROM_MESSAGES | (templates.FROM_TOOL_MESSAGES if access.dialect.call_name else {})
        for template in known.get(role, ()):
            yield [*access.lines, *access.dialect.fill(template).split("\n")]


def _text_fields(variable: str, reader: Reader, role: str, subject: str) -> Iterator[list[str]]:
    places = [place for place in reader.places(role) if not place.holds_messages]
    values = list(dict.fromkeys(filter(None, (_lookup(subject, place) for place in places))))
    if len(values) > 1:
        values.insert(0, " or ".join(values))
    for value in values:
        yield [f"{variable} = text_of({value})"]
        yield [f"{variable} = as_text({value})"]


def _from_sent_messages(role: str, reader: Reader) -> Iterator[list[str]]:
    for place in reader.places(field_behind(role)):
        if found := _messages_at(place, reader.runs):
            dialect, _, value = found
            yield [f"sent = {value}", *dialect.fill(templates.FROM_SENT_MESSAGES[role]).split("\n")]


def _users_words(reader: Reader, access: MessageAccess | None) -> Iterator[list[str]]:
    """From the messages that were sent or else the request's field, and from the thread that comes back."""
    in_fields = ([*lines, "said = {request}"] for lines in _text_fields("request", reader, "request", "run"))
    for lines in [*_from_sent_messages("said", reader), *in_fields]:
        if access and any(line.startswith("thread = ") for line in access.lines):
            yield [*access.lines, *lines, access.dialect.fill(templates.SAID_IN_THREAD)]
        else:
            yield lines


def _turns(reader: Reader, dialect: Dialect, seen: list[Any], value: str) -> Iterator[MessageAccess]:
    if any(message.get(dialect.speaker) == dialect.user for message in seen):
        thread = f"thread = {value}"
        yield MessageAccess(dialect, [thread, *dialect.fill(templates.THIS_TURN).split("\n")])
        # Where one run holds several of the user's turns, all from its request on are its own.
        for request in [*_from_sent_messages("request", reader), *_text_fields("request", reader, "request", "run")]:
            yield MessageAccess(dialect, [*request, thread, *dialect.fill(templates.SINCE_THE_REQUEST).split("\n")])
    yield MessageAccess(dialect, [f"messages = {value}"])


def _messages_at(place: Place, runs: Sequence[Run]) -> tuple[Dialect, list[Any], str] | None:
    """Their dialect, all that were seen, and Python for one run's list of them."""
    lookup = _lookup("run", place)
    values = list(filter(None, (place.value(run) for run in runs if not run["error"])))
    if not lookup or not place.holds_messages:
        return None
    if all(isinstance(value, list) for value in values):
        seen, source = [message for value in values for message in value], f"{lookup} or []"
    else:
        seen, source = values, f"[{lookup} or {{}}]"
    dialect = dialect_of(seen)
    return (dialect, seen, source) if dialect else None


def _lookup(subject: str, place: Place) -> str | None:
    """Python for the place's value, which is None where a step is missing. Nothing for JSON inside a string."""
    code = subject
    for step in place.steps:
        if isinstance(step, str):
            holder = code if code == subject else f"({code} or {{}})"
            code = f"{holder}.get({quoted(step)})"
        elif step in (0, -1):
            code = f"({code} or [None])[{step}]"
        else:
            return None
    return code
