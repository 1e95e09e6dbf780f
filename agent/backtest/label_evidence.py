"""Whether labels contradict an evaluator beyond chance."""

from collections.abc import Iterator

from ..common.display import counted
from ..evaluators.grading import merit_of
from .chance import chance_of_at_least
from .results import Agreement, Report

TOLERATED_ERRORS, ERRORS_BY_LUCK = 0.1, 0.008
"""Labels contradict it when one that errs on a tenth of runs would do as badly less often than this."""
TOLERATED_MISSES, MISSES_BY_LUCK = 0.25, 0.005
"""The same for failures alone: where they are rare, passing everything makes few errors."""
FEWEST_ALL_MISSED = 3

_FIX = "Read its mistakes, and fix the evaluator or the labels."


def by_labels(report: Report) -> Iterator[tuple[str, str]]:
    """Each contradiction, with its fix."""
    labels = _without_corrected(report.agreement or Agreement(caught=0, missed=0, false_alarms=0, correct_passes=0))
    flagged = report.count("fail") / (report.count("pass", "fail") or 1)
    # Where most mistakes are failures passed over, their count says more.
    is_mostly_passed_over = 2 * labels.passed_over > labels.mistakes and _misses_too_many(labels.missed, labels.caught)
    if _errs_too_often(labels, flagged) and not is_mostly_passed_over:
        message = f"It contradicts {labels.mistakes} of your {counted(labels.labelled, 'label')}."
        fix = _FIX
        if _looks_inverted(labels):
            extent = "Every" if labels.mistakes == labels.labelled else "Nearly every"
            suspicion, fix = _inversion(report)
            message += f" {extent} verdict is the opposite of yours, so {suspicion}."
        yield message, fix
    elif _misses_too_many(labels.missed, labels.caught):
        message = f"It misses {labels.missed} of the {labels.missed + labels.caught} failures that you labelled."
        if labels.passed_over:
            message += f' To {labels.passed_over} of them it says "does not apply".'
        yield message, _FIX
    elif report.labelled_scores and not _some_threshold_fits(report):
        count = sum(map(len, report.labelled_scores.values()))
        yield (
            f"Whatever its threshold, it contradicts your {counted(count, 'label')}.",
            f"Give the {report.better} score to a good {report.unit}, or fix the labels. {_other_direction(report)}",
        )


def _without_corrected(labels: Agreement) -> Agreement:
    """People correct only mistakes, so even a good evaluator contradicts all of its corrections."""
    missed, false_alarms = labels.missed - labels.corrected_misses, labels.false_alarms - labels.corrected_alarms
    return labels.model_copy(update={"missed": missed, "false_alarms": false_alarms})


def _inversion(report: Report) -> tuple[str, str]:
    """What may be the wrong way round, and its fix."""
    if report.value_counts:
        return "the wrong categories may be failing", "List the bad categories as failing."
    if report.better == "lower":
        return (
            "true may mean good here",
            f"Give false, or the lower score, to a good {report.unit}. {_other_direction(report)}",
        )
    return (
        "true may mean bad here",
        f"Give true, or the higher score, to a good {report.unit}. {_other_direction(report)}",
    )


def _other_direction(report: Report) -> str:
    other = "lower" if report.better == "higher" else "higher"
    return f"If {other} is better, say so with `better: {other}` or --better {other}."


def _some_threshold_fits(report: Report) -> bool:
    """It is enough to try flagging nothing, and flagging up to each failure's score."""
    bad, good = (
        [merit_of(score, report.better) for score in report.labelled_scores.get(label, [])]
        for label in ("fail", "pass")
    )
    scores = [result.merit(report.better) for result in report.results if result.awaits_threshold]

    def fits(highest_flagged: float) -> bool:
        caught, false_alarms, flagged = (sum(s <= highest_flagged for s in some) for some in (bad, good, scores))
        labels = Agreement(
            caught=caught, missed=len(bad) - caught, false_alarms=false_alarms, correct_passes=len(good) - false_alarms
        )
        return not (_errs_too_often(labels, flagged / len(scores)) or _misses_too_many(labels.missed, caught))

    return any(map(fits, {float("-inf"), *bad}))


def _errs_too_often(labels: Agreement, flagged: float) -> bool:
    mistakes = min(labels.mistakes, _mistakes_among_all_runs(labels, flagged))
    return chance_of_at_least(mistakes, labels.labelled, TOLERATED_ERRORS) < ERRORS_BY_LUCK


def _misses_too_many(missed: int, caught: int) -> bool:
    if missed >= FEWEST_ALL_MISSED and not caught:
        return True
    return chance_of_at_least(missed, missed + caught, TOLERATED_MISSES) < MISSES_BY_LUCK


def _mistakes_among_all_runs(labels: Agreement, flagged: float) -> int:
    """A labelling round draws more than their share of flagged runs, which would overstate false alarms."""
    on_flagged, on_passed = labels.caught + labels.false_alarms, labels.missed + labels.correct_passes
    if not (on_flagged and on_passed):
        return labels.mistakes
    rate = flagged * labels.false_alarms / on_flagged + (1 - flagged) * labels.missed / on_passed
    return round(rate * labels.labelled)


def _looks_inverted(labels: Agreement) -> bool:
    return bool(labels.missed and labels.false_alarms) and labels.mistakes >= 0.9 * labels.labelled
