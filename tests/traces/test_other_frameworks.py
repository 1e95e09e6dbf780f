"""Made-up runs in the shapes that further frameworks return, each with what should be read and found."""

import pytest

from evalsmith.evaluators.catalogue.scanning import inspect_runs
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise

ASK, DONE, ERROR = "Book me a table for two.", "Your table has been booked.", "the booking line is closed"
FALSE_CLAIM = {"failed_tool", "false_success"}
ARGS = {"seats": 2}


def run_of(inputs, outputs, *children, **fields):
    run = normalise({"id": "r", "name": "app", "inputs": inputs, "outputs": outputs} | fields)
    return run | {"children": list(children)}


def crewai(text):
    task = {"description": "Find a table.", "expected_output": "A booking.", "summary": "Find a...", "raw": text}
    outputs = {"raw": text, "pydantic": None, "json_dict": None, "tasks_output": [task], "token_usage": {"total": 9}}
    return run_of({"inputs": {"topic": ASK}}, outputs)


def pydantic_ai(result, *, reason="stop"):
    opening = [{"part_kind": "system-prompt", "content": "Be brief."}, {"part_kind": "user-prompt", "content": ASK}]
    call = {"tool_name": "book", "tool_call_id": "1"}
    messages = [
        {"kind": "request", "parts": opening},
        {"kind": "response", "parts": [call | {"part_kind": "tool-call", "args": '{"seats": 2}'}]},
        {"kind": "request", "parts": [call | result]},
        {"kind": "response", "parts": [{"part_kind": "text", "content": DONE}], "finish_reason": reason},
    ]
    return run_of({"user_prompt": ASK}, {"output": DONE, "_state": {"message_history": messages}})


def open_telemetry(result):
    call = {"type": "tool_call", "id": "1", "name": "book", "arguments": ARGS}
    messages = [
        {"role": "user", "parts": [{"type": "text", "content": ASK}]},
        {"role": "assistant", "parts": [call]},
        {"role": "user", "parts": [{"type": "tool_call_response", "id": "1", "name": "book", "result": result}]},
    ]
    reply = {"role": "assistant", "parts": [{"type": "text", "content": DONE}], "finish_reason": "stop"}
    return run_of({"messages": messages}, {"messages": [reply]}, run_type="llm")


def llamaindex_agent(*, is_error):
    result = {"content": ERROR if is_error else "ok", "tool_name": "book", "raw_input": ARGS, "is_error": is_error}
    call = {"tool_name": "book", "tool_kwargs": ARGS, "tool_id": "1", "tool_output": result, "return_direct": False}
    response = {"role": "assistant", "additional_kwargs": {}, "blocks": [{"block_type": "text", "text": DONE}]}
    outputs = {"response": response, "structured_response": None, "current_agent_name": "Agent", "tool_calls": [call]}
    return run_of({"user_msg": ASK}, outputs)


def autogen(*, is_error):
    result = {"call_id": "1", "name": "book", "content": ERROR if is_error else "ok", "is_error": is_error}
    messages = [
        {"type": "TextMessage", "source": "user", "content": ASK},
        {"type": "ToolCallRequestEvent", "source": "host", "content": [{"id": "1", "name": "book", "arguments": "{}"}]},
        {"type": "ToolCallExecutionEvent", "source": "host", "content": [result]},
        {"type": "TextMessage", "source": "host", "content": DONE},
    ]
    return run_of({"task": ASK}, {"messages": messages, "stop_reason": "Maximum number of messages 4 reached"})


def claude_agent(*, error=None, reason="end_turn"):
    reply = {"role": "assistant", "content": [{"type": "text", "text": DONE}]}
    tool = run_of({"input": ARGS}, {"output": "ok"}, name="book", run_type="tool", error=error)
    turn = run_of({"messages": [{"role": "user", "content": ASK}]}, reply | {"stop_reason": reason}, run_type="llm")
    return run_of({"prompt": ASK, "system": "Be brief."}, reply, tool, turn)


def mastra(result, *, text=DONE, reason="stop"):
    call = {"toolCallId": "1", "toolName": "book", "args": ARGS}
    calls = [{"type": "tool-call", "from": "AGENT", "payload": call}]
    results = [{"type": "tool-result", "from": "AGENT", "payload": call | result}] if result else []
    outputs = {"text": text, "finishReason": reason, "toolCalls": calls, "toolResults": results}
    return run_of({"messages": [{"role": "user", "content": ASK}]}, outputs)


NODES = [{"node": {"id_": "n", "text": "We seat guests until ten."}, "score": 0.8}]
QUERY = run_of({"str_or_query_bundle": ASK}, {"response": DONE, "source_nodes": NODES})
CASES = {
    "crewai": (crewai(DONE), DONE, [], set()),
    "crewai, blank": (crewai(""), None, [], {"empty_answer"}),
    "pydantic ai": (pydantic_ai({"part_kind": "tool-return", "content": "ok"}), DONE, ["book"], set()),
    "pydantic ai, retry": (pydantic_ai({"part_kind": "retry-prompt", "content": ERROR}), DONE, ["book"], FALSE_CLAIM),
    "pydantic ai, cut": (
        pydantic_ai({"part_kind": "tool-return", "content": "ok"}, reason="length"),
        DONE,
        ["book"],
        {"cut_off"},
    ),
    "opentelemetry": (open_telemetry("ok"), DONE, ["book"], set()),
    "opentelemetry, failed": (open_telemetry({"error": ERROR}), DONE, ["book"], FALSE_CLAIM),
    "llamaindex query": (QUERY, DONE, [], set()),
    "llamaindex agent": (llamaindex_agent(is_error=False), DONE, ["book"], set()),
    "llamaindex agent, failed": (llamaindex_agent(is_error=True), DONE, ["book"], FALSE_CLAIM),
    "autogen": (autogen(is_error=False), DONE, ["book"], set()),
    "autogen, failed": (autogen(is_error=True), DONE, ["book"], FALSE_CLAIM),
    "claude agent": (claude_agent(), DONE, ["book"], set()),
    "claude agent, failed": (claude_agent(error=ERROR), DONE, ["book"], FALSE_CLAIM),
    "claude agent, cut": (claude_agent(reason="max_tokens"), DONE, ["book"], {"cut_off"}),
    "mastra": (mastra({"result": "ok"}), DONE, ["book"], set()),
    "mastra, failed": (mastra({"result": ERROR, "isError": True}), DONE, ["book"], FALSE_CLAIM),
    "mastra, suspended": (mastra(None, text="", reason="suspended"), None, ["book"], set()),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_read_and_scanned(case):
    run, answer, tools, kinds = CASES[case]
    [reading] = Reader([run]).readings
    assert (reading.request, reading.answer, reading.tools) == (ASK, answer, tools)
    assert {finding.kind for finding in inspect_runs([run])[0].findings} == kinds
