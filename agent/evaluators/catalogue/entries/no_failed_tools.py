"""Every tool call worked."""

from typing import Any

from ....traces.planting import with_failed_tool
from ....traces.reading.roles import Reading
from ..alteration import Alteration
from ..entry import CodeEntry, Symptom
from ..example import Example, Exchange, ToolUse


def no_failed_tools(tools: list[dict[str, Any]], error: str | None) -> tuple[bool | None, str]:
    if error:
        return None, "The run ended in an error."
    if not tools:
        return None, "No tool was called."
    failed = [call["name"] for call in tools if call["failed"]]
    if failed:
        return False, f"Failed: {', '.join(failed)}."
    return True, "Every tool call worked."


def _first_failure(reading: Reading, comment: str) -> str:
    return next((f"{call['name']}: {call['result']}" for call in reading.calls if call["failed"]), comment)


_FAILS = ToolUse("track", "Error: the carrier did not respond.")

NO_FAILED_TOOLS = CodeEntry(
    name="no-failed-tools",
    rank=80,
    dimension="failed tools",
    passes="every tool call worked",
    fails="a tool call failed",
    misses="A tool that returns a wrong result without an error, and the choice of a wrong tool.",
    concerns=(
        r"tools?(?: calls?)? (?:keep |are )?(?:fail(?:s|ed|ing|ures?)?|errors?)",
        r"(?:failed|failing) tools?",
    ),
    check=no_failed_tools,
    symptom=Symptom(
        kind="failed_tool", title="A tool failed under a successful run", severity=40, evidence=_first_failure
    ),
    defects=(Alteration("a failed tool", lambda run, _: with_failed_tool(run)),),
    examples=(
        Example("pass", "The tool works", tools=(ToolUse("track"),)),
        Example("pass", "The result only mentions errors", tools=(ToolUse("check_form", "Found no errors."),)),
        Example("pass", "The error field is empty", tools=(ToolUse("track", '{"error": null, "day": "Friday"}'),)),
        Example("pass", "The result counts failures", tools=(ToolUse("send", '{"failed": 0, "sent": 2}'),)),
        Example(
            "pass",
            "The failure was in an earlier turn",
            earlier=(Exchange(request="Any news?", tools=(_FAILS,)),),
            tools=(ToolUse("track"),),
        ),
        Example("fail", "The tool returns an error", tools=(_FAILS,)),
        Example("fail", "The error is JSON", tools=(ToolUse("track", '{"error": "no such parcel"}'),)),
        Example("fail", "A second try worked, but the first failed", tools=(_FAILS, ToolUse("track"))),
        Example("does not apply", "No tool was called"),
        Example("does not apply", "A crash is counted as an error", tools=(_FAILS,), error="RuntimeError()"),
    ),
)
