"""A revision is held to the runs that people corrected, as it is to its cases.

The version that was corrected is not: people correct only mistakes, so even a good one contradicts them all.
"""

from collections.abc import Iterator

from .results import Report

JUDGE_MAY_MISS = 0.2
"""Corrected runs are a judge's hardest, and its verdicts vary. Code must get every one right."""


def left_uncorrected(report: Report) -> str | None:
    """What keeps a revision from being called `passed`."""
    labels = report.agreement
    if not (report.is_revision and labels and labels.uncorrected):
        return None
    of_all = report.counted(labels.corrections, "corrected")
    return f"This revision gets {len(labels.uncorrected)} of {of_all} wrong, such as {labels.uncorrected[0]}."


def by_corrections(report: Report) -> Iterator[tuple[str, str]]:
    """The contradiction, with its fix."""
    labels, message = report.agreement, left_uncorrected(report)
    tolerated = JUDGE_MAY_MISS if report.kind == "judge" else 0
    if labels and message and len(labels.uncorrected) > tolerated * labels.corrections:
        yield message, "Revise it again. If the correction is mistaken, change that label, here or in LangSmith."
