"""What several test files share: sample runs, a scripted model and ways to drive the program."""

import json
import re
import subprocess
import sys
import threading
import time
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import yaml

PROGRAM = [sys.executable, "-P", "-m", "evalsmith"]
OWN_SETTINGS = ("LANGSMITH_", "LANGCHAIN_", "OPENAI_", "EVALSMITH_")
CARD = "4242 4242 4242 4242"
NOT_EMPTY = """def perform_eval(run, example=None):
    answer = (run.get("outputs") or {}).get("answer") or ""
    return {"key": "not-empty", "score": bool(answer.strip()), "comment": "checked"}
"""
ON_TOPIC = """name: on-topic
rubric: The reply addresses the question.
score: bool
variables:
  question: input.question
  reply: output.answer
"""
ANSWERS = {
    "project": "shop",
    "concern": "Empty replies",
    "choice": "recommended",
    "approve_config": "yes",
    "sampling_rate": "0.25",
    "approve_attach": "yes",
}


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return " ".join((self.out + self.err).split())


def spawn(*arguments, **options):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)], capture_output=True, text=True, stdin=subprocess.DEVNULL, **options
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def shop_runs(count=30, *, age=timedelta(hours=1)):
    """Every fifth answer is empty, and the second one repeats a card number."""
    answers = [
        "" if n % 5 == 0 else f"Parcel {n} arrives on Friday." + f" Card {CARD}." * (n == 1) for n in range(count)
    ]
    return [
        {
            "id": str(uuid.uuid4()),
            "name": "shop_agent",
            "run_type": "chain",
            "start_time": (datetime.now(UTC) - age - timedelta(milliseconds=n)).isoformat(),
            "inputs": {"question": f"Where is parcel {n}?"},
            "outputs": {"answer": answer},
        }
        for n, answer in enumerate(answers)
    ]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def export(runs, name="runs.jsonl"):
    return write(name, "".join(json.dumps(run) + "\n" for run in runs))


def script(**changes):
    answers = {key: value for key, value in (ANSWERS | changes).items() if value is not None}
    return write("script.yaml", yaml.safe_dump(answers))


def writes(server):
    return [request for request in server.requests if request.is_write]


def only(rows):
    [row] = rows.values() if isinstance(rows, dict) else rows
    return row


def keep_traffic_coming(server):
    """New runs arrive whenever someone looks for scores."""

    def intercept(request, serve):
        if request.path.endswith("/logs/v2"):
            server.store.add_runs(server.project, shop_runs(40, age=timedelta(0)))
        return serve()

    server.intercept = intercept


def advance(conversation, until=None, **changes):
    """Answers as a person until that question, or the end."""
    answers = ANSWERS | {"wait": "no"} | changes
    while conversation.question and conversation.question.key != until:
        turn = conversation.answer(answers.get(conversation.question.key, ""))
        assert not turn.rejected, turn.rejected
    return conversation.turn


def said(turn):
    return json.dumps([block.model_dump() for block in turn.shown])


def verdict_on(body):
    """Passes any reply that mentions Friday."""
    key = next(name for name in body["response_format"]["json_schema"]["schema"]["properties"] if name != "comment")
    return {"comment": "read it", key: "Friday" in body["messages"][-1]["content"]}


class ToolCalls(list):
    """A reply that calls tools: pairs of a name and its arguments."""

    def as_message(self):
        functions = [
            {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)} for name, given in self
        ]
        calls = [
            {"index": index, "id": f"call-{uuid.uuid4().hex[:8]}", "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}


def as_events(answer):
    """A completion as a stream, a word at a time."""
    message = answer["choices"][0]["message"]
    deltas = [{"content": word} for word in re.findall(r"\s*\S+", message["content"] or "")]
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in [message | {"content": ""}, *deltas]]
    chunks.append({"choices": [], "usage": answer["usage"]})
    common = {"id": "reply", "object": "chat.completion.chunk", "model": answer["model"]}
    return "".join(f"data: {json.dumps(common | chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


class ScriptedModel(ThreadingHTTPServer):
    """Speaks OpenAI's protocol. A reply is a JSON object, text, ToolCalls or an HTTP status; `replies` go first."""

    api_key = "sk-scripted-0123456789abcdefABCDEF"
    request_queue_size = 64

    def __init__(self, delay=0):
        super().__init__(("127.0.0.1", 0), _ModelHandler)
        self.url, self.delay = f"http://127.0.0.1:{self.server_port}/v1", delay
        self.replies, self.requests, self.times, self.otherwise = [], [], [], verdict_on

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _ModelHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        body, model = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        model.requests.append(body)
        model.times.append(time.perf_counter())
        reply = model.replies.pop(0) if model.replies else model.otherwise(body)
        time.sleep(model.delay)
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else json.dumps(reply)}
        if isinstance(reply, ToolCalls):
            message = reply.as_message()
        answer = {
            "id": "reply",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 400, "completion_tokens": 50, "total_tokens": 450},
        }
        failed = isinstance(reply, int)
        payload = json.dumps({"error": {"message": f"Failed for {model.api_key}"}} if failed else answer).encode()
        streams = body.get("stream") and not failed
        if streams:
            payload = as_events(answer).encode()
        self.send_response(reply if failed else 200)
        for name, value in {
            "Content-Type": "text/event-stream" if streams else "application/json",
            "Content-Length": len(payload),
            "retry-after-ms": 1,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)


def multiply(store, count):
    """Copies the workspace's one evaluator, with its rule."""
    hosted, rule = only(store.evaluators), only(store.rules)
    for number in range(count):
        evaluator_id, rule_id, name = str(uuid.uuid4()), str(uuid.uuid4()), f"copy-{number}"
        store.evaluators[evaluator_id] = hosted | {"id": evaluator_id, "name": name}
        store.rules[rule_id] = rule | {"id": rule_id, "evaluator_id": evaluator_id, "display_name": name}


def configuration(question):
    """The source or prompt that an approval shows."""
    return next(block.text for block in question.details if block.type == "code")
