"""Why a model stopped. Generated evaluators carry this: Python 3.11, standard library only."""

from typing import Any

STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "incomplete_details")
RARER_STOP_KEYS = ("finish_reasons", "completionReason", "incompleteDetails")
AT_THE_LIMIT = r"(?i)length|max_?(output_?)?tokens|context_window|^2$"  # 2 is MAX_TOKENS in Gemini's enumeration


def last_stop_reason(value: Any) -> str:
    """Searches from the end, and no further back than the user's last message."""
    if isinstance(value, dict):
        if value.get("type") == "human" or value.get("role") == "user":
            return "none given"
        for key in STOP_KEYS + RARER_STOP_KEYS:
            if value.get(key):
                return str(value[key])
        # An agent's steps say why the model stopped before each tool, and nothing of the reply.
        value = [item for key, item in value.items() if key not in ("intermediate_steps", "intermediateSteps")]
    if isinstance(value, list):
        for item in reversed(value):
            if item and isinstance(item, (dict, list)) and (reason := last_stop_reason(item)):
                return reason
    return ""


def says_why_it_stopped(outputs: Any) -> bool:
    return last_stop_reason(outputs) not in ("", "none given")
