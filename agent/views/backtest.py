"""A backtest's results."""

import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from ..backtest.agreement import FEWEST_LABELS, FEWEST_PER_VERDICT
from ..backtest.labelling import Unlabelled
from ..backtest.results import Agreement, CaseResult, Excerpt, Report, Result, Verdict
from ..common.display import Bars, Block, Facts, Table, Text, Tone, counted
from ..evaluators.remark import Remark
from ..evaluators.units import UnitName
from ..traces.masking import mask

BINS = 10
CHANGES_LISTED = 10

_TONES: dict[Verdict, Tone] = {"broken": "problem", "wrong": "problem", "untested": "warning", "passed": "good"}


def report_view(report: Report) -> list[Block]:
    return [*results_view(report), *remarks_view(report.problems, report.warnings), verdict(report)]


def results_view(report: Report) -> list[Block]:
    blocks: list[Block] = []
    if report.results:
        tested_on = report.counted(len(report.results), "real")
        if not report.has_real_outputs:
            tested_on = counted(len(report.results), "reference")
        direction = " (lower is better)" if report.better == "lower" else ""
        blocks.append(Bars(title=f"{report.name} on {tested_on}{direction}", counts=_histogram(report)))
    blocks += [excerpt_view(case, report.unit) for case in (*report.worst, *report.of_each_category)]
    if report.cases:
        blocks.append(case_results_view(report.cases, report.plural))
    if report.planted:
        rows = [[row.change, f"caught {row.flipped} of {row.tried}"] for row in report.planted]
        blocks.append(
            Table(title=f"Planted defects (not real {report.plural})", columns=["Defect", "Result"], rows=rows)
        )
    if usage := report.usage:
        flips = f"Asked again, {usage.flipped} of {usage.repeated} verdicts flipped."
        text = f"{counted(usage.calls, 'call')} to {usage.model}. {flips}"
        blocks.append(Text(text=text, tone="quiet"))
    if report.agreement:
        blocks += agreement_view(report.agreement, report.plural)
    return blocks


def excerpt_view(case: Excerpt, unit: UnitName = "run") -> Facts:
    facts = dict(case.turn) or {"request": case.request or "(none)", "answer": case.answer or "(none)"}
    if case.result.comment:
        facts["comment"] = case.result.comment
    return Facts(title=f"Scored {mask(str(case.result.reply))}: {unit} {case.result.run_id}", facts=facts)


def unlabelled_view(run: Unlabelled, left: int, unit: UnitName = "run") -> Facts:
    return Facts(title=f"{unit.capitalize()} {run.run_id} ({left} to go)", facts=run.parts)


def revealed_view(report: Report, run_id: str, label: str) -> Text:
    result = next(result for result in report.results if result.run_id == run_id)
    if result.outcome == label:
        return Text(text=f"You said {label}, and so did {report.name}.", tone="quiet")
    return Text(text=f"You said {label}; {report.name} said {said_by(result)}.", tone="warning")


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


def agreement_view(agreement: Agreement, plural: str = "runs") -> list[Block]:
    columns = ["", "It flagged", "It passed"]
    bad = ["labelled fail", f"{agreement.caught} caught", f"{agreement.missed - agreement.passed_over} missed"]
    good = ["labelled pass", counted(agreement.false_alarms, "false alarm"), f"{agreement.correct_passes} agreed"]
    uncounted = agreement.without_verdict
    if agreement.passed_over or uncounted:
        columns.append("It gave no verdict")
        failures = {"missed": agreement.passed_over, "not counted": uncounted.get("fail", 0)}
        bad.append(", ".join(f"{count} {fate}" for fate, count in failures.items() if count) or "0")
        good.append(f"{uncounted['pass']} not counted" if "pass" in uncounted else "0")
    title = f"Agreement on {counted(agreement.labelled, 'label')}"
    return [Table(title=title, columns=columns, rows=[bad, good]), Text(text=_failure_rate(agreement, plural))]


