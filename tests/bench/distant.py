"""A workspace 150 ms away, with LangSmith's rate limits. What counts there is how many requests wait in a row."""

import time
from typing import NamedTuple

from evalsmith.practice.rate_limits import RateLimits

from . import helpdesk
from .managing import pull_afresh
from .programs import ours
from .timing import row

LATENCY = 0.15
RUNS = 1500


class Exchange(NamedTuple):
    ended: float
    began: float
    request: object
    status: int


def distant(server):
    for name, command in commands_on(server).items():
        took, exchanges = from_afar(server, command)
        refused = sum(exchange.status == 429 for exchange in exchanges)
        counts = f"{len(exchanges)} requests, {in_a_row(exchanges)} in a row, {refused} refused"
        serial = max(len(exchanges), 1) * LATENCY
        cells = (f"{took.seconds:.3g} s", counts, f"their latency, {serial:.3g} s", f"{took.seconds / serial:.2f}", "")
        row(f"150 ms away: {name}", *cells, met=not refused)


def commands_on(server):
    project = helpdesk.scored_project(server, RUNS)
    server.store.add_runs(server.store.add_project("unwatched"), list(helpdesk.traces(RUNS + 1)))
    file = helpdesk.check()

    def apply():
        for number in range(helpdesk.EVALUATORS):
            helpdesk.check(f"{project}-{number}", shortest=number * 3 + 1)
        return ours("apply", "checks", "--yes")()

    # With no input, the chat prints its first question and stops.
    return {
        "`inspect`": ours("inspect", "--project", project),
        "`chat`, first question": ours("chat", "--project", "unwatched", exits=2),
        "the return visit": ours("chat", "--project", project, exits=2),
        "`backtest`": ours("backtest", file, "--project", project),
        "`report`": ours("report", "--project", project),
        "`audit`": ours("audit"),
        "`pull`": pull_afresh,
        "`apply --check`": ours("apply", "checks", "--check"),
        f"`apply`, {helpdesk.EVALUATORS} changes": apply,
        "`upload`": ours("upload", file, "--project", project, "--sample-rate", 1, "--yes"),
    }


def from_afar(server, command):
    exchanges = []

    def delayed(request, serve):
        began = time.perf_counter()
        time.sleep(LATENCY)
        response = serve()
        exchanges.append(Exchange(time.perf_counter(), began, request, response.status))
        return response

    server.intercept, server.rate_limits = delayed, RateLimits(gcp_us=True)
    return command(), exchanges


def in_a_row(exchanges):
    """The longest chain of requests in which each began after the last had ended."""
    length, free_at = 0, 0.0
    for exchange in sorted(exchanges, key=lambda exchange: exchange.ended):
        if exchange.began >= free_at:
            length, free_at = length + 1, exchange.ended
    return length
