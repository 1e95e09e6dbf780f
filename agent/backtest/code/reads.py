"""Decides, from the fields that an evaluator was seen to read, whether any of them holds data."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from ...evaluators.adapt.edits import lines_of
from ...evaluators.generation.fitting import library_lines
from ...evaluators.remark import Remark
from ...traces.masking import mask
from ...traces.reading.names import names_an_answer
from ...traces.records import Run
from ...traces.run import STATISTICS, hosted_view, statistics_of
from ..child_advice import advice_on_path
from ..sandbox import Call
from .not_passed import advice_on
from .sample import Sample

type FieldPath = tuple[str, ...]
"""From the run, or from `example`, down to a field. `*` stands for any item of a list, or for a value read whole."""

type LineByPath = dict[FieldPath, int | None]

FIELDS_NAMED = 3
NEIGHBOURS_NAMED = 12
MAX_NEIGHBOURS = 200
_ABOUT_FAILURE = re.compile("err|exception|fail|status|success", re.IGNORECASE)


class Reads:
    """What watched calls read over a sample. A field counts as found if any one run has it."""

    def __init__(self, calls: Sequence[Call], sample: Sample) -> None:
        self._sample = sample
        lookups = [lookup for call in calls for lookup in call.observed.lookups]
        self._lookups = [lookup for lookup in lookups if lookup.kind != "property"]
        self._properties = {lookup.path[0]: lookup.line for lookup in lookups if lookup.kind == "property"}
        found = self._of_kind("found")
        # A statistic that no run has is passed all the same, as None.
        known = {name for run in sample.runs for name in statistics_of(run)}
        unknown = {path: line for path, line in found.items() if path[0] in set(STATISTICS) - known}
        found = _without(found, unknown)
        self._absent = _without(self._of_kind("missing"), found) | unknown
        self._attributes = _without(self._of_kind("attribute"), found)
        passed_through = {parent for path in [*found, *self._absent, *self._attributes] for parent in _parents(path)}
        self._data = {path: line for path, line in found.items() if path not in passed_through and _is_data(path)}

    @property
    def first_data_line(self) -> int:
        return min((line for line in self._data.values() if line), default=0)

    @property
    def has_data(self) -> bool:
        return bool(self._data)

    def misspelt_length(self) -> Remark | None:
        """JavaScript gives `undefined` for it, and every comparison with that is false."""
        for name, line in self._properties.items():
            is_misspelt = get_close_matches(name.lower(), ["length"], cutoff=0.8)
            if is_misspelt or (name in ("len", "size") and not self._sample.score_varies):
                message = f"It reads .{name} of a string or an array, which is always undefined."
                fix = "Did you mean .length?"
                return Remark(kind="no_data", message=mask(message), fix=fix, run_id=self._sample.first_id, line=line)
        return None

    def rests_on_nothing(self, *, scores_errors: bool, outputs_are_real: bool) -> Remark | None:
        """For an evaluator whose score was never seen to vary."""
        if not self._lookups:
            message = "Its score uses nothing from the run."
            fix = 'Read the run as a dict, as in (run.get("outputs") or {}).get(...).'
            return Remark(kind="no_data", message=message, fix=fix, run_id=self._sample.first_id)
        never_passed = {path: line for path, line in self._absent.items() if advice_on(path)}
        if self._sample.has_no_score and never_passed:
            sought = never_passed
        elif self._data:
            sought = self._misnamed_answers() if outputs_are_real else {}
        elif self._sample.has_no_score and self._awaits_a_rare_field():
            return None
        else:
            sought = self._absent or self._attributes
            if scores_errors and _only_seeks_failures(sought):
                return None  # it checks for errors, and these runs had none
        return self._remark("no_data", "Its result rests on no data: it reads", sought)

    def absent_fields(self, source: str) -> Remark | None:
        """Leaves out evalsmith's own readers, which try every known message format by design."""
        if not self._absent:
            return None
        library = library_lines()
        in_library = {number for number, text in enumerate(lines_of(source), 1) if text in library}
        absent = {path: line for path, line in self._absent.items() if line not in in_library}
        return self._remark("absent_field", "It also reads", absent)

    def _of_kind(self, kind: str) -> LineByPath:
        return {lookup.path: lookup.line for lookup in self._lookups if lookup.kind == kind}

    def _awaits_a_rare_field(self) -> bool:
        """Whether all that it lacks may be in other runs: fields of the application's, and no slip for one here."""
        in_the_data = all(len(path) > 1 and path[0] in ("inputs", "outputs", "feedback_stats") for path in self._absent)
        has_a_slip = any(self._near_match(path) or names_an_answer(path[-1]) for path in self._absent)
        return in_the_data and not has_a_slip and not self._attributes

    def _misnamed_answers(self) -> LineByPath:
        """Reading the request does not excuse a misspelt or misnamed answer."""
        if any(path[0] == "outputs" for path in self._data):
            return {}
        outputs = {path: line for path, line in self._absent.items() if path[0] == "outputs"}
        return {path: line for path, line in outputs.items() if self._near_match(path) or names_an_answer(path[-1])}

    def _remark(self, kind: str, lead: str, sought: LineByPath) -> Remark | None:
        if not sought:
            return None
        paths = sorted(sought, key=lambda path: not self._near_match(path))  # likely misspellings first
        names = ", ".join(map(_shown, paths[:FIELDS_NAMED]))
        if len(paths) > FIELDS_NAMED:
            names += " and others"
        why, fix = self._why_and_fix(paths[0])
        message = mask(f"{lead} {names}, {why}.")
        return Remark(kind=kind, message=message, fix=mask(fix), run_id=self._sample.first_id, line=sought[paths[0]])

    def _why_and_fix(self, path: FieldPath) -> tuple[str, str]:
        if advice := advice_on(path, self._sample.runs):
            return "which a rule does not pass", advice
        if path not in self._absent:
            return "but as an attribute", f"LangSmith passes dicts: write .get({path[-1]!r})."
        if advice := self._route_to_a_child(path):
            return "which no root run has", advice
        why = "which no trace has" if len(path) > 1 or path[0] in STATISTICS else "which LangSmith does not pass"
        neighbours = ", ".join(_neighbours(path, self._sample.runs)[:NEIGHBOURS_NAMED])
        if not neighbours:
            return why, "Read a field that the traces have."
        fix = f"{_shown(path[:-1]) or 'The run'} has: {neighbours}."
        if near_match := self._near_match(path):
            fix = f"Did you mean {near_match}? {fix}"
        return why, fix

    def _route_to_a_child(self, path: FieldPath) -> str | None:
        if path[0] not in ("inputs", "outputs") or self._near_match(path):
            return None
        as_a_judge_maps_it = ".".join([path[0].removesuffix("s"), *path[1:]])
        return advice_on_path(as_a_judge_maps_it, self._sample.runs)

    def _near_match(self, path: FieldPath) -> str | None:
        matches = get_close_matches(path[-1].lower(), _neighbours(path, self._sample.runs), n=1, cutoff=0.8)
        return matches[0] if matches else None


