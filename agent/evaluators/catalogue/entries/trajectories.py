"""The tools that were called are compared with those that a dataset expects."""

from collections import Counter
from typing import Any, Literal

from ....traces.reading.roles import Reading
from ....traces.records import Run
from ...fields import trajectory_key
from ..alteration import Alteration
from ..entry import CodeEntry
from ..example import Example, ToolUse


def trajectory_exact(trajectory: Any, expected: Any) -> tuple[bool | None, str]:
    if expected is None:
        return None, "The example has no trajectory."
    called = tool_names(trajectory)
    return called == tool_names(expected), f"Called {called}."


def trajectory_in_order(trajectory: Any, expected: Any) -> tuple[bool | None, str]:
    if expected is None:
        return None, "The example has no trajectory."
    called = tool_names(trajectory)
    remaining = iter(called)  # each search goes on from where the last one ended
    is_in_order = all(name in remaining for name in tool_names(expected))
    return is_in_order, f"Called {called}."


def trajectory_any_order(trajectory: Any, expected: Any) -> tuple[bool | None, str]:
    if expected is None:
        return None, "The example has no trajectory."
    called = tool_names(trajectory)
    missing = Counter(tool_names(expected)) - Counter(called)
    return not missing, f"Called {called}."


def tool_names(steps: Any) -> list[str]:
    if not isinstance(steps, list):
        return []
    return [str(step.get("name") if isinstance(step, dict) else step) for step in steps]


def _without_calls(reading: Reading, _: Reading) -> Run | None:
    run, reference = reading.run, reading.run.get("reference_outputs") or {}
    key = trajectory_key([reference])
    if not key or not reference[key] or not run["outputs"]:
        return None
    return run | {"outputs": run["outputs"] | {key: []}}


def _calling(expect: Literal["pass", "fail"], why: str, *names: str) -> Example:
    return Example(expect, why, tools=tuple(map(ToolUse, names)), expected_tools=("find_order", "refund"))


_NO_CALLS = Alteration("the expected tools left out", _without_calls)
_NONE_EXPECTED = Example("does not apply", "The example lists no tools", tools=(ToolUse("refund"),))

IN_ORDER = CodeEntry(
    name="trajectory-in-order",
    rank=230,
    dimension="the expected tools, in order",
    passes="they are called in order, with others allowed between",
    fails="one is missing or out of order",
    misses="The calls' arguments and results, and needless calls between them.",
    concerns=(r"(?:tools|tool calls|steps) in (?:the \w+ )?order|^(?:the )?(?:tool )?trajector(?:y|ies)$",),
    check=trajectory_in_order,
    defects=(_NO_CALLS,),
    examples=(
        _calling("pass", "Just the expected calls", "find_order", "refund"),
        _calling("pass", "It starts too early, and then does it right", "refund", "find_order", "refund"),
        _calling("pass", "Another call lies between", "find_order", "track", "refund"),
        _calling("fail", "The order is reversed", "refund", "find_order"),
        _calling("fail", "A tool of a like name stands in", "find_order", "refund_status"),
        _calling("fail", "One is missing", "refund"),
        _NONE_EXPECTED,
    ),
)

EXACT = CodeEntry(
    name="trajectory-exact",
    rank=250,
    dimension="exactly the expected tools",
    passes="just those are called, in order",
    fails="any call differs",
    misses="The calls' arguments and results.",
    concerns=(r"exact(?:ly the)? (?:expected )?(?:trajectory|tools|tool calls)",),
    check=trajectory_exact,
    defects=(_NO_CALLS,),
    examples=(
        _calling("pass", "Just the expected calls", "find_order", "refund"),
        Example("pass", "One call is expected, and made", tools=(ToolUse("track"),), expected_tools=("track",)),
        Example("pass", "A call is expected twice", tools=(ToolUse("track"),) * 2, expected_tools=("track", "track")),
        _calling("fail", "One is called twice", "find_order", "refund", "refund"),
        _calling("fail", "There is one call more", "find_order", "track", "refund"),
        _calling("fail", "The order is reversed", "refund", "find_order"),
        _NONE_EXPECTED,
    ),
)

ANY_ORDER = CodeEntry(
    name="trajectory-any-order",
    rank=260,
    dimension="the expected tools, in any order",
    passes="all of them are called",
    fails="one is missing",
    misses="The calls' order, arguments and results, and needless calls.",
    concerns=(
        r"(?:tools|tool calls|steps) in any order",
        r"calls? the (?:expected|right) tools$",
    ),
    check=trajectory_any_order,
    defects=(_NO_CALLS,),
    examples=(
        _calling("pass", "Just the expected calls", "find_order", "refund"),
        _calling("pass", "One is called twice", "find_order", "find_order", "refund"),
        _calling("pass", "The order is reversed, with one call more", "refund", "track", "find_order"),
        _calling("fail", "It stops after the first", "find_order"),
        _calling("fail", "A tool of a like name stands in", "find_order", "refund_status"),
        _calling("fail", "One is called twice, and the other never", "refund", "refund"),
        _NONE_EXPECTED,
    ),
)
