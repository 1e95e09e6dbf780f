"""Work that waits for a model: judges, on runs and on threads, and `discover`."""

import re
import shutil
from functools import partial

from support import ON_TOPIC, export, shop_runs, write

from evalsmith.backtest.judge.runner import CONCURRENCY

from . import helpdesk
from .programs import a_model, beside_import, ours
from .timing import Took, compare

MODEL_DELAY = 0.2
RESOLVED = """name: resolved
unit: thread
rubric: By the end of the conversation, the fault is mended.
variables:
  conversation: all_messages
"""


def judges(_):
    judge = ours("backtest", write("judge.yaml", ON_TOPIC), "--traces", export(shop_runs(400)), "--limit", 400, "--yes")
    with a_model(MODEL_DELAY) as model:

        def calling():
            shutil.rmtree(".evalsmith/cache", ignore_errors=True)
            model.times.clear()
            judge()
            return Took(model.times[-1] - model.times[0] + MODEL_DELAY)

        ideal = partial(_at_full_concurrency, model)
        compare("judge calls, 400 runs", calling, "full concurrency", ideal, 1.11, repeats=1)
        model.times.clear()
        beside_import("the same backtest again", judge)
        assert not model.times


def threads(server):
    judge = write("resolved.yaml", RESOLVED)
    server.store.add_runs(server.store.add_project("helpdesk"), _as_turns(1000))
    sources = {
        "20 threads among 200 runs": ("--traces", export(_as_turns(200), "few.jsonl"), "--limit", 20),
        "200 threads among 10,000 runs": ("--traces", export(_as_turns(10_000), "many.jsonl"), "--limit", 200),
        "100 threads of a project": ("--project", "helpdesk", "--limit", 100),
    }
    with a_model(MODEL_DELAY) as model:
        model.otherwise = lambda body: {"comment": "read it", "resolved": len(str(body)) % 4 > 0}
        for name, source in sources.items():
            _beside_its_calls(f"`backtest`, {name}", ours("backtest", judge, *source, "--yes"), model)


def _as_turns(count):
    """LangSmith makes a thread only of runs that return `messages`."""
    return [
        run | {"outputs": {"messages": [run["outputs"]["choices"][0]["message"]]}} for run in helpdesk.traces(count)
    ]


def discover(_):
    with a_model(MODEL_DELAY) as model:
        model.otherwise = _as_a_reader
        for limit, count in ((50, 200), (200, 10_000)):
            command = ours("discover", "--traces", helpdesk.export_of(count), "--limit", limit, "--yes")
            _beside_its_calls(f"`discover`, {limit} of {count:,} runs", command, model)


def _as_a_reader(body):
    """It takes every mention of a locked laptop for a failure."""
    asked = body["messages"][-1]["content"]
    if "Group them" in asked:
        claims = [int(number) for number in re.findall(r"^(\d+)\. ", asked, re.MULTILINE)]
        return {"modes": [{"name": "Lock-outs", "description": "It leaves them locked out.", "claims": claims}]}
    quotes = re.findall(r"locked laptop \w+ \w+", asked)[:1]
    return {"failures": [{"problem": "They are locked out.", "quote": quote, "is_doubtful": False} for quote in quotes]}


def _beside_its_calls(name, command, model):
    """The whole command, with nothing remembered from before."""
    shutil.rmtree(".evalsmith", ignore_errors=True)
    model.times.clear()
    compare(name, command, "full concurrency", partial(_at_full_concurrency, model), repeats=1)


def _at_full_concurrency(model):
    return Took(len(model.times) / CONCURRENCY * MODEL_DELAY)
