"""Finds a judge's variable whose path lands on the wrong speaker's message."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ...common.display import counted
from ...evaluators.paths import along
from ...evaluators.remark import Remark
from ...traces.reading.names import name_score
from ...traces.reading.portable import at, messages_in
from ...traces.reading.reader import Reader
from ...traces.records import Run

_SPEAKER_BY_ROLE = {"request": "user", "answer": "assistant"}
_WHOSE = {"user": "the user's", "assistant": "the assistant's", "tool": "a tool's", "system": "the system's"}
_SAYS_IT_IS_NEITHER = ("system", "instruction", "tool", "context", "doc", "history", "previous", "last_message")


def wrong_speaker(variable: str, path: str, runs: Sequence[Run]) -> Remark | None:
    role = _role_meant(variable, path)
    if role is None:
        return None
    strays: dict[str, list[str]] = defaultdict(list)
    for run in runs:
        speaker = _speaker_at(path, run)
        if speaker and speaker != _SPEAKER_BY_ROLE[role]:
            strays[speaker].append(run["id"])
    if not strays:
        return None
    total = counted(len(runs), "run")
    found = " and ".join(f"{_WHOSE[speaker]} message on {len(ids)} of {total}" for speaker, ids in strays.items())
    message = f"The variable {variable} ({path}) is {found}, and not {_WHOSE[_SPEAKER_BY_ROLE[role]]}."
    first_id = next(iter(strays.values()))[0]
    return Remark(kind="wrong_speaker", message=message, fix=_better_path(role, path, runs), run_id=first_id)


def _role_meant(variable: str, path: str) -> str | None:
    """By its name, or else by the side of the run that it reads."""
    if any(word in variable.lower() for word in _SAYS_IT_IS_NEITHER):
        return None
    by_side = "request" if path.startswith("input") else "answer"
    other = "answer" if by_side == "request" else "request"
    return other if name_score(variable, other) and not name_score(variable, by_side) else by_side


def _speaker_at(path: str, run: Run) -> str | None:
    """Of the last item of a list, on the way, that is one message."""
    speaker, parent = None, None
    for _, value in along(path, run):
        if isinstance(parent, list) and len(messages := messages_in(value)) == 1:
            role, fields = messages[0]
            speaker = "tool" if _is_a_tool_result(fields) else role
        parent = value
    return speaker


def _is_a_tool_result(fields: Any) -> bool:
    """Anthropic and Gemini send one as the user."""
    return bool(at(fields, "content", 0, "type") == "tool_result" or at(fields, "parts", 0, "function_response"))


def _better_path(role: str, path: str, runs: Sequence[Run]) -> str:
    found = getattr(Reader(runs).layout, role)
    if found and not found.enclosing and found.judge_path != path:
        return f"Map it to {found.judge_path}, which is the {role} on these runs."
    whole = found.judge_path if found and found.enclosing else path.partition("[")[0]
    return f"No fixed path fits every run: map it to {whole}, and say in the rubric which message is meant."
