"""Start-up, and `inspect` on many small runs."""

from support import script

from .programs import beside_import, generated, ours, peer
from .timing import compare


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
