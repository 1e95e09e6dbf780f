"""One trace as messages, with its child model and tool calls."""

from ..common.records import Json
from .chat import Chat, call_message, chat_messages, result_message
from .reading.children import call_of_tool_run
from .reading.portable import at, first, text_of
from .records import Run
from .run import moment


def add_trace(chat: Chat, root: Run) -> None:
    steps = [run for run in (root, *root.get("children", ())) if run.get("run_type") in ("llm", "tool")]
    if all(step.get("end_time") for step in steps):
        steps.sort(key=lambda step: moment(step["end_time"]))  # a tool that is itself an agent ends after its calls
    request = chat_messages(at(root, "inputs", "messages"))
    returned = chat_messages(at(root, "outputs", "messages"))
    has_begun = bool(request) and root.get("run_type") != "llm"
    reply = chat.add_request(request, returned) if has_begun else []
    if not any(step["run_type"] == "llm" for step in steps) and any(map(_is_a_result, reply)):
        steps = []  # the root's own messages already hold its tool calls

    tools: list[Run] = []
    for step in steps:
        if step["run_type"] == "tool":
            tools.append(step)
            continue
        given = _prompt_of(step)
        # Where the next model call is shown the tools' results, they come in with its prompt.
        if not (given and _is_a_result(given[-1])):
            _add_tools(chat, tools)
        tools = []
        if has_begun:
            chat.add_step(given, _reply_of(step))
        else:
            chat.add_turn(given, _reply_of(step))
        has_begun = True
    _add_tools(chat, tools)

    if not any(step["run_type"] == "llm" for step in steps):
        chat.messages += reply
    elif reply and reply[-1]["content"] != at(chat.messages, -1, "content"):
        chat.messages.append(reply[-1])


def _is_a_result(message: Json) -> bool:
    return bool(message["role"] == "tool")


def _prompt_of(model_call: Run) -> list[Json]:
    inputs = model_call["inputs"]
    messages = chat_messages(inputs.get("messages") or inputs)
    if not messages and (prompt := text_of(first(inputs, "prompt", "prompts", "input"))):
        messages = [{"role": "user", "content": prompt}]
    if system := text_of(first(inputs, "system", "instructions")):
        messages.insert(0, {"role": "system", "content": system})
    return messages


def _reply_of(model_call: Run) -> list[Json]:
    outputs = model_call["outputs"]
    if messages := chat_messages(outputs):
        return messages
    text = text_of(first(outputs, "generations", "output") or outputs)
    return [{"role": "assistant", "content": text}] if text else []


def _add_tools(chat: Chat, tool_runs: list[Run]) -> None:
    """Each answers the model's call of that name, or else the application called it by itself."""
    waiting = list(at(chat.messages, -1, "tool_calls") or ())
    for run in tool_runs:
        made = call_of_tool_run(run)
        asked = next((call for call in waiting if call["function"]["name"] == made["name"]), None)
        if asked:
            waiting.remove(asked)
        else:
            chat.messages.append(call_message(run["id"], made["name"], made["args"]))
        chat.messages.append(result_message(asked["id"] if asked else run["id"], made["result"]))
