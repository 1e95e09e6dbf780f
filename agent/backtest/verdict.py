"""Decides what a backtest shows: `broken`, `wrong`, `untested` or `passed`. Every route obeys this."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..common.display import counted
from ..evaluators.cases import VERDICTS, should_of
from ..evaluators.remark import Remark
from ..traces.masking import mask
from .category_evidence import named_cases, what_categories_lack
from .chance import COIN_BY_LUCK, chance_of_at_least
from .corrected import by_corrections, left_uncorrected
from .flat_scores import by_flat_scores
from .label_evidence import TOLERATED_MISSES, by_labels
from .results import CaseResult, Report, Verdict

FEWEST_OF_EACH = 3
"""Failures caught, and good runs passed."""
MOST_DOUBTFUL_LABELS = 0.2
FLAGS_NEARLY_ALL, FEWEST_RUNS_FLAGGED = 0.9, 20

_WRONG = "wrong"
_DOES_TO_A_CASE = {
    "pass": "passes it",
    "fail": "fails it",
    "scored": "scores it at least as well as a case that should pass",
    "not_applicable": "gives it no score",
    "crashed": "crashes on it",
}


@dataclass(frozen=True)
class Tally:
    """What one kind of evidence says."""

    noun: str
    caught: int = 0
    failures: int = 0
    passed: int = 0
    good: int = 0


def decide(report: Report) -> None:
    """Sets the verdict and its reason. What makes an evaluator wrong is also listed among its problems."""
    report.problems = [problem for problem in report.problems if problem.kind != _WRONG]
    report.verdict, report.reason = _verdict(report)


def _verdict(report: Report) -> tuple[Verdict, str]:
    if report.problems:
        return "broken", f"It has {counted(len(report.problems), 'problem')}. {report.problems[0].message}"
    tallies = _tallies(report)
    checks = (_by_cases, by_corrections, by_labels, by_flat_scores, _by_defects, _by_flags)
    if contradictions := [found for check in checks for found in check(report)]:
        report.problems = [Remark(kind=_WRONG, message=message, fix=fix) for message, fix in contradictions]
        return "wrong", contradictions[0][0]
    if lack := left_uncorrected(report) or _what_is_lacking(report, tallies):
        return "untested", f"{lack} {_summary(report, tallies)}".strip()
    return "passed", _summary(report, tallies)


def _by_cases(report: Report) -> Iterator[tuple[str, str]]:
    if wrong := [case for case in report.cases if case.is_wrong]:
        first = wrong[0]
        said = _done_to(first)
        why = f" ({first.why})" if first.why else ""
        yield (
            f"It gets {len(wrong)} of {counted(len(report.cases), 'case')} wrong. "
            f"Case {first.number}{why} should {should_of(first.expect)}, and it {said}.",
            "Fix the evaluator, or the case if that is mistaken.",
        )


def _done_to(case: CaseResult) -> str:
    if case.result.value is not None:
        called = f"calls it {mask(case.result.value)}"
        return f"{called}, as it does a case that should pass" if case.is_unsettled else called
    if case.result.outcome == "scored" and case.expect not in VERDICTS:
        return f"scores it {case.result.score:g}"
    return _DOES_TO_A_CASE[case.result.outcome]


def _verdict_due(report: Report, case: CaseResult) -> str:
    """A case that names a category should fail if that is a failing one."""
    return report.grading.outcome(None, case.expect) if case.names_a_category else case.expect


def _by_defects(report: Report) -> Iterator[tuple[str, str]]:
    tried = sum(row.tried for row in report.planted)
    if tried and not any(row.flipped for row in report.planted):
        kinds = ", ".join(row.change for row in report.planted)
        yield (
            f"It misses all {counted(tried, 'planted defect')} of the dimension that it declares ({kinds}).",
            "Fix the evaluator, or declare the dimension that it does measure.",
        )


def _by_flags(report: Report) -> Iterator[tuple[str, str]]:
    flagged = report.count("fail")
    # Runs to which it did not apply must not hide this, nor keep the rest below the number needed.
    totals = (report.count("pass", "fail"), report.count("pass", "fail", "not_applicable"))
    total = next((n for n in totals if n >= FEWEST_RUNS_FLAGGED and flagged >= FLAGS_NEARLY_ALL * n), None)
    by_a_label = report.agreement and report.agreement.caught > report.agreement.false_alarms
    by_a_case = any(case.is_right and _verdict_due(report, case) == "pass" for case in report.cases)
    if total and report.has_real_outputs and not (by_a_label or by_a_case):
        check = f"Check that true means {'good' if report.better == 'higher' else 'bad'}."
        if report.value_counts:
            check = "Check which categories are failing."
        yield (
            f"It flags {flagged} of {total} {report.plural}, and no label or passing case bears that out.",
            f"{check} If the {report.plural} really are that bad, label some, or add a case that passes.",
        )


def _tallies(report: Report) -> list[Tally]:
    cases = [case for case in report.cases if case.result.outcome != "scored" and not case.is_repeat]
    bad, good = ([case for case in cases if _verdict_due(report, case) == expect] for expect in ("fail", "pass"))
    good = [case for case in good if case.result.outcome != "not_applicable"]
    tallies = [
        Tally("cases", sum(c.is_right for c in bad), len(bad), sum(c.is_right for c in good), len(good)),
        Tally("planted", sum(row.flipped for row in report.planted), sum(row.tried for row in report.planted)),
    ]
    if labels := report.agreement:
        failures = labels.caught + labels.missed
        good_runs = labels.correct_passes + labels.false_alarms
        tallies.append(Tally("labelled", labels.caught, failures, labels.correct_passes, good_runs))
    return tallies


def _what_is_lacking(report: Report, tallies: list[Tally]) -> str | None:
    caught, passed = sum(each.caught for each in tallies), sum(each.passed for each in tallies)
    tried = sum(each.failures + each.good for each in tallies)
    labels = report.agreement
    if not report.results and not report.cases:
        return "It has not been run, so nothing shows that it catches what it is for."
    unsettled = [
        each for each in (*report.results, *(case.result for case in report.cases)) if each.outcome == "scored"
    ]
    if any(result.value is not None for result in unsettled):
        return what_categories_lack(report)
    if unsettled:
        return "Its score has no pass or fail until you give a threshold."
    if not tried and not report.count("pass", "fail"):
        return f"It never applied to these {report.plural}. A case would settle it."
    if not tried:
        return "No case or label shows that it catches what it is for."
    if min(caught, passed) < FEWEST_OF_EACH:
        return f"It must catch {FEWEST_OF_EACH} known failures and pass {FEWEST_OF_EACH} good {report.plural}."
    if labels and labels.mistakes > MOST_DOUBTFUL_LABELS * labels.labelled:
        return f"It differs from {labels.mistakes} of your {counted(labels.labelled, 'label')}: too few to say."
    if any(each.failures - each.caught > TOLERATED_MISSES * each.failures for each in tallies):
        return "It misses too many known failures to pass."
    if chance_of_at_least(caught + passed, tried, 0.5) >= COIN_BY_LUCK:
        return "Its record could be luck."
    return None


def _summary(report: Report, tallies: list[Tally]) -> str:
    parts = []
    if failures := {each.noun: each.failures for each in tallies if each.failures}:
        of_all = counted(sum(failures.values()), "failure")
        parts.append(f"caught {sum(each.caught for each in tallies)} of {of_all} ({_itemised(failures)})")
    if good := {each.noun: each.good for each in tallies if each.good}:
        of_all = report.counted(sum(good.values()), "good")
        parts.append(f"passed {sum(each.passed for each in tallies)} of {of_all} ({_itemised(good)})")
    if named := named_cases(report):
        parts.append(
            f"gave the right category to {sum(case.is_right for case in named)} of {counted(len(named), 'case')}"
        )
    return f"It {' and '.join(parts)}." if parts else ""


def _itemised(counts: dict[str, int]) -> str:
    return ", ".join([f"{count} {kind}" for kind, count in counts.items()] if len(counts) > 1 else counts)
