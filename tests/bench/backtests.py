"""Backtests of few runs, many runs and a million, and an audit of many rules."""

import json
import random
import uuid
from pathlib import Path

from bench.generated import WORDS, write_runs
from bench.programs import ANSWERED, beside_import, ours, peer
from bench.timing import compare, row
from support import NOT_EMPTY, multiply, write

from evalsmith.backtest.choices import fitted
from evalsmith.sources.export import ExportSource

MOST_MEGABYTES = 400
CONDITIONS = (
    "len(answer) > {number} % 20",
    'answer.count("{number}") < 1',
    'bool(re.search(r"Parcel \\d*{number}", answer))',
    "len(answer.split()) / ({number} + 1)",
    'any(word.endswith("{number}") for word in answer.split())',
)
RUSSIAN = "заказ доставка возврат счёт пожалуйста завтра курьер адрес оплата карта спасибо когда будет ваш мой"
SEARCHING = r"""import re

PATTERNS = [
    r"\b[\w.+-]+@[\w-]+\.[\w.]+\b",
    r"\b\d{3}[- ]\d{3}[- ]\d{4}\b",
    r"(?i)\b(?:sorry|cannot|unable)\b",
    r"https?://\S+",
]


def perform_eval(run, example=None):
    messages = (run.get("outputs") or {}).get("messages") or [{}]
    text = messages[-1].get("content") or ""
    found = [pattern for pattern in PATTERNS if re.search(pattern, text)]
    return {"key": "searching", "score": bool(text) and not found, "comment": f"{len(found)} patterns match"}
"""
WORDY = ANSWERED.replace('"read the last message"', "f\"Read the last message of {run['id']}. \" * 16")


def _beside_evaluate(name, path, most, repeats=1, source=ANSWERED, ready_made=None):
    file = write("answered.py", source)
    timed, theirs = ours("backtest", ready_made or file, "--traces", path, "--json"), peer("evaluate_runs", path, file)
    compare(f"`backtest`, {name}", timed, "`evaluate`", theirs, most, repeats=repeats, megabytes=MOST_MEGABYTES)
    Path(path).unlink()


def write_replies(path, count, reply, *, turns=None, children=0, ensure_ascii=False):
    """Root runs with a question, any `turns(chance)` after it, and `reply(chance)`. One in 20 has an empty reply."""
    chance = random.Random(0)
    with Path(path).open("w", encoding="utf-8") as file:
        for number in range(count):
            message = reply(chance) if number % 20 else {"content": ""}
            between = turns(chance) if turns else []
            asked = [{"role": "user", "content": f"Where is parcel {number}?"}, *between]
            run = {
                "id": _an_id(chance),
                "name": "agent",
                "run_type": "chain",
                "inputs": {"messages": asked},
                "outputs": {"messages": [*between, {"role": "assistant", **message}]},
            }
            below = {"parent_run_id": run["id"], "name": "model", "run_type": "llm"}
            steps = [run | below | {"id": _an_id(chance)} for _ in range(children)]
            file.writelines(json.dumps(each, ensure_ascii=ensure_ascii) + "\n" for each in (run, *steps))
    return path


def _an_id(chance):
    return str(uuid.UUID(int=chance.getrandbits(128), version=4))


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


def russian(chance):
    return {"content": " ".join(chance.choices(RUSSIAN.split(), k=12))}


def russian_turns(chance):
    return [{"role": role} | russian(chance) for role in ("assistant", "user") * 14]


def emoji(chance):
    return {"content": " ".join(chance.choices(["📦", "😀", "👩‍💻", "très", "naïve", "thanks"], k=300))}


def numbers(chance):
    return short(chance) | {"embedding": [round(chance.random(), 6) for _ in range(768)]}


def tools(chance):
    parameters = {"type": "object", "properties": {name: {"type": "string"} for name in ("id", "query", "limit")}}
    offered = [{"name": name, "description": f"Finds {name}.", "parameters": parameters} for name in WORDS.split()[:30]]
    return short(chance) | {"tools": [{"type": "function", "function": tool} for tool in offered]}


def backtest(_):
    for count, most, repeats in ((200, 0.5, 7), (20_000, 0.25, 3)):
        write_runs("runs.jsonl", count)
        _beside_evaluate(f"{count:,} runs", "runs.jsonl", most, repeats)
    for name, reply in (("tiny", short), ("Japanese", japanese), ("deeply nested", nested), ("50 KB", long)):
        _beside_evaluate(f"20,000 {name} runs", write_replies("runs.jsonl", 20_000, reply), 0.33)


def evaluators(_):
    """The peer is given the code that a ready-made evaluator is written as for these runs."""
    for name in ("no-refusal", "no-failed-tools", "no-personal-data"):
        write_runs("runs.jsonl", 20_000)
        evaluator, *_ = fitted(name, ExportSource(Path("runs.jsonl")), None)
        _beside_evaluate(f"20,000 runs, `{name}`", "runs.jsonl", 0.33, source=evaluator.source, ready_made=name)
    write_runs("runs.jsonl", 20_000)
    _beside_evaluate("20,000 runs, four regular expressions", "runs.jsonl", 0.33, source=SEARCHING)


def shapes(_):
    for name, reply, options in (
        ("30 turns in Cyrillic", russian, {"turns": russian_turns}),
        ("escaped emoji", emoji, {"ensure_ascii": True}),
        ("768 numbers", numbers, {}),
        ("30 tools", tools, {}),
        ("5 children", short, {"children": 5}),
    ):
        _beside_evaluate(f"20,000 runs with {name}", write_replies("runs.jsonl", 20_000, reply, **options), 0.33)
    write_runs("runs.jsonl", 20_000)
    array = write("runs.json", f"[{','.join(Path('runs.jsonl').read_text().splitlines())}]")
    _beside_evaluate("20,000 runs in one JSON array", array, 0.33)


def million(_):
    path = write_replies("million.jsonl", 1_000_000, short)
    with Path(path).open(encoding="utf-8") as file:
        first = [json.loads(next(file))["id"] for _ in range(100)]
    labels = "".join(f"{run_id},{'pass' if number % 20 else 'fail'}\n" for number, run_id in enumerate(first))
    options = "--labels", write("labels.csv", f"run_id,label\n{labels}"), "--html", "page.html", "--json"
    took = ours("backtest", write("answered.py", WORDY), "--traces", path, *options)()
    cells = f"{took.seconds:.3g} s", f"{took.megabytes:.0f} MB", "", "", f"{MOST_MEGABYTES} MB"
    row(
        "`backtest`, a million runs and as many 1 KB comments, with labels, `--html` and `--json`",
        *cells,
        met=took.megabytes <= MOST_MEGABYTES,
    )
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
