"""The two checks of a gate, each on one key: against a minimum, and against a baseline."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal

from ..backtest.chance import chance_of_at_least
from ..common.display import counted
from ..common.records import Data
from ..evaluators.scales import Better
from ..traces.masking import preview
from ..workspace.score_notes import ScoreNotes
from .baseline import Repeats
from .marks import ExampleMark, Marks
from .paired import PairedChange, fewest_pairs, large_drop, paired_change
from .yardstick import Yardstick

FLAKY_SHARE = 0.02
"""Of the examples. Up to this many more crashes than in the baseline only lower the score; beyond it they fail."""
LOST_SCORES_BY_LUCK = 0.01
LOST_SHARE = 0.25
"""Of the baseline's scores. To lose so many fails even where luck could explain it."""
COMMENT_LENGTH = 160
LARGE_DROP = (
    "It got much worse. On so few examples that could be chance, but the drop is too large to pass. "
    "If the agent's answers vary from run to run, add examples."
)

type Describe = Callable[[str], str]
"""From an example's id to its inputs, as they may be shown."""


class WorseExample(Data):
    id: str
    inputs: str
    before: str | None = None
    now: str
    comment: str


class GateCheck(Data):
    key: str
    kind: Literal["minimum", "baseline"]
    better: Better = "higher"
    bar: float | None = None
    """The minimum, or the baseline's mean on the same examples."""
    mean: float | None = None
    examples: int = 0
    """How many the mean is of."""
    unscored: int = 0
    """Examples to which the evaluator does not apply. Against a baseline, only those that had a score there."""
    faults: int = 0
    """Examples on which the agent or the evaluator failed."""
    fault_score: float | None = None
    change: PairedChange | None = None
    large_drop: float | None = None
    """A drop of this size fails whatever its interval."""
    improved: int = 0
    worse: list[WorseExample] = []
    """Than the minimum, or than in the baseline. The worst come first."""
    reasons: list[str] = []
    """Why it failed. It passed if there are none."""


def check_minimum(key: str, notes: ScoreNotes, marks: Marks, minimum: float, describe: Describe) -> GateCheck:
    stick = Yardstick.of(notes, marks.values())
    check = _started(key, "minimum", stick, marks)
    numbers = {example: number for example, mark in marks.items() if (number := stick.number(mark)) is not None}
    check.bar, check.examples = minimum, len(numbers)
    check.unscored = sum(map(_does_not_apply, marks.values()))
    if numbers:
        check.mean = fmean(numbers.values())
    if check.mean is not None and stick.gain(minimum, check.mean) < 0:
        side = "below" if stick.better == "higher" else "above"
        check.reasons.append(f"Its mean is {check.mean:.4g}, which is {side} {minimum:g}.")
    if check.faults and stick.worst is None:
        check.reasons.append(_no_worst_score(check.faults))
    gains = {example: stick.gain(minimum, number) for example, number in numbers.items()}
    check.worse = [_named(example, marks[example], None, describe) for example in _worst_first(gains, marks)]
    return check


