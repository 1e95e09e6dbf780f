"""Tries a draft on masked runs. They are masked because its author reads its comments, which could quote anything."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..backtest.choices import narrowed
from ..backtest.engine import Backtest
from ..backtest.excerpts import add_excerpts
from ..backtest.judge.checks import gradable
from ..backtest.results import Report
from ..common.display import counted
from ..errors import BadInput
from ..evaluators.drafts import parse_draft
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, THREAD
from ..sources import Source
from ..sources.selection import RUNS_TO_FIND_ROLES, FinishedRuns, Selection
from ..traces.reading.reader import Reader
from ..traces.records import Run
from ..traces.run import thread_of
from ..traces.thread import MESSAGES_NEEDED, conversation_of, outside_any_thread, sides_without_messages
from .explorer import Explorer, masked_run

MOST_RUNS_JUDGED = 6


class Tried(NamedTuple):
    report: Report
    left_out: int
    """Runs that it could have been tried on, and was not."""


def try_draft(explorer: Explorer, draft: str, run_ids: Sequence[str], narrowing: str = "") -> Tried:
    """On the runs named, or else on the largest group. A filter can aim it at child runs."""
    if narrowing:
        explorer = replace(explorer, source=narrowed(explorer.source, narrowing, RUN, calls_model=False))
    group = explorer.group_of(run_ids[0] if run_ids else None)
    chosen = [explorer.run_named(run_id) for run_id in dict.fromkeys(run_ids)] or group.runs
    finished = list(FinishedRuns(chosen))
    if not finished:
        raise BadInput("There is no finished run to try it on.")
    reader = Reader([masked_run(run) for run in group.runs[:RUNS_TO_FIND_ROLES]], group.answer_path)
    evaluator = parse_draft(draft, "draft", reader)
    not_chosen = 0 if run_ids else sum(1 for _ in explorer.source.roots()) - len(chosen)
    passed_over = None
    if evaluator.scope is THREAD and not run_ids:
        usable, threads = _usable_threads(explorer.source)
        if usable:
            finished, not_chosen = usable, 0
            passed_over = _passed_over(threads - len(usable), threads)
    if evaluator.scope is not RUN:  # one turn stands for its whole conversation
        finished = list({conversation_of(run): run for run in finished}.values())
    kept = finished[:MOST_RUNS_JUDGED] if evaluator.calls_model else finished
    runs = [masked_run(run) for run in _as_it_is_given(evaluator, explorer.source, kept)]
    selection = Selection(runs, has_real_outputs=explorer.source.has_real_outputs, settled_reader=reader)
    test = Backtest(explorer.settings, evaluator, selection, for_dataset=explorer.source.target.kind == "dataset")
    test.tester.allowance = explorer.allowance
    report = _verdicts_only(test, runs) if evaluator.calls_model else test.run()
    if passed_over:
        report.warnings.append(passed_over)
    return Tried(report, not_chosen + len(finished) - len(kept))


def _usable_threads(source: Source) -> tuple[list[Run], int]:
    """A turn of each thread that has messages to read, and how many threads there are in all."""
    threads: set[str] = set()
    usable: dict[str, Run] = {}
    for root in FinishedRuns(source.roots()):
        if thread := thread_of(root):
            threads.add(thread)
            if not sides_without_messages(root):
                usable.setdefault(thread, root)
    return list(usable.values()), len(threads)


def _passed_over(blank: int, threads: int) -> Remark | None:
    if not blank:
        return None
    message = (
        f"Not tried on {blank} of {counted(threads, 'thread')}, in which no turn that was read has `messages`. "
        "LangSmith would grade and bill those as blanks."
    )
    return Remark(kind="blank_wholes", message=message, fix=MESSAGES_NEEDED)


def _as_it_is_given(evaluator: Evaluator, source: Source, runs: list[Run]) -> list[Run]:
    if evaluator.scope is not RUN:
        return source.wholes(evaluator.scope, runs) or [outside_any_thread(run) for run in runs]
    return source.with_statistics(runs) if evaluator.needs_statistics else runs


def _verdicts_only(test: Backtest, runs: list[Run]) -> Report:
    """One paid call a run. The repeats, probes and planted defects wait for the real backtest."""
    report = test.tester.check(runs)
    report.describe(test.evaluator)
    if report.problems:
        return report
    if not test.settings.has_model:
        raise BadInput("The judge's variables fit these runs, but no model is configured to run it.")
    report.results = test.tester.score(gradable(runs))
    add_excerpts(report, runs, test.selection)
    return report
