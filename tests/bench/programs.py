"""What the parts share: the commands to time, and the inputs to time them on."""

import os
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from support import PROGRAM, ScriptedModel

from .generated import write_runs
from .timing import compare, process

PEERS = Path(__file__).with_name("peers.py")
ANSWERED = """def perform_eval(run, example=None):
    messages = (run.get("outputs") or {}).get("messages") or [{}]
    return {"key": "answered", "score": bool(messages[-1].get("content")), "comment": "read the last message"}
"""


def ours(*arguments, exits=0):
    return partial(process, [*PROGRAM, *arguments], exits=exits)


def peer(*arguments):
    return partial(process, [sys.executable, PEERS, *arguments])


def beside_import(name, timed, most=None, repeats=3):
    bare = partial(process, [sys.executable, "-c", "import langgraph, langchain_openai, langsmith"])
    compare(name, timed, "import", bare, most, repeats=repeats)


def generated(count):
    if not (path := Path(f"{count}.jsonl")).exists():
        write_runs(path, count)
    return path


@contextmanager
def a_model(delay=0):
    with ScriptedModel(delay) as model:
        os.environ.update(OPENAI_BASE_URL=model.url, OPENAI_API_KEY=model.api_key)
        try:
            yield model
        finally:
            del os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
