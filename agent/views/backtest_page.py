"""A backtest as a web page: the verdict and its evidence, then the mistakes, then the runs that it flagged."""

from collections.abc import Mapping

from ..backtest.engine import Backtest
from ..backtest.labelling import disputed
from ..backtest.results import CaseResult, Report, Result
from ..common.display import Facts, filled
from ..traces.masking import mask, preview
from ..traces.reading.roles import Reading
from ..traces.transcript import masked_role, transcript_of
from .backtest import evidence_view, remarks_view, results_view, said_by
from .page import RUNS_A_SECTION, FoldedRun, folded, page_of, section_of

SUMMARY_CHARACTERS = 300
COMMENT_CHARACTERS = 2000


def backtest_page(test: Backtest, report: Report) -> str:
    figures = results_view(report.model_copy(update={"worst": [], "of_each_category": []}))
    opening = [*evidence_view(report), *remarks_view(report.problems, report.warnings), *figures]
    wrong = [case for case in report.cases if case.is_wrong]
    sections = [section_of("Cases that it got wrong", (_case(test, case) for case in wrong), len(wrong))]
    groups = _groups(test, report)
    wanted = {result.run_id for results in groups.values() for result in results[:RUNS_A_SECTION]}
    readings = {run["id"]: test.selection.reader.read(run) for run in test.selection.having(wanted)}
    turns = {excerpt.result.run_id: excerpt.turn for excerpt in report.worst}
    for title, results in groups.items():
        at_hand = [result for result in results if result.run_id in readings]
        runs = (_run(test, result, readings[result.run_id], turns.get(result.run_id, {})) for result in at_hand)
        sections.append(section_of(title, runs, len(results)))
    return page_of(f"Backtest of {report.name}", opening, sections)


def _groups(test: Backtest, report: Report) -> dict[str, list[Result]]:
    """The results worth reading, by heading. None is under two."""
    disputes = {run.run_id for run in disputed(test, report)}
    with_turn = {excerpt.result.run_id for excerpt in report.worst}
    ordered = [result for result in report.results if result.run_id in disputes or _is_listed(result)]
    ordered.sort(key=lambda result: result.run_id not in with_turn)
    ordered.sort(key=lambda result: result.merit(report.better))
    others = [result for result in ordered if result.run_id not in disputes]
    mistaken = [result for result in ordered if result.run_id in disputes]
    false_alarms = [result for result in mistaken if result.outcome == "fail"]
    heading = report.plural.capitalize()
    worst_end = "lowest" if report.better == "higher" else "highest"
    flagged = f"Other {report.plural} that it flagged" if false_alarms else f"{heading} that it flagged"
    groups = {
        "Failures that it missed": [result for result in mistaken if result.outcome != "fail"],
        "False alarms": false_alarms,
        f"{heading} on which it crashed": [result for result in others if result.outcome == "crashed"],
        flagged: [result for result in others if result.outcome == "fail"],
        f"Scores, the {worst_end} first": [result for result in others if result.awaits_threshold],
    }
    for result in others:
        if result.value is not None and result.outcome != "fail":
            groups.setdefault(f"Category: {mask(result.value)}", []).append(result)
    return groups


def _is_listed(result: Result) -> bool:
    return result.value is not None or result.outcome not in ("pass", "not_applicable")


def _case(test: Backtest, case: CaseResult) -> FoldedRun:
    reading = Reading(test.cases[case.number - 1].as_run(f"case-{case.number}"))
    facts = {"case": case.why, "should": case.expect} | _said(case.result) | _exchange(reading)
    return folded(_summary(f"Case {case.number} (made up)", facts), transcript_of(reading))


def _run(test: Backtest, result: Result, reading: Reading, turn: Mapping[str, str]) -> FoldedRun:
    """`turn` is the one at fault, where that is known."""
    label = test.labels.given.get(result.run_id)
    owners = {label.attribution: label.verdict, "note": label.note or ""} if label else {}
    facts = owners | _said(result) | dict(turn or _exchange(reading))
    facts.pop("left out", None)  # the whole is just below
    return folded(_summary(f"{test.evaluator.scope.name.capitalize()} {result.run_id}", facts), transcript_of(reading))


def _said(result: Result) -> dict[str, str]:
    said = result.outcome.replace("_", " ")
    if result.score is not None and not isinstance(result.score, bool):
        said += f" ({result.score:g})"
    if result.value is not None:
        said = said_by(result)
    return {"it said": said, "comment": preview(result.comment, COMMENT_CHARACTERS)}


def _exchange(reading: Reading) -> dict[str, str]:
    return {role: preview(masked_role(reading, role), SUMMARY_CHARACTERS) for role in ("request", "answer")}


def _summary(title: str, facts: Mapping[str, str]) -> Facts:
    return Facts(title=title, facts=filled(facts))
