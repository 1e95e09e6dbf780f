"""A rule's filter, applied to traces that are at hand."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..evaluators.remark import Remark
from ..traces.filter import parse_filter
from ..traces.masking import preview
from ..traces.records import Run

RUNS_NAMED = 200
NAMES_SHOWN = 15


class FilteredRuns:
    """Can be iterated more than once, and holds one trace at a time."""

    def __init__(self, roots: Iterable[Run], rule_filter: str, trace_filter: str | None = None) -> None:
        self.rule_filter, self.trace_filter = rule_filter, trace_filter
        self._takes_trace = parse_filter(trace_filter)
        self._roots, self._matches = roots, parse_filter(rule_filter)

    def __iter__(self) -> Iterator[Run]:
        return filter(self._matches, every_run(filter(self._takes_trace, self._roots)))


def every_run(roots: Iterable[Run]) -> Iterator[Run]:
    for root in roots:
        yield root
        for child in root.get("children", ()):
            yield {"parent_run_id": root["id"]} | child


def trace_filter_notes(trace_filter: str | None) -> list[Remark]:
    message = f"Its trace filter chose the traces: {trace_filter}."
    return [Remark(kind="filter", message=message)] if trace_filter else []


def no_match(rule_filter: str, runs: Iterable[Run], trace_filter: str | None = None) -> str:
    if trace_filter:
        return f"The filter {rule_filter} matches no run in a trace whose root matches {trace_filter}."
    kinds = Counter((run["name"], run["run_type"] if run.get("parent_run_id") else "root") for run in runs)
    names = ", ".join(f"{preview(name, 60)} ({kind})" for (name, kind), _ in kinds.most_common(NAMES_SHOWN))
    return f"The filter {rule_filter} matches no run. The runs are named: {names}."
