"""Times every feature beside its peer, on loopback servers: python tests/bench [PART]... [--readings FOLDER]"""

import argparse
import contextlib
import os
import sys
import tempfile
from pathlib import Path
from statistics import fmean

sys.path[0] = str(Path(__file__).resolve().parents[1])

from bench.backtests import audit, backtest, evaluators, million, shapes
from bench.distant import distant
from bench.embedded import embedded
from bench.experiments import experiment
from bench.finding import finding
from bench.ide import ide
from bench.intervals import simulate
from bench.judging import discover, judges, threads
from bench.large import large
from bench.managing import manage
from bench.readings import report
from bench.starting import inspect, start
from bench.streaming import streaming
from bench.timing import missed, row
from bench.watching import watching
from support import OWN_SETTINGS, shop_runs

from evalsmith.practice.server import PracticeServer


def intervals(_):
    coverage, width = simulate(trials=200)
    met = fmean(coverage) >= 0.93 and min(coverage) >= 0.9 and width <= 0.8
    row(
        "intervals",
        f"cover {fmean(coverage):.1%}, at worst {min(coverage):.1%}",
        f"{width:.2f} of Wilson's width",
        met=met,
    )


PARTS = (
    start, inspect, large, finding, backtest, evaluators, shapes, million, judges, threads, discover,
    streaming, manage, audit, watching, experiment, embedded, ide, distant, intervals,
)  # fmt: skip


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--readings", type=Path, help="a folder of exports with an index.json of expected readings")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"There is no part named {unknown.pop()}.")
    if options.readings:
        print(*report(options.readings), sep="\n")
        return
    for name in [name for name in os.environ if name.startswith((*OWN_SETTINGS, "PYTHONDONTWRITEBYTECODE"))]:
        del os.environ[name]
    row("What", "Time", "Memory", "Beside", "Ratio", "At most")
    row(*["---"] * 6)
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), PracticeServer() as server:
            server.store.add_runs(server.store.add_project("shop"), shop_runs(200))
            os.environ.update(LANGSMITH_ENDPOINT=server.url, LANGSMITH_API_KEY=server.api_key)
            parts[name](server)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


main()
