"""A rule's filter, applied to traces that are at hand."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..traces.filter import parse_filter
from ..traces.masking import preview
from ..traces.records import Run

RUNS_NAMED = 200
NAMES_SHOWN = 15


class FilteredRuns:
    """Can be iterated more than once, and holds one trace at a time."""

    def __init__(self, roots: Iterable[Run], rule_filter: str) -> None:
        self.rule_filter = rule_filter
        self._roots, self._matches = roots, parse_filter(rule_filter)

    def __iter__(self) -> Iterator[Run]:
        return filter(self._matches, every_run(self._roots))


def every_run(roots: Iterable[Run]) -> Iterator[Run]:
    for root in roots:
        yield root
        for child in root.get("children", ()):
            yield {"parent_run_id": root["id"]} | child


def no_match(rule_filter: str, runs: Iterable[Run]) -> str:
    kinds = Counter((run["name"], run["run_type"] if run.get("parent_run_id") else "root") for run in runs)
    names = ", ".join(f"{preview(name, 60)} ({kind})" for (name, kind), _ in kinds.most_common(NAMES_SHOWN))
    return f"The filter {rule_filter} matches no run. The runs are named: {names}."
