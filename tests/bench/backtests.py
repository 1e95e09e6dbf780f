"""Backtests of few runs, many runs and a million, and an audit of many rules."""

import json
import random
import uuid
from pathlib import Path

from bench.generated import write_runs
from bench.programs import ANSWERED, beside_import, ours, peer
from bench.timing import compare, row
from support import NOT_EMPTY, multiply, write

MOST_MEGABYTES = 400
CONDITIONS = (
    "len(answer) > {number} % 20",
    'answer.count("{number}") < 1',
    'bool(re.search(r"Parcel \\d*{number}", answer))',
    "len(answer.split()) / ({number} + 1)",
    'any(word.endswith("{number}") for word in answer.split())',
)


def _beside_evaluate(name, path, most, repeats=3):
    file = write("answered.py", ANSWERED)
    timed, theirs = ours("backtest", file, "--traces", path, "--json"), peer("evaluate_runs", path, file)
    compare(f"`backtest`, {name}", timed, "`evaluate`", theirs, most, repeats=repeats, megabytes=MOST_MEGABYTES)
    Path(path).unlink()


def write_replies(path, count, reply):
    """Root runs with nothing but a question and `reply(chance)`, a message. One in 20 has an empty one."""
    chance = random.Random(0)
    with Path(path).open("w", encoding="utf-8") as file:
        for number in range(count):
            message = reply(chance) if number % 20 else {"content": ""}
            run = {
                "id": str(uuid.UUID(int=chance.getrandbits(128), version=4)),
                "name": "agent",
                "run_type": "chain",
                "inputs": {"messages": [{"role": "user", "content": f"Where is parcel {number}?"}]},
                "outputs": {"messages": [{"role": "assistant", **message}]},
            }
            file.write(json.dumps(run, ensure_ascii=False) + "\n")
    return path


def short(chance):
    return {"content": f"It arrives in {chance.randint(2, 9)} days."}


def japanese(chance):
    return {"content": "".join(chance.choices(["ご注文の", "荷物は", "金曜日に", "届きます。", "📦"], k=400))}


def long(chance):
    return {"content": f"{chance.random()} " + 'Your parcel, "fragile", arrives on Friday at noon.\n' * 1000}


def nested(chance):
    detail = short(chance)
    for level in range(60):
        detail = {"level": level, "below": [detail]}
    return short(chance) | {"detail": detail}


def backtest(_):
    for count, most, repeats in ((200, 0.5, 7), (20_000, 0.25, 3)):
        write_runs("runs.jsonl", count)
        _beside_evaluate(f"{count:,} runs", "runs.jsonl", most, repeats)
    for name, reply in (("tiny", short), ("Japanese", japanese), ("deeply nested", nested), ("50 KB", long)):
        _beside_evaluate(f"20,000 {name} runs", write_replies("runs.jsonl", 20_000, reply), 0.33, repeats=1)


def million(_):
    path = write_replies("million.jsonl", 1_000_000, short)
    with Path(path).open(encoding="utf-8") as file:
        first = [json.loads(next(file))["id"] for _ in range(100)]
    labels = "".join(f"{run_id},{'pass' if number % 20 else 'fail'}\n" for number, run_id in enumerate(first))
    options = "--labels", write("labels.csv", f"run_id,label\n{labels}"), "--html", "page.html", "--json"
    took = ours("backtest", write("answered.py", ANSWERED), "--traces", path, *options)()
    cells = f"{took.seconds:.3g} s", f"{took.megabytes:.0f} MB", "", "", f"{MOST_MEGABYTES} MB"
    row("`backtest`, a million runs, with labels, `--html` and `--json`", *cells, met=took.megabytes <= MOST_MEGABYTES)
    Path(path).unlink()


def make_each_differ(store):
    """Gives every evaluator in the workspace code of its own."""
    for number, hosted in enumerate(store.evaluators.values()):
        condition = CONDITIONS[number % len(CONDITIONS)].format(number=number)
        code = "import re\n\n" + NOT_EMPTY.replace("bool(answer.strip())", condition)
        hosted["code_evaluator"] = hosted["code_evaluator"] | {"code": code.replace("not-empty", hosted["name"])}


def audit(server):
    ours("upload", write("mine.py", NOT_EMPTY), "--project", "shop", "--sample-rate", 1, "--replace", "-y")()
    beside_import("`audit`, 1 rule", ours("audit"))
    multiply(server.store, 499)
    make_each_differ(server.store)
    beside_import("`audit`, 500 rules that differ", ours("audit", exits=1), 10, repeats=1)
