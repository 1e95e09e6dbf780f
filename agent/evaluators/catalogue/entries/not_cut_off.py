"""The model did not stop at its token limit."""

import re
from typing import Any

from ....traces.reading.roles import Reading
from ....traces.records import Run
from ....traces.stop_reasons import AT_THE_LIMIT, RARER_STOP_KEYS, STOP_KEYS, last_stop_reason, says_why_it_stopped
from ..alteration import Alteration
from ..entry import CodeEntry, Recorded, Symptom
from ..example import Example, Exchange


def not_cut_off(outputs: Any) -> tuple[bool | None, str]:
    if not outputs:
        return None, "There is no output."
    if re.search(AT_THE_LIMIT, last_stop_reason(outputs)):
        return False, "The model hit its token limit."
    return True, "The output is whole."


def _stopped_at_the_limit(reading: Reading, _: Reading) -> Run | None:
    """None for a run that records no reason for stopping."""
    outputs = _with_length_as_the_reason(reading.run["outputs"])
    return reading.run | {"outputs": outputs} if last_stop_reason(outputs) == "length" else None


def _with_length_as_the_reason(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_length_as_the_reason(item) for item in value]
    if isinstance(value, dict):
        keys = STOP_KEYS + RARER_STOP_KEYS
        return {key: "length" if key in keys else _with_length_as_the_reason(item) for key, item in value.items()}
    return value


NOT_CUT_OFF = CodeEntry(
    name="not-cut-off",
    rank=130,
    dimension="cut-off output",
    passes="the model finished",
    fails="it stopped at its token limit",
    misses="Any cut in a run that records no reason for stopping: such a run passes.",
    needs=Recorded("finish reason", lambda reading: says_why_it_stopped(reading.run["outputs"])),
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
        is_cheap=True,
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
