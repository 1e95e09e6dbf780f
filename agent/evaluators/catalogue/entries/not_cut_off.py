"""The model did not stop at its token limit."""

import re
from typing import Any

from ....traces.reading.roles import Reading
from ....traces.records import Run
from ..alteration import Alteration
from ..entry import CodeEntry, Recorded, Symptom
from ..example import Example, Exchange

STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "incomplete_details")


def not_cut_off(outputs: Any) -> tuple[bool | None, str]:
    if not outputs:
        return None, "There is no output."
    if re.search(r"length|max_(output_)?tokens", last_stop_reason(outputs).lower()):
        return False, "The model hit its token limit."
    return True, "The output is whole."


def last_stop_reason(value: Any) -> str:
    """Searches from the end, and no further back than the user's last message."""
    if isinstance(value, dict):
        if value.get("type") == "human" or value.get("role") == "user":
            return "none given"
        for key in STOP_KEYS:
            if value.get(key):
                return str(value[key])
        value = list(value.values())
    if isinstance(value, list):
        for item in reversed(value):
            if reason := last_stop_reason(item):
                return reason
    return ""


def _records_why_it_stopped(reading: Reading) -> bool:
    return last_stop_reason(reading.run["outputs"]) not in ("", "none given")


def _stopped_at_the_limit(reading: Reading, _: Reading) -> Run | None:
    """None for a run that records no reason for stopping."""
    outputs = _with_length_as_the_reason(reading.run["outputs"])
    return reading.run | {"outputs": outputs} if last_stop_reason(outputs) == "length" else None


def _with_length_as_the_reason(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_length_as_the_reason(item) for item in value]
    if isinstance(value, dict):
        return {key: "length" if key in STOP_KEYS else _with_length_as_the_reason(item) for key, item in value.items()}
    return value


NOT_CUT_OFF = CodeEntry(
    name="not-cut-off",
    rank=130,
    dimension="cut-off output",
    passes="the model finished",
    fails="it stopped at its token limit",
    misses="Any cut in a run that records no reason for stopping: such a run passes.",
    needs=Recorded("finish reason", _records_why_it_stopped),
    concerns=(
        r"$reply $is (?:cut.off|truncated)",
        r"(?:cut.off|truncated) $reply|^truncation$",
        r"(?:stops?|cut off) mid.sentence",
    ),
    check=not_cut_off,
    symptom=Symptom(
        kind="cut_off",
        title="Cut off at the token limit",
        severity=20,
        evidence=lambda reading, _: reading.answer or "",
    ),
    defects=(Alteration("a stop at the token limit", _stopped_at_the_limit),),
    examples=(
        Example("pass", "The model finishes"),
        Example("pass", "It only lacks a full stop", answer="On Friday"),
        Example("pass", "The reply only speaks of limits", answer="Set max_tokens to limit the length."),
        Example("pass", "An earlier turn was cut off", earlier=(Exchange(request="Hi", answer="He", is_cut_off=True),)),
        Example("fail", "It stops in mid-sentence", answer="It arrives on", is_cut_off=True),
        Example("fail", "It stops at the limit, just after a sentence", is_cut_off=True),
        Example(
            "fail", "It stops inside a list", answer="There are three steps:\n1. Open the app.\n2.", is_cut_off=True
        ),
        Example("does not apply", "There is no output", answer=None, error="TimeoutError()"),
    ),
)