def _failure_rate(agreement: Agreement, plural: str) -> str:
    if agreement.interval:
        low, high = agreement.interval
        figures = f"{agreement.failure_rate:.0%} (95% interval {low:.0%} to {high:.0%})"
        rate = f"True failure rate: {figures}."
        if agreement.rate_share < 1:
            rate = (
                f"Failure rate among the {plural} that it passed or flagged: {figures}. "
                "That is not the project's rate: "
                f"the sample leaves out the {1 - agreement.rate_share:.1%} of {plural} that got no verdict."
            )
        if 0 < agreement.rate_labels < agreement.labelled:
            rate += f" That is from the {agreement.rate_labels} labels that make one fair sample."
    elif not agreement.has_fair_sample and agreement.labelled >= FEWEST_LABELS:
        rate = (
            f"These labels give no failure rate, since nothing shows that their {plural} were chosen at random. "
            'Label a round, or all of them; or if they were, add a column "drawn" that says "random".'
        )
    else:
        needed = (
            f"{FEWEST_LABELS}, with {FEWEST_PER_VERDICT} on flagged {plural} and {FEWEST_PER_VERDICT} on passed ones"
        )
        rate = f"Too few labels were drawn at random to estimate the true failure rate: it takes {needed}."
    return rate


def verdict(report: Report) -> Text:
    said = [f"{report.verdict.capitalize()}: {report.name}.", mask(report.reason)]
    judged = report.count("pass", "fail")
    if not report.has_real_outputs:
        said.append("It has seen no real output: with no experiment, each reference stood in for it.")
    elif judged and report.is_fit:
        said.append(f"It flags {report.count('fail')} of {report.counted(judged)}.")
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
        shown.title = (
            f"Was {said_by(change.before)}, now {said_by(change.after.result)}: {report.unit} {change.before.run_id}"
        )
        blocks.append(shown)
    return blocks


def revision_view(before: Sequence[Result], after: Sequence[Result]) -> list[Block]:
    """What a revision did to the runs on which both versions were tested."""
    now = {result.run_id: result for result in after}
    pairs = [(old, now[old.run_id]) for old in before if old.run_id in now]
    rows = [[old.run_id, said_by(old), said_by(new)] for old, new in pairs if old.differs_from(new)]
    if not pairs:
        return []
    title = f"Against the last version, {len(rows)} of {counted(len(pairs), 'verdict')} change"
    if not rows:
        return [Text(text=f"{title}.", tone="warning")]
    if len(rows) > CHANGES_LISTED:
        title += f", such as these {CHANGES_LISTED}"
    return [Table(title=title, columns=["Run", "Was", "Now"], rows=rows[:CHANGES_LISTED])]


def case_results_view(cases: Sequence[CaseResult], plural: str = "runs") -> Table:
    rows = []
    for case in cases:
        said = said_by(case.result)
        rows.append([str(case.number), case.why, case.expect, f"{said}: WRONG" if case.is_wrong else said])
    return Table(title=f"Cases (made-up {plural})", columns=["#", "Case", "Should", "It said"], rows=rows)


def said_by(result: Result) -> str:
    outcome = result.outcome.replace("_", " ")
    if result.value is not None:
        return mask(result.value) if result.outcome == "scored" else f"{outcome} ({mask(result.value)})"
    return _in_full(result.score or 0) if result.outcome == "scored" else outcome


def _in_full(score: float) -> str:
    """To six digits, or more for a large number, and never with an exponent."""
    return f"{score:,.0f}" if abs(score) >= 100_000 else f"{Decimal(f'{score:g}'):,f}"


def _histogram(report: Report) -> dict[str, int]:
    if report.value_counts:
        return _category_counts(report)
    return _score_counts(report) | _outcome_counts(report, report.results)


def _category_counts(report: Report) -> dict[str, int]:
    counts = {
        f"{name} (fails)" if report.grading.is_failing(name) else name: count
        for name, count in report.value_counts.items()
    }
    others = _outcome_counts(report, [result for result in report.results if result.value is None])
    return counts | {f"({outcome})": count for outcome, count in others.items()}


def _outcome_counts(report: Report, results: Sequence[Result]) -> dict[str, int]:
    names = {"not_applicable": "not applicable", "crashed": "crashed" if report.kind == "code" else "unscored"}
    outcomes = Counter(names.get(result.outcome, result.outcome) for result in results if result.outcome != "scored")
    return dict(sorted(outcomes.items(), reverse=True))


def _score_counts(report: Report) -> dict[str, int]:
    scores = sorted(r.score for r in report.results if r.score is not None and not isinstance(r.score, bool))
    if len(set(scores)) <= BINS:
        bins: Counter[str] = Counter()
        for score, count in Counter(scores).items():
            bins[_in_full(score)] += count
    else:
        low, width = scores[0], (scores[-1] - scores[0]) / BINS
        starts = (low + width * min(int((score - low) / width), BINS - 1) for score in scores)
        places = max(1 - math.floor(math.log10(width)), 0)  # two digits of the width, so that no two edges read alike
        bins = Counter(f"{start:,.{places}f} to {start + width:,.{places}f}" for start in starts)
    return dict(bins)
