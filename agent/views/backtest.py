"""A backtest's results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..backtest.agreement import FEWEST_LABELS, FEWEST_PER_VERDICT
from ..backtest.labelling import Unlabelled
from ..backtest.results import Agreement, CaseResult, Excerpt, Report, Result, Verdict
from ..common.display import Bars, Block, Facts, Table, Text, Tone, counted
from ..evaluators.remark import Remark
from ..traces.masking import mask

BINS = 10
CHANGES_LISTED = 10

_TONES: dict[Verdict, Tone] = {"broken": "problem", "wrong": "problem", "untested": "warning", "passed": "good"}


def report_view(report: Report) -> list[Block]:
    return [*results_view(report), *remarks_view(report.problems, report.warnings), verdict(report)]


def results_view(report: Report) -> list[Block]:
    blocks: list[Block] = []
    if report.results:
        tested_on = counted(len(report.results), "real run" if report.has_real_outputs else "reference")
        blocks.append(Bars(title=f"{report.name} on {tested_on}", counts=_histogram(report)))
    blocks += [excerpt_view(case) for case in report.worst]
    if report.cases:
        blocks.append(case_results_view(report.cases))
    if report.planted:
        rows = [[row.change, f"caught {row.flipped} of {row.tried}"] for row in report.planted]
        blocks.append(Table(title="Planted defects (not real runs)", columns=["Defect", "Result"], rows=rows))
    if usage := report.usage:
        flips = f"Asked again, {usage.flipped} of {usage.repeated} verdicts flipped."
        text = f"{counted(usage.calls, 'call')} to {usage.model}. {flips}"
        blocks.append(Text(text=text, tone="quiet"))
    if report.agreement:
        blocks += agreement_view(report.agreement)
    return blocks


def excerpt_view(case: Excerpt) -> Facts:
    facts = dict(case.turn) or {"request": case.request or "(none)", "answer": case.answer or "(none)"}
    if case.result.comment:
        facts["comment"] = case.result.comment
    return Facts(title=f"Scored {case.result.score}: run {case.result.run_id}", facts=facts)


def unlabelled_view(run: Unlabelled, left: int) -> Facts:
    return Facts(title=f"Run {run.run_id} ({left} to go)", facts=run.parts)


def revealed_view(report: Report, run_id: str, label: str) -> Text:
    outcome = next(result.outcome for result in report.results if result.run_id == run_id)
    if outcome == label:
        return Text(text=f"You said {label}, and so did {report.name}.", tone="quiet")
    return Text(text=f"You said {label}; {report.name} said {outcome.replace('_', ' ')}.", tone="warning")


def shared_view(path: Path, labels: int) -> Text:
    return Text(
        text=f"Saved {counted(labels, 'label')} in {path}. Commit it, and every backtest reads it.", tone="good"
    )


def masked_remarks(remarks: Sequence[Remark]) -> list[Remark]:
    """An exception's message can quote the trace that caused it."""
    return [remark.model_copy(update={"message": mask(remark.message)}) for remark in remarks]


def remarks_view(problems: Sequence[Remark], warnings: Sequence[Remark] = ()) -> list[Block]:
    return [
        *(Text(text=f"Warning: {warning}", tone="warning") for warning in masked_remarks(warnings)),
        *(Text(text=f"Problem: {problem}", tone="problem") for problem in masked_remarks(problems)),
    ]


def agreement_view(agreement: Agreement) -> list[Block]:
    columns = ["", "It flagged", "It passed"]
    bad = ["you said fail", f"{agreement.caught} caught", f"{agreement.missed - agreement.passed_over} missed"]
    good = ["you said pass", counted(agreement.false_alarms, "false alarm"), f"{agreement.correct_passes} agreed"]
    uncounted = agreement.without_verdict
    if agreement.passed_over or uncounted:
        columns.append("It gave no verdict")
        failures = {"missed": agreement.passed_over, "not counted": uncounted.get("fail", 0)}
        bad.append(", ".join(f"{count} {fate}" for fate, count in failures.items() if count) or "0")
        good.append(f"{uncounted['pass']} not counted" if "pass" in uncounted else "0")
    title = f"Agreement on {counted(agreement.labelled, 'label')}"
    return [Table(title=title, columns=columns, rows=[bad, good]), Text(text=_failure_rate(agreement))]


