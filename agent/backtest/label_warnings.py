"""What to say of the labels in a backtest: those that it could not use, and those from LangSmith."""

from collections.abc import Collection, Iterator, Set

from ..common.display import counted
from ..evaluators.remark import Remark
from ..sources.selection import Selection
from .labels import Labels
from .results import Report

LABEL_WARNINGS = (
    "contradictory_labels",
    "overruled_labels",
    "unknown_runs",
    "beyond_limit",
    "no_threshold",
    "chosen_by_label",
    "hosted_labels",
    "still_uncorrected",
)
"""The kinds that are worked out afresh when the labels change."""


def unusable_labels(labels: Labels, found: Set[str]) -> Iterator[Remark]:
    if labels.contradictory:
        message = f"Labelled both pass and fail, and so left out: {_some(labels.contradictory)}."
        yield Remark(kind="contradictory_labels", message=message)
    if labels.overruled:
        message = f"The labels file beside the evaluator overrules your stored label on: {_some(labels.overruled)}."
        yield Remark(kind="overruled_labels", message=message)
    unknown = labels.given.keys() - found
    if unknown and not labels.from_any_source:
        yield Remark(kind="unknown_runs", message=f"Labelled, but not among these runs: {_some(unknown)}.")


def label_warnings(report: Report, labels: Labels, selection: Selection) -> Iterator[Remark]:
    beyond = labels.given.keys() & set(selection.beyond_limit)
    labelled = [result.run_id for result in report.results if result.run_id in labels.given]
    yield from unusable_labels(labels, beyond | set(labelled))
    used = [labels.given[run_id] for run_id in labelled]
    if hosted := sum(label.is_from_langsmith for label in used):
        message = f"{hosted:,} of {counted(len(used), 'label')} came from corrections and reviews in LangSmith."
        yield Remark(kind="hosted_labels", message=f"{message} Those were not drawn at random.")
    if wrong := report.agreement and report.agreement.uncorrected:
        message = f"It still gets {report.counted(len(wrong), 'corrected')} wrong: {_some(wrong)}."
        fix = "Revise it. A version that would replace the live one is held to these."
        yield Remark(kind="still_uncorrected", message=message, fix=fix)
    if beyond:
        message = f"{report.counted(len(beyond), 'labelled')} lie beyond the limit; raise --limit."
        yield Remark(kind="beyond_limit", message=message)
    if report.count("scored") and report.value_counts:
        yield Remark(kind="no_threshold", message="A category has no pass or fail to compare: give --failing.")
    elif report.count("scored"):
        yield Remark(kind="no_threshold", message="A number has no pass or fail to compare: give --pass-at.")
    if selection.population == () and not (report.agreement and report.agreement.interval):
        chosen = f"These {report.plural} were chosen for their labels"
        message = f"{chosen}, so they give no failure rate; raise --limit to get one."
        yield Remark(kind="chosen_by_label", message=message)


def _some(run_ids: Collection[str], shown: int = 20) -> str:
    return ", ".join(sorted(run_ids)[:shown]) + (f" and {len(run_ids) - shown} more" if len(run_ids) > shown else "")
