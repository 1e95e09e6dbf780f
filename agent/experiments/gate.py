"""Decides whether an experiment is good enough. What would leave it without evidence is refused before it runs."""

from collections.abc import Mapping, Sequence
from typing import Literal

from langsmith.schemas import Example

from ..common.display import counted
from ..common.records import Data, Json
from ..errors import BadInput
from ..evaluators.scales import Bounds, Score
from ..traces.masking import preview
from ..workspace.api import Api
from ..workspace.score_notes import ScoreNotes
from ..workspace.targets import Target
from .baseline import Baseline, read_baseline
from .checks import GateCheck, check_baseline, check_minimum, numbers_before
from .lineup import Lineup
from .marks import ExampleMark, Marks
from .paired import fewest_pairs
from .request import ExperimentRequest
from .yardstick import Yardstick, is_unordered

INPUTS_LENGTH = 100
VERDICTS = (0, 1)
"""The bounds of a mean of true-or-false scores."""
NO_ORDER = "gives categories, and none is marked as bad. List those under `failing` (in code, `# failing: a, b`)."


class GateResult(Data):
    status: Literal["passed", "failed", "incomplete"]
    """Incomplete: nothing failed, but some scores never came from LangSmith."""
    baseline: str | None
    strict: bool
    checks: list[GateCheck]
    missing: dict[str, int]
    """How many scores never came, for each key that therefore was not checked."""
    not_compared: dict[str, str]
    """Why, for each key that was not held to the baseline."""
    edited_examples: int = 0
    """How many were not compared, since they have changed since the baseline ran."""


