"""Finds a number that hardly moves when a run fails, as one in the wrong unit does."""

from collections.abc import Iterator
from statistics import fmean

from ..common.display import counted
from .results import Report

LEAST_GAP = 0.01
"""As a share of the score. A smaller one is lost on a chart, and in a mean of mostly good runs."""
FEWEST_KNOWN_FAILURES = 3


def by_flat_scores(report: Report) -> Iterator[tuple[str, str]]:
    """Only for scores with no threshold: one that has been given says how small a gap counts."""
    bad, good = _known_scores(report, "fail"), _known_scores(report, "pass")
    if len(bad) < FEWEST_KNOWN_FAILURES or not good:
        return
    usual = fmean(good)
    if all(abs(score - usual) < LEAST_GAP * abs(usual) for score in bad):
        yield (
            f"It scores all {counted(len(bad), 'known failure')} within {LEAST_GAP:.0%} of a good {report.unit}: "
            f"{fmean(bad):.4g} against {usual:.4g}, on average.",
            "Check its units. If so small a gap is meant, give a threshold that lies in it.",
        )


def _known_scores(report: Report, verdict: str) -> list[float]:
    cases = [case for case in report.cases if case.expect == verdict and not case.is_repeat]
    of_cases = [case.result.score or 0 for case in cases if case.result.awaits_threshold]
    return [*of_cases, *report.labelled_scores.get(verdict, [])]
