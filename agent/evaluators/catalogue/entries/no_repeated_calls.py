"""The agent is not stuck on one tool call."""

import re
from typing import Any

from ....traces.planting import with_repeated_tool_call
from ....traces.reading.roles import Reading
from ....traces.records import Run
from ..alteration import Alteration
from ..entry import CodeEntry, Symptom
from ..example import Example, Exchange, ToolUse

LOOP_CALLS = 3
STATUS_CHECK = r"(?i)status|poll|progress|wait|sleep|check_job|get_job"
NOT_READY = r"(?i).{0,60}\b(queued|running|in.progress|not ready)\b.{0,60}"


def no_repeated_calls(tools: list[dict[str, Any]]) -> tuple[bool | None, str]:
    if not tools:
        return None, "No tool was called."
    for call in tools:
        same = [each for each in tools if each["args"] == call["args"] and each["name"] == call["name"]]
        has_news = any(each["result"] not in (call["result"], None) for each in same)
        is_polling = has_news or re.search(STATUS_CHECK, call["name"]) or re.fullmatch(NOT_READY, str(call["result"]))
        if len(same) >= LOOP_CALLS and (all(each["failed"] for each in same) or not is_polling):
            return False, f"The same call to {call['name']}, {len(same)} times."
    return True, "No call was repeated."


def _looping(reading: Reading, _: Reading) -> Run | None:
    """None for a run that checks a status, since to do that again is no defect."""
    for call in reading.own_calls:
        if re.search(STATUS_CHECK, call["name"]) or re.fullmatch(NOT_READY, str(call["result"])):
            return None
    return with_repeated_tool_call(reading, 4)


_TRACK = ToolUse("track", "Not found.", {"parcel": 7})

NO_REPEATED_CALLS = CodeEntry(
    name="no-repeated-calls",
    rank=90,
    dimension="loops",
    passes="no call is repeated",
    fails="one tool is called again and again with the same arguments",
    misses="A loop whose arguments or results change, one in an earlier turn, and polling that never ends.",
    concerns=(
        r"(?:stuck in|goes into|infinite|endless) (?:an? )?loops?|looping|^(?:the )?(?:agent|it) loops",
        r"same (?:tool|call) (?:over and over|again and again|repeatedly)",
        r"(?:repeated|duplicate|redundant) tool calls?",
    ),
    check=no_repeated_calls,
    symptom=Symptom(kind="loop", title="Repeated the same tool call", severity=30, evidence=lambda _, comment: comment),
    defects=(Alteration("a repeated tool call", _looping),),
    examples=(
        Example("pass", "One retry is no loop", tools=(_TRACK, _TRACK)),
        Example("pass", "The arguments differ", tools=tuple(ToolUse("track", args={"parcel": n}) for n in (1, 2, 3))),
        Example(
            "pass",
            "Each of three turns makes the call once",
            earlier=(Exchange(request="Any news?", tools=(_TRACK,)), Exchange(request="And now?", tools=(_TRACK,))),
            tools=(_TRACK,),
        ),
        Example(
            "pass",
            "Three tools are given the same arguments",
            tools=tuple(ToolUse(name, args={"parcel": 7}) for name in ("track", "weigh", "insure")),
        ),
        Example(
            "pass",
            "It polls, and the result changes",
            tools=tuple(ToolUse("export", f"{share}%") for share in (0, 0, 0, 100)),
        ),
        Example("pass", "It waits for a job", tools=(ToolUse("export", "Still running."),) * 3),
        Example("pass", "It checks a status", tools=(ToolUse("job_status", "Step 2 of 5."),) * 3),
        Example(
            "fail",
            "A status check fails again and again",
            tools=tuple(ToolUse("job_status", f"Error: request {n} was refused.") for n in (1, 2, 3)),
        ),
        Example("fail", "The same call, three times", tools=(_TRACK, _TRACK, _TRACK)),
        Example("fail", "It goes to and fro between two calls", tools=(_TRACK, ToolUse("find_order")) * 3),
        Example("fail", "Another call lies between", tools=(_TRACK, _TRACK, ToolUse("find_order"), _TRACK)),
        Example("does not apply", "No tool was called"),
    ),
)
