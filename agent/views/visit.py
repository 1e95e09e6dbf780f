"""Live failures, numbered so that the person can point at one."""

from collections.abc import Mapping, Sequence

from ..common.display import Block, Text, counted
from ..monitoring.records import Failure
from .report import failure_view

_LABELS = {"pass": "a false alarm", "fail": "a real failure"}


def numbered_failures(
    name: str, failures: Sequence[Failure], days: int, listed_before: int, labels: Mapping[str, str], most: int
) -> list[Block]:
    window = "today" if days == 1 else f"in the last {days} days"
    if not failures:
        return [Text(text=f"{name} flagged nothing {window}.")]
    count = f"the latest {most} failures" if len(failures) == most else counted(len(failures), "failure")
    blocks: list[Block] = [Text(text=f"{name}: {count} {window}", tone="heading")]
    for number, failure in enumerate(failures, start=listed_before + 1):
        blocks.append(shown := failure_view(failure, number))
        if failure.run_id in labels:
            shown.facts["you said"] = _LABELS[labels[failure.run_id]]
    return blocks
