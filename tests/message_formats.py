"""Renders the catalogue's examples as the runs that several frameworks would write."""

import json

from evalsmith.traces.run import normalise


class LangChain:
    def user(self, text):
        return [{"type": "human", "content": text}]

    def call(self, tool, call_id):
        return [{"type": "ai", "content": "", "tool_calls": [{"name": tool.name, "args": tool.args, "id": call_id}]}]

    def result(self, tool, call_id):
        return [{"type": "tool", "content": tool.result, "tool_call_id": call_id}]

    def reply(self, text, is_cut_off):
        return [{"type": "ai", "content": text, "response_metadata": {"finish_reason": "length"} if is_cut_off else {}}]


class LangChainBlocks(LangChain):
    def reply(self, text, is_cut_off):
        blocks = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": text[:3]}, text[3:]]
        return super().reply(blocks, is_cut_off)


def serialised(message):
    return {"lc": 1, "type": "constructor", "id": ["schema", f"{message['type']}Message"], "kwargs": message}


class ChatCompletions:
    def user(self, text):
        return [{"role": "user", "content": text}]

    def call(self, tool, call_id):
        call = {"id": call_id, "type": "function", "function": {"name": tool.name, "arguments": json.dumps(tool.args)}}
        return [{"role": "assistant", "content": None, "tool_calls": [call]}]

    def result(self, tool, call_id):
        return [{"role": "tool", "content": tool.result, "tool_call_id": call_id}]

    def reply(self, text, is_cut_off):
        return [{"role": "assistant", "content": text, "finish_reason": "length" if is_cut_off else "stop"}]


class Responses(ChatCompletions):
    def call(self, tool, call_id):
        return [{"type": "function_call", "call_id": call_id, "name": tool.name, "arguments": json.dumps(tool.args)}]

    def result(self, tool, call_id):
        return [{"type": "function_call_output", "call_id": call_id, "output": tool.result}]

    def reply(self, text, is_cut_off):
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        return [message | {"incomplete_details": {"reason": "max_output_tokens"} if is_cut_off else None}]


class Anthropic(ChatCompletions):
    def call(self, tool, call_id):
        block = {"type": "tool_use", "id": call_id, "name": tool.name, "input": tool.args}
        return [{"role": "assistant", "content": [block]}]

    def result(self, tool, call_id):
        return [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": tool.result}]}]

    def reply(self, text, is_cut_off):
        reason = "max_tokens" if is_cut_off else "end_turn"
        return [{"role": "assistant", "content": [{"type": "text", "text": text}], "stop_reason": reason}]


FORMATS = {
    "langchain": LangChain(),
    "langchain blocks": LangChainBlocks(),
    "serialised langchain": LangChain(),  # no direct code is written for it
    "chat completions": ChatCompletions(),
    "responses": Responses(),
    "anthropic": Anthropic(),
}


def messages_of(turn, number, form):
    messages = form.user(turn.request)
    for index, tool in enumerate(turn.tools):
        messages += form.call(tool, f"call_{number}_{index}")
        if tool.result is not None:
            messages += form.result(tool, f"call_{number}_{index}")
    return messages if turn.answer is None else messages + form.reply(turn.answer, turn.is_cut_off)


def rendered(example, format_name="langchain"):
    """As a graph with a checkpointer would: the request goes in, and the whole thread comes out."""
    form = FORMATS[format_name]
    turns = enumerate([*example.earlier, example])
    thread = [message for number, turn in turns for message in messages_of(turn, number, form)]
    if format_name == "serialised langchain":
        thread = [serialised(message) for message in thread]
    outputs = {"messages": thread, "context": example.context}
    reference = {"answer": example.reference}
    if example.expected_tools is not None:
        outputs["trajectory"] = [tool.name for tool in example.tools]
        reference["trajectory"] = list(example.expected_tools)
    return normalise(
        {
            "id": example.why,
            "inputs": {"messages": form.user(example.request), "system_prompt": example.instructions},
            "outputs": None if example.error and example.answer is None else outputs,
            "error": example.error,
            "reference_outputs": reference if example.reference or example.expected_tools else None,
        }
    )