class Gate:
    def __init__(
        self, api: Api, dataset: Target, request: ExperimentRequest, lineup: Lineup, examples: Sequence[Example]
    ) -> None:
        self._request, self._lineup, self._meanings = request, lineup, lineup.meanings
        self._examples = {str(example.id): example for example in examples}
        self._sampled = {key for each in lineup.attached if not each.scores_all for key in each.keys}
        self._baseline: Baseline | None = None
        self._compared: list[str] = []
        self._not_compared: dict[str, str] = {}
        if request.strict and request.baseline is None:
            raise BadInput("A strict gate compares each example with a baseline, and none is named.")
        if not self._meanings:
            raise BadInput("A gate needs scores, and nothing would give any. Name an evaluator or a trajectory match.")
        for key in request.minimums:
            self._require_usable(key)
        if request.baseline is not None:
            self._baseline = read_baseline(api, dataset, request.baseline, self._meanings, self._examples)
            self._choose_keys(self._baseline)

    def expect(self, key: str, scores: Sequence[Score | str | None]) -> None:
        """Code shows its scale only when it is tried. The first score is of a good output."""
        if key not in self._request.minimums:
            return
        notes = self._meanings[key]
        if isinstance(scores[0], str) and not notes.failing:
            raise BadInput(f"{key} {NO_ORDER}")
        if scores[0] is not None and _are_verdicts(scores) and (why := self._why_unusable(key, VERDICTS)):
            raise BadInput(why)

    def decide(
        self, marks: Mapping[str, Marks], missing: Mapping[str, int], outputs: Mapping[str, Json | None]
    ) -> GateResult:
        """`marks` and `missing` are by key, and the agent's `outputs` by example."""
        marks = {key: self._given(each, outputs) for key, each in marks.items()}
        gated = [*self._request.minimums, *self._compared]
        missing = {key: count for key, count in missing.items() if count and key in gated}
        checks = [self._minimum(key, marks[key]) for key in self._request.minimums if key not in missing]
        checks += [self._comparison(key, marks[key]) for key in self._compared if key not in missing]
        status: Literal["passed", "failed", "incomplete"] = "incomplete" if missing else "passed"
        return GateResult(
            status="failed" if any(check.reasons for check in checks) else status,
            baseline=self._baseline.name if self._baseline else None,
            strict=self._request.strict,
            checks=checks,
            missing=missing,
            not_compared=self._not_compared,
            edited_examples=self._baseline.edited_examples if self._baseline else 0,
        )

    def _given(self, marks: Marks, outputs: Mapping[str, Json | None]) -> Marks:
        return {each: mark.given(outputs[each], self._examples[each].outputs) for each, mark in marks.items()}

    def _minimum(self, key: str, marks: Marks) -> GateCheck:
        if is_unordered(self._meanings[key], marks.values()):
            return GateCheck(key=key, kind="minimum", reasons=[f"It {NO_ORDER}"])
        if _are_verdicts([mark.score for mark in marks.values()]) and (why := self._why_unusable(key, VERDICTS)):
            return GateCheck(key=key, kind="minimum", reasons=[why])
        return check_minimum(key, self._meanings[key], marks, self._request.minimums[key], self._describe)

    def _comparison(self, key: str, marks: Marks) -> GateCheck:
        assert self._baseline
        notes, earlier = self._meanings[key], self._baseline.marks[key]
        if is_unordered(notes, marks.values()):
            return GateCheck(key=key, kind="baseline", reasons=[f"It {NO_ORDER}"])
        keys, strict = len(self._compared), self._request.strict
        return check_baseline(key, notes, marks, earlier, self._describe, keys=keys, strict=strict)

    def _describe(self, example_id: str) -> str:
        return preview(self._examples[example_id].inputs, INPUTS_LENGTH)

    def _require_usable(self, key: str) -> None:
        if key not in self._meanings:
            raise BadInput(f"No evaluator here scores {key!r}. The keys are: {', '.join(self._meanings)}.")
        if key in self._sampled:
            raise BadInput(f"The rule of {key} scores only a sample of the runs. A gate needs a sampling rate of 1.")
        notes = self._meanings[key]
        if not notes.failing and any(each.key == key and each.evaluator.categories for each in self._lineup.local):
            raise BadInput(f"{key} {NO_ORDER}")
        bounds = VERDICTS if notes.failing or key in self._lineup.verdict_keys else notes.bounds
        if bounds and (why := self._why_unusable(key, bounds)):
            raise BadInput(why)

    def _why_unusable(self, key: str, bounds: Bounds) -> str | None:
        minimum, (low, high) = self._request.minimums[key], bounds
        if self._meanings[key].better == "higher":
            never_fails, never_passes = minimum <= low, minimum > high
        else:
            never_fails, never_passes = minimum >= high, minimum < low
        if not (never_fails or never_passes):
            return None
        outcome = "fail" if never_fails else "pass"
        return f"The mean of {key} is from {low:g} to {high:g}, so a limit of {minimum:g} could never {outcome}."

    def _choose_keys(self, baseline: Baseline) -> None:
        versions = self._lineup.versions
        edited = {key for key, version in versions.items() if baseline.versions.get(key, version) != version}
        for key, notes in self._meanings.items():
            earlier = _all_marks(baseline, key)
            is_held = any(mark.is_scored for mark in earlier)
            if key in self._sampled:
                self._not_compared[key] = "its rule scores only a sample of the runs"
            elif is_unordered(notes, earlier):
                self._not_compared[key] = "none of its categories is marked as failing"
            elif key in self._lineup.edits.values() and not is_held:
                self._not_compared[key] = "it is a local version, which the baseline did not run"
            elif key in self._request.minimums and not is_held:
                self._not_compared[key] = "the baseline has no score for it, so only its minimum applies"
            elif not is_held:
                raise BadInput(
                    f"The baseline {baseline.name} has no score for {key}; its keys are: "
                    f"{', '.join(baseline.keys_held) or 'none'}. Run a new baseline with {key}, or give it a minimum."
                )
            elif key in edited and (key in self._request.minimums or key in self._lineup.edits.values()):
                self._not_compared[key] = "it has been edited since the baseline ran"
            elif key in edited:
                raise BadInput(
                    f"{key} has been edited since the baseline {baseline.name} ran, so a change in its scores would "
                    "say nothing of the agent. Run a new baseline with the earlier agent, or give it a minimum."
                )
            elif not _can_fall(baseline, key, notes):
                self._not_compared[key] = "every example has its worst score in the baseline, so none could fall"
            else:
                self._compared.append(key)
        if not self._compared:
            causes = "; ".join(f"{key}: {why}" for key, why in self._not_compared.items())
            raise BadInput(f"Nothing can be compared with the baseline {baseline.name} ({causes}).")
        if not self._request.strict:  # which one example is enough for
            for key in self._compared:
                self._require_enough(baseline, key)

    def _require_enough(self, baseline: Baseline, key: str) -> None:
        stick = Yardstick.of(self._meanings[key], _all_marks(baseline, key))
        held, needed = len(numbers_before(stick, baseline.marks[key])), fewest_pairs(len(self._compared))
        if held < needed:
            raise BadInput(
                f"The baseline {baseline.name} has {key} for {counted(held, 'example')}, and it takes {needed} to "
                "show any drop. Add examples and run a new baseline, or use a minimum or a strict gate."
            )


def _are_verdicts(scores: Sequence[Score | str | None]) -> bool:
    return {type(score) for score in scores if score is not None} == {bool}


def _can_fall(baseline: Baseline, key: str, notes: ScoreNotes) -> bool:
    stick = Yardstick.of(notes, _all_marks(baseline, key))
    return any(stick.room_below(number) > 0 for number in numbers_before(stick, baseline.marks[key]).values())


def _all_marks(baseline: Baseline, key: str) -> list[ExampleMark]:
    return [mark for repeats in baseline.marks[key].values() for mark in repeats]