def _failure_rate(agreement: Agreement) -> str:
    if agreement.interval:
        low, high = agreement.interval
        figures = f"{agreement.failure_rate:.0%} (95% interval {low:.0%} to {high:.0%})"
        rate = f"True failure rate: {figures}."
        if agreement.rate_share < 1:
            rate = (
                f"Failure rate among the runs that it passed or flagged: {figures}. That is not the project's rate: "
                f"the sample leaves out the {1 - agreement.rate_share:.1%} of runs that got no verdict."
            )
        if 0 < agreement.rate_labels < agreement.labelled:
            rate += f" That is from the {agreement.rate_labels} labels that make one fair sample."
    elif not agreement.has_fair_sample and agreement.labelled >= FEWEST_LABELS:
        rate = (
            "These labels give no failure rate, since nothing shows that their runs were chosen at random. "
            'Label a round, or every run; or if they were, add a column "drawn" that says "random".'
        )
    else:
        needed = f"{FEWEST_LABELS}, with {FEWEST_PER_VERDICT} on flagged runs and {FEWEST_PER_VERDICT} on passed ones"
        rate = f"Too few labels were drawn at random to estimate the true failure rate: it takes {needed}."
    return rate


def verdict(report: Report) -> Text:
    said = [f"{report.verdict.capitalize()}: {report.name}.", mask(report.reason)]
    judged = report.count("pass", "fail")
    if not report.has_real_outputs:
        said.append("It has seen no real output: with no experiment, each reference stood in for it.")
    elif judged and report.is_fit:
        said.append(f"It flags {report.count('fail')} of {counted(judged, 'run')}.")
    return Text(text=" ".join(said), tone=_TONES[report.verdict])


def evidence_view(report: Report) -> list[Block]:
    """What every approval opens with."""
    blocks: list[Block] = [verdict(report)]
    if report.comparison:
        changed, compared = report.comparison.changed, counted(report.comparison.compared, "verdict")
        blocks.append(Text(text=f"Against the live version, {changed} of {compared} change."))
    return blocks


def comparison_view(report: Report) -> list[Block]:
    blocks: list[Block] = []
    for change in report.comparison.examples if report.comparison else ():
        shown = excerpt_view(change.after)
        shown.title = f"Was {_said(change.before)}, now {_said(change.after.result)}: run {change.before.run_id}"
        blocks.append(shown)
    return blocks


def revision_view(before: Sequence[Result], after: Sequence[Result]) -> list[Block]:
    """What a revision did to the runs on which both versions were tested."""
    now = {result.run_id: result for result in after}
    pairs = [(old, now[old.run_id]) for old in before if old.run_id in now]
    rows = [[old.run_id, _said(old), _said(new)] for old, new in pairs if old.differs_from(new)]
    if not pairs:
        return []
    title = f"Against the last version, {len(rows)} of {counted(len(pairs), 'verdict')} change"
    if not rows:
        return [Text(text=f"{title}.", tone="warning")]
    if len(rows) > CHANGES_LISTED:
        title += f", such as these {CHANGES_LISTED}"
    return [Table(title=title, columns=["Run", "Was", "Now"], rows=rows[:CHANGES_LISTED])]


def case_results_view(cases: Sequence[CaseResult]) -> Table:
    rows = []
    for case in cases:
        said = _said(case.result)
        rows.append([str(case.number), case.why, case.expect, f"{said}: WRONG" if case.is_wrong else said])
    return Table(title="Cases (made-up runs)", columns=["#", "Case", "Should", "It said"], rows=rows)


def _said(result: Result) -> str:
    return f"{result.score:g}" if result.outcome == "scored" else result.outcome.replace("_", " ")


def _histogram(report: Report) -> dict[str, int]:
    outcomes = Counter(result.outcome.replace("_", " ") for result in report.results if result.outcome != "scored")
    scores = sorted(r.score for r in report.results if r.score is not None and not isinstance(r.score, bool))
    if len(set(scores)) <= BINS:
        bins = Counter(f"{score:g}" for score in scores)
    else:
        low, width = scores[0], (scores[-1] - scores[0]) / BINS
        starts = (low + width * min(int((score - low) / width), BINS - 1) for score in scores)
        bins = Counter(f"{start:.3g} to {start + width:.3g}" for start in starts)
    return {**bins, **dict(sorted(outcomes.items(), reverse=True))}
