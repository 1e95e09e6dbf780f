"""The pieces of direct code. `$names` are filled in from a Dialect, so these hold nothing from a trace."""

THIS_TURN = """\
asked = [index for index, message in enumerate(thread) if message.get("$speaker") == "$user"]
messages = thread[max(asked, default=0) :]  # without the earlier turns"""

SINCE_THE_REQUEST = """\
asked = [index for index, message in enumerate(thread) if request and text_of(message.get("content")) == request]
messages = thread[max(asked, default=0) :]  # without the turns before this run"""

REQUEST = """\
requests = [text_of(message.get("content")) for message in sent if message.get("$speaker") == "$user"]
request = next(filter(None, reversed(requests)), "")"""

INSTRUCTIONS = """\
rules = [text_of(message.get("content")) for message in sent if message.get("$speaker") == "system"]
instructions = "\\n\\n".join(rules)"""

LAST_REPLY = """\
replies = [message for message in messages if message.get("$speaker") == "$assistant"]
answer = text_of($reply_body) if replies else \"\""""

LAST_SPOKEN_REPLY = """\
replies = [message for message in messages if message.get("$speaker") == "$assistant"]
replies = [message for message in replies if text_of(message.get("content")) or not message.get("tool_calls")]
answer = text_of($reply_body) if replies else \"\""""

AWAITS_TOOL = 'awaits_tool = $ends_on_a_call or "__interrupt__" in (run.get("outputs") or {})'

SAID_IN_SENT = 'said = {text_of(each.get("content")) for each in sent if each.get("$speaker") == "$user"}'
SAID_IN_THREAD = 'said |= {text_of(each.get("content")) for each in thread if each.get("$speaker") == "$user"}'

# By role, the ways to read it, in the order in which they are tried.
FROM_MESSAGES = {"answer": (LAST_REPLY, LAST_SPOKEN_REPLY), "awaits_tool": (AWAITS_TOOL,)}
FROM_TOOL_MESSAGES = {
    "tools": ("tools = tool_calls(messages)",),
    "results": ("results = list(tool_results(messages, answer))",),
}
FROM_SENT_MESSAGES = {"request": REQUEST, "instructions": INSTRUCTIONS, "said": SAID_IN_SENT}
STEPS: tuple[str, ...] = (
    THIS_TURN,
    SINCE_THE_REQUEST,
    REQUEST,
    INSTRUCTIONS,
    LAST_REPLY,
    LAST_SPOKEN_REPLY,
    AWAITS_TOOL,
    SAID_IN_SENT,
    SAID_IN_THREAD,
)

TEXT_HELPERS = """
def text_of(content):
    if isinstance(content, list):
        return "".join(text_of(block) for block in content)
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("refusal"))
    return "" if content is None else str(content)


def calls_a_tool(message):
    blocks = message.get("content") if isinstance(message.get("content"), list) else []
    return bool(message.get("tool_calls")) or any(block.get("type") in ("tool_use", "tool-call") for block in blocks)
"""

TOOL_HELPERS = """
import json
import re


def tool_calls(messages):
    calls, by_id = [], {}
    for message in messages:
        for call in message.get("tool_calls") or []:
            args = $call_args or {}
            calls.append({"name": $call_name, "args": args, "result": None, "failed": False})
            by_id[call.get("id")] = calls[-1]
        if message.get("$speaker") == "tool" and message.get("tool_call_id") in by_id:
            failed = has_failed(message) and not re.search(REJECTION, str(message.get("content"))[:400])
            by_id[message.get("tool_call_id")].update(result=message.get("content") or None, failed=failed)
    return calls


def tool_results(messages, answer):  # each result's tool, whether it failed, and what the assistant said next
    names = {call.get("id"): $call_name for each in messages for call in each.get("tool_calls") or []}
    for index, message in enumerate(messages):
        if message.get("$speaker") == "tool":
            later = [each for each in messages[index:] if each.get("$speaker") == "$assistant"]
            reply = text_of(later[0].get("content")) if len(later) > 1 else answer
            yield names.get(message.get("tool_call_id")), has_failed(message), reply


def has_failed(message):
    if message.get("status") == "error":
        return True
    try:
        result = json.loads(message.get("content"))
    except (TypeError, ValueError):
        result = message.get("content")
    if not isinstance(result, dict):
        return bool(TOOL_FAILURE.match(text_of(result)))
    is_flagged = any(map(result.get, ("error", "is_error", "isError"))) or result.get("success") is False
    return is_flagged or str(result.get("status")).lower() in ("error", "failed", "failure")
"""

SHARED_WITH_THE_GENERAL_READERS = ("parsed", "as_text")
