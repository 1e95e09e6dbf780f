"""`inspect` and `chat` on exports whose runs are as large as real agents' are."""

import json
import random
import sys
import uuid
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from support import PROGRAM, script

from .generated import WORDS
from .timing import compare, process

ROOTS = 1000
MOST_MEGABYTES = 400


class Writer:
    """Makes up the parts of runs, the same each time."""

    def __init__(self):
        self.chance = random.Random(0)
        words = WORDS.split()
        self._sentences = [" ".join(self.chance.choices(words, k=self.chance.randint(6, 16))) for _ in range(2000)]

    def prose(self, sentences):
        return ". ".join(self.chance.choices(self._sentences, k=sentences)) + "."

    def reply(self):
        return self.chance.choices([self.prose(2), "", "I can't help with that."], [95, 3, 2])[0]

    def run(self, second, inputs, outputs, name="support_agent", run_type="chain", root=None):
        run_id = str(uuid.UUID(int=self.chance.getrandbits(128), version=4))
        start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=second)
        return {
            "id": run_id,
            "trace_id": root["id"] if root else run_id,
            "parent_run_id": root and root["id"],
            "name": name,
            "run_type": run_type,
            "start_time": start.isoformat(),
            "end_time": (start + timedelta(seconds=self.chance.lognormvariate(1, 0.5))).isoformat(),
            "inputs": inputs,
            "outputs": outputs,
        }


def many_turns(writer, number):
    """A graph that is sent the whole conversation, and returns it with one more reply."""
    messages = []
    for turn in range(200):
        messages.append({"type": "human", "content": writer.prose(1)})
        if turn % 4 == 3:
            call = {"id": f"call_{turn}", "name": "get_order", "args": {"order": turn}}
            messages.append({"type": "ai", "content": "", "tool_calls": [call]})
            messages.append({"type": "tool", "tool_call_id": call["id"], "content": writer.prose(2)})
        messages.append({"type": "ai", "content": writer.reply()})
    yield writer.run(number, {"messages": messages[:-3]}, {"messages": messages})


def many_children(writer, number):
    root = writer.run(number * 600, {"question": writer.prose(2)}, {"answer": writer.reply()})
    yield root
    for step in range(250):
        second = number * 600 + step * 2
        sent = {"messages": [{"role": "user", "content": writer.prose(1)}]}
        said = {"choices": [{"message": {"role": "assistant", "content": writer.prose(1)}, "finish_reason": "stop"}]}
        yield writer.run(second, sent, said, "ChatOpenAI", "llm", root)
        result = "Error: timed out" if writer.chance.random() < 0.0002 else writer.prose(1)
        yield writer.run(second + 1, {"query": writer.prose(1)}, {"output": result}, "search", "tool", root)


def nested_children(writer, number):
    root, *children = many_children(writer, number)
    yield root | {"child_runs": children}


def a_megabyte(writer, number):
    documents = [{"page_content": writer.prose(160), "metadata": {"page": page}} for page in range(100)]
    yield writer.run(number, {"question": writer.prose(2)}, {"answer": writer.reply(), "documents": documents})


def a_long_answer(sentences, writer, number):
    answer = writer.reply()
    yield writer.run(
        number, {"question": writer.prose(2)}, {"answer": answer and f"{answer} {writer.prose(sentences)}"}
    )


def tool_results(writer, number):
    messages = [{"role": "user", "content": writer.prose(2)}]
    for step in range(12):
        function = {"name": "read_file", "arguments": json.dumps({"path": f"notes/{step}.txt"})}
        call = {"id": f"call_{step}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": writer.prose(170).replace(". ", "\n")})
    messages.append({"role": "assistant", "content": writer.reply()})
    yield writer.run(number, {"messages": messages[:1]}, {"messages": messages})


def many_keys(writer, number):
    state = {f"field_{key}": writer.chance.choice([key, "open", "paid in full", None]) for key in range(5000)}
    yield writer.run(number, {"question": writer.prose(2)}, {"answer": writer.reply(), **state})


SHAPES = {
    "200 turns a run": many_turns,
    "500 children a trace": many_children,
    "500 nested children a trace": nested_children,
    "runs of 1 MB": a_megabyte,
    "answers of 100 KB": partial(a_long_answer, 1_600),
    "answers of 1 MB": partial(a_long_answer, 16_000),
    "5,000 keys a run": many_keys,
}


def write_export(path, shape, roots=ROOTS):
    writer = Writer()
    with Path(path).open("w", encoding="utf-8") as file:
        for number in range(roots):
            file.writelines(json.dumps(run) + "\n" for run in shape(writer, number))


def write_array(path, shape):
    writer = Writer()
    runs = (run for number in range(ROOTS) for run in shape(writer, number))
    Path(path).write_text("[" + ",\n".join(map(json.dumps, runs)) + "]", encoding="utf-8")


def large(_):
    lines, array = Path("large.jsonl"), Path("large.json")
    for name, shape in SHAPES.items():
        write_export(lines, shape)
        compare_with_loads(name, lines)
    write_array(array, tool_results)
    compare_with_loads("one array, 130 KB of tool results a run", array)


def compare_with_loads(name, path):
    loads = partial(process, [sys.executable, Path(__file__).with_name("peers.py"), "loads", path])
    inspect = partial(process, [*PROGRAM, "inspect", "--traces", path])
    chat = partial(process, [*PROGRAM, "chat", "--traces", path, "--script", script(project=None)])
    compare(f"`inspect`, {name}", inspect, "`json.loads`", loads, 5, repeats=1, megabytes=MOST_MEGABYTES)
    compare(f"`chat`, {name}", chat, "`json.loads`", loads, 12, repeats=1, megabytes=MOST_MEGABYTES)
    path.unlink()
