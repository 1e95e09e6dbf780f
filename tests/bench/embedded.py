"""Calls from Python, in a process that is already up."""

from functools import partial

from support import write

from evalsmith import api

from . import helpdesk, peers
from .programs import ANSWERED, beside_import, generated
from .timing import call, compare


def has_reply(outputs):
    return bool(outputs and outputs["choices"][0]["message"]["content"])


def timed(function, *arguments, **options):
    return partial(call, partial(function, *arguments, **options))


def embedded(server):
    file = write("answered.py", ANSWERED)
    for count in (200, 2000):
        path = generated(count)
        beside_import(f"Python `inspect`, {count:,} runs", timed(api.inspect, traces=path))
        beside_import(f"Python `backtest`, {count:,} runs", timed(api.backtest, file, traces=path))
    for count, evaluators in ((200, 1), (3000, 5)):
        path, runs = helpdesk.export_of(count), list(helpdesk.traces(count))
        calls = {
            "`runs`": timed(api.runs, traces=path, search="locked laptop"),
            "`transcript`": timed(api.transcript, runs[-1]["id"], traces=path),
            "`backtest` of a function and a list": timed(api.backtest, has_reply, traces=runs),
        }
        for name, ours in calls.items():
            compare(f"Python {name}, {count:,} traces", ours, "`json.loads`", timed(peers.loads, path))
        server.store.rules.clear()
        project = helpdesk.scored_project(server, count, evaluators)
        name, sdk = f"Python `report`, {count * evaluators:,} scores", timed(peers.scores_with_sdk, project)
        compare(name, timed(api.report, project), "the SDK's scores", sdk, repeats=1)
