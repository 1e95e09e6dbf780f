"""The agent is not stuck on one tool call."""

import json
from collections import Counter
from typing import Any

from ....traces.planting import with_repeated_tool_call
from ..alteration import Alteration
from ..entry import CodeEntry, Symptom
from ..example import Example, Exchange, ToolUse

LOOP_CALLS = 3


def no_repeated_calls(calls: list[tuple[str, Any]]) -> tuple[bool | None, str]:
    if not calls:
        return None, "No tool was called."
    counts = Counter((tool, json.dumps(args, sort_keys=True, default=str)) for tool, args in calls)
    (tool, _), times = counts.most_common(1)[0]
    if times >= LOOP_CALLS:
        return False, f"The same call to {tool}, {times} times."
    return True, "No call was repeated."


_TRACK = ToolUse("track", "Not found.", {"parcel": 7})

NO_REPEATED_CALLS = CodeEntry(
    name="no-repeated-calls",
    rank=90,
    dimension="loops",
    passes="no call is repeated",
    fails="one tool is called again and again with the same arguments",
    concerns="loop|repeat|stuck|again|duplicate|redundant|same (?:tool|call)|circle",
    check=no_repeated_calls,
    symptom=Symptom(kind="loop", title="Repeated the same tool call", severity=30, evidence=lambda _, comment: comment),
    defects=(Alteration("a repeated tool call", lambda run, _: with_repeated_tool_call(run, 4)),),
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
        Example("fail", "The same call, three times", tools=(_TRACK, _TRACK, _TRACK)),
        Example("fail", "It goes to and fro between two calls", tools=(_TRACK, ToolUse("find_order")) * 3),
        Example("fail", "Another call lies between", tools=(_TRACK, _TRACK, ToolUse("find_order"), _TRACK)),
        Example("does not apply", "No tool was called"),
    ),
)