def check_baseline(
    key: str, notes: ScoreNotes, marks: Marks, earlier: Repeats, describe: Describe, *, keys: int, strict: bool
) -> GateCheck:
    """`keys` is how many are compared in this gate."""
    stick = Yardstick.of(notes, [*marks.values(), *(mark for repeats in earlier.values() for mark in repeats)])
    check = _started(key, "baseline", stick, marks)
    before = numbers_before(stick, earlier)
    usual = fmean(before.values())
    pairs = {}
    for example, mark in marks.items():
        # A crash counts even where the baseline has no score to pair it with.
        if (number := stick.number(mark)) is not None and (example in before or mark.fault):
            pairs[example] = (before.get(example, usual), number)
    gains = {example: stick.gain(*pair) for example, pair in pairs.items()}
    check.examples, check.improved = len(pairs), sum(gain > 0 for gain in gains.values())
    if pairs:
        check.bar, check.mean = (fmean(side) for side in zip(*pairs.values(), strict=True))
        check.change = paired_change(list(gains.values()), keys, stick.span)
        check.large_drop = large_drop(stick.span, stick.room_below(fmean(was for was, _ in pairs.values())))

    failed_before = {example for example, repeats in earlier.items() if all(mark.fault for mark in repeats)}
    new_faults = {example: mark for example, mark in marks.items() if mark.fault and example not in failed_before}
    lost = [example for example in before if example not in failed_before and _does_not_apply(marks.get(example))]
    check.unscored = len(lost)
    worse = [*_worst_first(gains, new_faults), *lost]
    check.worse = [_named(example, marks[example], earlier.get(example, []), describe) for example in worse]

    if check.change and check.change.is_drop:
        check.reasons.append("It got worse by more than chance explains.")
    elif check.change and check.large_drop and check.change.fell_by(check.large_drop):
        check.reasons.append(LARGE_DROP)
    elif len(pairs) < (1 if strict else fewest_pairs(keys)):
        check.reasons.append(f"Only {counted(len(pairs), 'example')} could be compared, too few to show any drop.")
    elif not check.large_drop:
        check.reasons.append("Every example that could be compared had the worst score already, so none could fall.")
    if new_faults and stick.worst is None:
        check.reasons.append(_no_worst_score(len(new_faults)))
    elif check.faults - len(failed_before) > FLAKY_SHARE * len(marks):
        faults = counted(check.faults, "example")
        check.reasons.append(f"{faults} crashed or could not be scored, against {len(failed_before)} in the baseline.")
    if _has_gone_quiet(len(lost), len(before), marks, earlier):
        check.reasons.append(f"It gave no score to {counted(len(lost), 'example')} that it scored in the baseline.")
    if strict and worse:
        check.reasons.append(f"{counted(len(worse), 'example')} got worse, and a strict gate allows none.")
    return check


def numbers_before(stick: Yardstick, earlier: Repeats) -> dict[str, float]:
    """The evaluator's own failures are left out: they would make the agent seem to have improved."""
    means = {}
    for example, repeats in earlier.items():
        numbers = [stick.number(mark) for mark in repeats if mark.fault != "evaluator"]
        if known := [number for number in numbers if number is not None]:
            means[example] = fmean(known)
    return means


def _started(key: str, kind: Literal["minimum", "baseline"], stick: Yardstick, marks: Marks) -> GateCheck:
    faults = sum(bool(mark.fault) for mark in marks.values())
    check = GateCheck(key=key, kind=kind, better=stick.better, faults=faults, fault_score=stick.worst)
    if not any(mark.is_scored and not mark.fault for mark in marks.values()):
        check.reasons.append("It scored no example.")
    return check


def _does_not_apply(mark: ExampleMark | None) -> bool:
    return mark is not None and not mark.is_scored and not mark.fault


def _has_gone_quiet(lost: int, scored_before: int, marks: Marks, earlier: Repeats) -> bool:
    """Whether scores vanish more often than they appear, as when an evaluator passes over blank replies."""
    unscored_before = [example for example, repeats in earlier.items() if all(map(_does_not_apply, repeats))]
    gained = sum(example in marks and marks[example].is_scored for example in unscored_before)
    if lost - gained >= LOST_SHARE * scored_before:
        return True
    return bool(lost) and chance_of_at_least(lost, lost + gained, 0.5) < LOST_SCORES_BY_LUCK


def _no_worst_score(faults: int) -> str:
    return f"{counted(faults, 'example')} crashed or could not be scored, and its scale has no worst score to count."


def _worst_first(gains: dict[str, float], marks: Marks) -> list[str]:
    crashed = [example for example, mark in marks.items() if mark.fault]
    lower = sorted((example for example, gain in gains.items() if gain < 0), key=gains.__getitem__)
    return list(dict.fromkeys([*crashed, *lower]))


def _named(example: str, now: ExampleMark, before: Sequence[ExampleMark] | None, describe: Describe) -> WorseExample:
    shown_before = None if before is None else ", ".join(map(_shown, before)) or "not scored"
    comment = preview(now.comment, COMMENT_LENGTH)
    return WorseExample(id=example, inputs=describe(example), before=shown_before, now=_shown(now), comment=comment)


def _shown(mark: ExampleMark) -> str:
    if mark.fault:
        return "crashed" if mark.fault == "agent" else "evaluator error"
    if mark.value is not None:
        return preview(mark.value, COMMENT_LENGTH)
    return "no score" if mark.score is None else f"{mark.score:.4g}"
