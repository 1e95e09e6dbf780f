"""Times whole processes, and prints each result as a row of a table."""

import subprocess
import sys
import time
from statistics import median
from typing import NamedTuple

# A child's peak memory starts from its parent's, so a small go-between starts the command.
_MEASURE = """import resource, subprocess, sys, time
began = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL).returncode
print(code, time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
missed = []


class Took(NamedTuple):
    seconds: float
    megabytes: float = 0


def process(command, *, exits=0):
    done = subprocess.run([sys.executable, "-S", "-c", _MEASURE, *map(str, command)], capture_output=True, text=True)
    code, seconds, peak = done.stdout.split()
    assert int(code) == exits, done.stderr
    return Took(float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e3))


def call(function):
    began = time.perf_counter()
    function()
    return Took(time.perf_counter() - began)


def in_turn(*commands):
    return lambda: Took(sum(command().seconds for command in commands))


def compare(name, ours, against, theirs, most=None, *, repeats=3, megabytes=None):
    """The two take turns, so that a change in the machine's load falls on both."""
    pairs = [(ours(), theirs()) for _ in range(repeats)]
    mine, other = (median(pair[side].seconds for pair in pairs) for side in (0, 1))
    peak = max(pair[0].megabytes for pair in pairs)
    met = (most is None or mine / other <= most) and (megabytes is None or peak <= megabytes)
    memory = f"{peak:.0f} MB" if peak else ""
    row(name, f"{mine:.3g} s", memory, f"{against}, {other:.3g} s", f"{mine / other:.2f}", most or "", met=met)


def row(name, *cells, met=True):
    missed.extend([] if met else [name])
    print("|", " | ".join(map(str, [name, *cells])), "|", *([] if met else ["MISSED"]), flush=True)
