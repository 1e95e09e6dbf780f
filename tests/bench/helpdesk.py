"""A second application, unlike `generated`: OpenAI's messages, child runs, threads, and sizes with a long tail."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from support import write

from evalsmith.practice.ageing import make_older

from .programs import ours

DAYS = 20
EVALUATORS = 5
WORDS = (
    "laptop VPN printer password badge reset restart ticket driver screen Drucker contraseña 再起動 network mailbox "
    "licence install update locked slow floor desk it the my does not will after since today please again 0x80070005"
)
CHECK = """def perform_eval(run, example=None):
    choices = (run.get("outputs") or {{}}).get("choices") or [{{}}]
    reply = (choices[0].get("message") or {{}}).get("content") or ""
    return {{"key": "{name}", "score": len(reply) > {shortest}, "comment": "measured the reply"}}
"""


def traces(count):
    """Spread evenly over the last DAYS, oldest first. Each root has its `children`."""
    chance, now = random.Random(count), datetime.now(UTC) - timedelta(minutes=20)
    thread = 0
    for number in range(count):
        thread += chance.random() < 0.4
        yield _trace(chance, now - timedelta(days=DAYS) * (1 - (number + 1) / count), f"ticket-{thread}")


def export_of(count):
    if not (path := Path(f"helpdesk-{count}.jsonl")).exists():
        with path.open("w", encoding="utf-8") as file:
            for root in traces(count):
                children = [child | {"parent_run_id": root["id"]} for child in root.pop("children")]
                file.writelines(json.dumps(run | {"trace_id": root["id"]}) + "\n" for run in (root, *children))
    return path


def check(name="replied", shortest=0):
    return write(f"checks/{name}.py", CHECK.format(name=name, shortest=shortest))


def scored_project(server, count, evaluators=EVALUATORS):
    """A project whose rules, listed in checks/rules.yaml, have scored all of its traffic. Returns its name."""
    name = f"helpdesk-{count}"
    project = server.store.add_project(name)
    runs = list(traces(count))
    server.store.add_runs(project, runs[:30])
    files = [Path(check(f"{name}-{number}", shortest=number * 3)).name for number in range(evaluators)]
    write("checks/rules.yaml", "".join(f"- {{file: {file}, project: {name}, sampling_rate: 1}}\n" for file in files))
    ours("apply", "checks", "--yes")()
    with server.store.lock:
        make_older(server.store, timedelta(days=DAYS + 1))
        server.store.add_past_runs(project, runs[30:])
    server.finish_scoring()
    return name


def _trace(chance, start, thread):
    def prose(usual_words):
        return " ".join(chance.choices(WORDS.split(), k=1 + int(chance.lognormvariate(0, 0.9) * usual_words)))

    def run(name, run_type, inputs, outputs):
        return {
            "id": str(uuid.UUID(int=chance.getrandbits(128), version=4)),
            "name": name,
            "run_type": run_type,
            "start_time": start.isoformat(),
            "end_time": (start + timedelta(seconds=chance.uniform(0.2, 6))).isoformat(),
            "inputs": inputs,
            "outputs": outputs,
            "extra": {"metadata": {"thread_id": thread, "site": chance.choice(["Leeds", "Lyon", "Osaka"])}},
        }

    asked = {"messages": [{"role": "system", "content": prose(60)}, {"role": "user", "content": prose(20)}]}
    reply = {"role": "assistant", "content": "" if chance.random() < 0.06 else prose(50)}
    said = {"choices": [{"message": reply, "finish_reason": "stop"}]}
    steps = [
        run("find_article", "tool", {"query": prose(4)}, {"output": prose(70)}) for _ in range(chance.randrange(3))
    ]
    return run("helpdesk", "chain", asked, said) | {"children": [*steps, run("ChatOpenAI", "llm", asked, said)]}
