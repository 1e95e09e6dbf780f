"""What the model is told of the conversation: what was said, the draft in hand and its last backtest."""

from ..backtest.results import Report
from ..common import texts
from ..common.plain_text import as_data, plain_text
from ..traces.masking import mask
from ..traces.records import Group, Run
from ..views.backtest import report_view
from .state import State

LONGEST_DRAFT = 12_000
LONGEST_BACKTEST = 8000
FLAGGED_NAMED = 30
SAMPLE_RUNS = 3


def progress_of(state: State) -> str:
    work = state.work
    # While the person labels, an answer that gave away a verdict would sway them.
    report = None if work.unlabelled else work.report
    return texts.prompt(
        "progress",
        history="\n".join(state.history) or "Nothing yet.",
        live=as_data(state.visit.summary) if state.visit else "None.",
        draft=mask(work.draft.evaluator.file_text)[:LONGEST_DRAFT] if work.draft else "None yet.",
        backtest=_backtest(report, bool(state.sends_runs)) if report else "None yet.",
    )


def sample_ids(group: Group, runs: list[Run]) -> list[str]:
    """An ordinary run, and one for each of the first findings."""
    at_hand = [run["id"] for run in runs]
    found = [finding.example_run_id for finding in group.findings if finding.example_run_id in at_hand]
    ordinary = [each for each in at_hand[: 2 * SAMPLE_RUNS] if each not in found]
    return list(dict.fromkeys([*ordinary[:1], *found, *ordinary]))[:SAMPLE_RUNS]


def _backtest(report: Report, sends_runs: bool) -> str:
    flagged = report.flagged_ids
    counts = f"It flags {len(flagged)} of {len(report.results)} runs: {', '.join(flagged[:FLAGGED_NAMED]) or 'none'}."
    details = plain_text(report_view(report))[:LONGEST_BACKTEST] if sends_runs else ""
    return as_data(f"{report.verdict}. {report.reason}\n{counts}\n{details}".strip())
