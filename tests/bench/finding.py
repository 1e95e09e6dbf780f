"""Finding runs in an export: `runs`, `review` and a backtest of the steps that a filter picks."""

import re
import signal
import subprocess
import time
from functools import partial

import requests
from support import PROGRAM, write

from . import helpdesk
from .programs import ours, peer
from .timing import Took, compare

FOUND_SOMETHING = """def perform_eval(run, example=None):
    found = (run.get("outputs") or {}).get("output") or ""
    return {"key": "found-something", "score": len(found) > 100, "comment": "measured the article"}
"""


def finding(server):
    file = write("found.py", FOUND_SOMETHING)
    for count, repeats in ((200, 3), (10_000, 1)):
        path = helpdesk.export_of(count)
        commands = {
            "`runs --search`": ours("runs", "--traces", path, "--search", "locked laptop"),
            "`runs --tool`": ours("runs", "--traces", path, "--tool", "find_article"),
            "`review`, to its first run": partial(_review, path),
            "`backtest --filter`": ours("backtest", file, "--traces", path, "--filter", 'eq(name, "find_article")'),
        }
        for name, command in commands.items():
            compare(f"{name}, {count:,} traces", command, "`json.loads`", peer("loads", path), repeats=repeats)
    server.store.add_runs(server.store.add_project("helpdesk"), list(helpdesk.traces(1000)))
    search = ours("runs", "--project", "helpdesk", "--search", "locked laptop")
    compare("`runs --search`, a project of 1,000", search, "the SDK's run query", peer("read_with_sdk", "helpdesk"))


def _review(path):
    began = time.perf_counter()
    command = [*PROGRAM, "review", "--traces", path, "--in", "page"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as review:
        try:
            url = re.search(r"http://127\.0\.0\.1:\S+", review.stdout.readline())[0]
            for part in ("", "queue", "runs/0"):
                requests.get(url + part, timeout=60).raise_for_status()
            return Took(time.perf_counter() - began)
        finally:
            review.send_signal(signal.SIGINT)
            review.communicate()