def _without(paths: LineByPath, others: LineByPath) -> LineByPath:
    return {path: line for path, line in paths.items() if path not in others}


def _parents(path: FieldPath) -> list[FieldPath]:
    return [path[:length] for length in range(len(path))]


def _is_data(path: FieldPath) -> bool:
    """A run's or an example's own keys are always there, and serve as guards: `outputs` alone is not yet data."""
    steps = path[1:] if path[0] == "example" else path
    return len(steps) > 1 or path[-1] == "*" or path[0] in STATISTICS


def _only_seeks_failures(sought: LineByPath) -> bool:
    return all(_ABOUT_FAILURE.search(path[-1]) for path in sought if path[0] in ("inputs", "outputs"))


def _neighbours(path: FieldPath, runs: list[Run]) -> list[str]:
    """The fields that the runs do have where this one was sought."""
    is_in_example = len(path) > 1 and path[0] == "example"
    values: list[Any]
    if is_in_example:
        values = [{"example": {"inputs": run["inputs"], "outputs": run.get("reference_outputs")}} for run in runs]
    else:
        values = [hosted_view(run, statistics=False) | statistics_of(run) for run in runs]
    for step in path[:-1]:
        values = [child for value in values for child in _children(value, step)]
    names = [name for value in values if isinstance(value, dict) for name in value]
    return list(dict.fromkeys(names))[:MAX_NEIGHBOURS]


def _children(value: Any, step: str) -> list[Any]:
    if isinstance(value, dict):
        return [value.get(step)]
    return value if isinstance(value, list) and step == "*" else []


def _shown(path: FieldPath) -> str:
    return ".".join(path).replace(".*", "[*]")
