"""Times every feature beside its peer, on loopback servers: python tests/bench [PART]... [--readings FOLDER]"""

import argparse
import asyncio
import contextlib
import os
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import fmean

sys.path[0] = str(Path(__file__).resolve().parents[1])

from bench.generated import write_runs
from bench.intervals import simulate
from bench.readings import report
from bench.timing import Took, call, compare, missed, process, row
from mcp import Client, StdioServerParameters
from support import (
    NOT_EMPTY,
    ON_TOPIC,
    OWN_SETTINGS,
    PROGRAM,
    ScriptedModel,
    export,
    multiply,
    script,
    shop_runs,
    write,
)

from evalsmith import api
from evalsmith.backtest.judge.runner import CONCURRENCY
from evalsmith.practice.server import PracticeServer

PEERS = Path(sys.path[0], "bench", "peers.py")
ANSWERED = """def perform_eval(run, example=None):
    messages = (run.get("outputs") or {}).get("messages") or [{}]
    return {"key": "answered", "score": bool(messages[-1].get("content")), "comment": "read the last message"}
"""
SAME = (
    'def same(run, example):\n    return {"key": "same", "score": run.outputs["answer"] == example.outputs["answer"]}\n'
)
MODEL_DELAY = 0.2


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


def start(_):
    beside_import("`--help`", ours("--help"), 0.2, 7)
    beside_import("`inspect`, 50 runs", ours("inspect", "--traces", generated(50)), 0.5, 7)
    # With no input, the chat prints its first question and stops.
    beside_import("`chat`, first question", ours("chat", exits=2), 1.0, 7)
    beside_import("`demo --auto`", ours("demo", "--auto"), 4, 5)
    beside_import("`chat --script`, dry run", ours("chat", "--script", script()))


def inspect(_):
    small, large = (ours("inspect", "--traces", generated(count)) for count in (10_000, 100_000))
    compare("`inspect`, 100,000 runs", large, "`json.loads`", peer("loads", generated(100_000)), 3, megabytes=300)
    compare("`inspect`, 100,000 runs", large, "10,000 runs", small, 10)


def backtest(_):
    for count, most in ((200, None), (20_000, 0.5)):
        path, file = generated(count), write("answered.py", ANSWERED)
        timed = ours("backtest", file, "--traces", path, "--json")
        compare(
            f"`backtest`, {count:,} runs", timed, "`evaluate`", peer("evaluate_runs", path, file), most, megabytes=500
        )


def judges(_):
    judge = ours("backtest", write("judge.yaml", ON_TOPIC), "--traces", export(shop_runs(400)), "--limit", 400, "--yes")
    with ScriptedModel(MODEL_DELAY) as model:
        os.environ.update(OPENAI_BASE_URL=model.url, OPENAI_API_KEY=model.api_key)

        def calling():
            shutil.rmtree(".evalsmith/cache", ignore_errors=True)
            model.times.clear()
            judge()
            return Took(model.times[-1] - model.times[0] + MODEL_DELAY)

        def ideal():
            return Took(len(model.times) / CONCURRENCY * MODEL_DELAY)

        compare("judge calls, 400 runs", calling, "full concurrency", ideal, 1.11, repeats=1)
        model.times.clear()
        beside_import("the same backtest again", judge)
        assert not model.times
        del os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]


def manage(server):
    upload = ours(
        "upload", write("checks/mine.py", NOT_EMPTY), "--project", "shop", "--sample-rate", 1, "--replace", "-y"
    )
    write("checks/rules.yaml", "- {file: mine.py, project: shop, sampling_rate: 0.5}")
    delete = ours("delete", "not-empty", "--yes")
    beside_import("`upload`, then `delete`", lambda: Took(upload().seconds + delete().seconds))
    upload()
    beside_import("`apply --dry-run`", ours("apply", "checks", "--dry-run"))
    beside_import("`audit`, 1 rule", ours("audit"))
    multiply(server.store, 499)
    compare("`list`, 500 evaluators", ours("list"), "the SDK's two lists", peer("list_with_sdk"))
    server.requests.clear()
    ours("list")()
    assert len(server.requests) == 10
    beside_import("`audit`, 500 rules", ours("audit", exits=1), repeats=1)
    server.store.rules.clear()


def experiment(server):
    write("agent.py", 'def run(inputs):\n    return {"answer": str(inputs["n"] + 1)}\n')
    for count, most in ((20, None), (1000, 1.1)):
        name = f"sums-{count}"
        server.store.add_dataset(name, [{"inputs": {"n": n}, "outputs": {"answer": str(n + 1)}} for n in range(count)])
        timed = ours("experiment", "agent:run", "--dataset", name, "--evaluator", write("same.py", SAME))
        compare(
            f"`experiment`, {count:,} examples", timed, "`evaluate`", peer("evaluate_dataset", name), most, repeats=5
        )


def embedded(_):
    file = write("answered.py", ANSWERED)
    for count in (200, 2000):
        path = generated(count)
        beside_import(f"Python `inspect`, {count:,} runs", partial(call, partial(api.inspect, traces=path)))
        beside_import(f"Python `backtest`, {count:,} runs", partial(call, partial(api.backtest, file, traces=path)))
    asyncio.run(_over_mcp(file))


async def _over_mcp(file):
    server = StdioServerParameters(command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env=dict(os.environ))
    async with Client(server) as client:

        async def timed(name, tool, arguments, most=None):
            began = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            took = Took(time.perf_counter() - began)
            assert not result.is_error, result.content
            beside_import(f"MCP {name}", lambda: took, most, 1)
            return result.structured_content

        turn = await timed("`start` on a project", "start", {"project": "shop"})
        await timed("`status`", "status", {"conversation": turn["conversation"]}, 0.1)
        await timed(
            "`answer`", "answer", {"conversation": turn["conversation"], "question": turn["question"]["id"]}, 0.1
        )
        await timed("`inspect`, 50 runs", "inspect", {"traces": str(generated(50))}, 0.1)
        await timed("`backtest`, 2,000 runs", "backtest", {"file": file, "traces": str(generated(2000))})


def intervals(_):
    coverage, width = simulate(trials=200)
    met = fmean(coverage) >= 0.93 and min(coverage) >= 0.9 and width <= 0.8
    row(
        "intervals",
        f"cover {fmean(coverage):.1%}, at worst {min(coverage):.1%}",
        f"{width:.2f} of Wilson's width",
        met=met,
    )


def main():
    parts = {
        part.__name__: part for part in (start, inspect, backtest, judges, manage, experiment, embedded, intervals)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--readings", type=Path, help="a folder of exports with an index.json of expected readings")
    options = parser.parse_args()
    if options.readings:
        print(*report(options.readings), sep="\n")
        return
    for name in [name for name in os.environ if name.startswith((*OWN_SETTINGS, "PYTHONDONTWRITEBYTECODE"))]:
        del os.environ[name]
    row("What", "Time", "Memory", "Beside", "Ratio", "At most")
    row(*["---"] * 6)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in options.parts or parts:
            with PracticeServer() as server:
                server.store.add_runs(server.store.add_project("shop"), shop_runs(200))
                os.environ.update(LANGSMITH_ENDPOINT=server.url, LANGSMITH_API_KEY=server.api_key)
                parts[name](server)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


main()
