"""Live failures, numbered so that the person can point at one."""

from collections.abc import Mapping, Sequence

from ..backtest.labels import Label
from ..common.display import Block, Text
from ..monitoring.records import Failure
from .report import failure_view

_LABELS = {"pass": "a false alarm", "fail": "a real failure"}


def failures_heading(name: str, count: int, days: int, *, is_more: bool) -> Text:
    window = "today" if days == 1 else f"in the last {days} days"
    if not count:
        return Text(text=f"{name} flagged nothing {'else ' if is_more else ''}{window}.")
    which = f"{count} more" if is_more else f"the latest {count}"
    return Text(text=f"Failures of {name} {window}: {which}", tone="heading")


def numbered_failures(failures: Sequence[Failure], listed_before: int, labels: Mapping[str, Label]) -> list[Block]:
    blocks: list[Block] = []
    for number, failure in enumerate(failures, start=listed_before + 1):
        blocks.append(shown := failure_view(failure, number))
        if label := labels.get(failure.run_id):
            shown.facts[label.attribution] = _LABELS[label.verdict]
    return blocks
