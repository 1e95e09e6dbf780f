"""Whether an evaluator's definition, its model or its rule changed at about the time of a rise.

LangSmith keeps only the time of the last save, and a prompt's commits. Earlier reports add what they saw.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from ..common.records import Json
from ..evaluators.manifest import model_name, read_manifest
from ..traces.masking import preview
from ..workspace.api import Api
from ..workspace.prompts import commits_of, manifest_at
from .history import Sighting
from .live import LiveRule
from .records import Cause
from .timing import NEAR, day_of, is_near

SETTING_LENGTH = 120

type _Subject = Literal["definition", "model", "rule"]

_NOUNS = {"definition": "The evaluator", "model": "The evaluator", "rule": "Its rule"}


@dataclass
class Edits:
    api: Api
    live: LiveRule
    since: date
    """The day of the rise."""
    sightings: Mapping[date, Sighting]

    def causes(self) -> list[Cause]:
        saved = self.live.hosted or self.live.rule
        definition = self._cause("definition", saved, lambda seen: {"definition": seen.definition})
        rule = self._cause("rule", self.live.rule, lambda seen: seen.rule)
        if not self.live.definition.has_prompt:
            return [definition, rule]
        model = self._cause("model", saved, lambda seen: {"model": seen.model})
        return [*self._with_commits(definition, model), rule]

    def _cause(self, subject: _Subject, saved: Json, settings_of: Callable[[Sighting], dict[str, str]]) -> Cause:
        by_time = self._by_time(subject, saved)
        days = self._days_around()
        if by_time.finding == "clear" or not days:
            return by_time
        first = settings_of(self.sightings[days[0]])
        for day in days[1:]:
            if (later := settings_of(self.sightings[day])) != first:
                unchanged_on = days[days.index(day) - 1]
                is_then = unchanged_on >= self.since - NEAR or by_time.finding == "suspect" or is_near(day, self.since)
                text = f"{_difference(first, later)} between the reports of {unchanged_on} and {day}."
                return Cause(subject=subject, finding="suspect" if is_then else "unknown", text=text)
        text = f"Its {subject} was the same in each report from {days[0]} to {days[-1]}."
        return Cause(subject=subject, finding="clear", text=text)

    def _days_around(self) -> list[date]:
        """Of the reports from the last one before the rise to the first one after it. Empty if none came before."""
        days = sorted(self.sightings)
        before = [day for day in days if day < self.since - NEAR]
        during = [day for day in days if is_near(day, self.since)]
        after = [day for day in days if day > self.since + NEAR]
        return [before[-1], *during, *after[:1]] if before else []

    def _by_time(self, subject: _Subject, saved: Json) -> Cause:
        noun = _NOUNS[subject]
        if not saved.get("updated_at"):
            return Cause(subject=subject, finding="unknown", text=f"LangSmith gives no date for its {subject}.")
        day = day_of(saved["updated_at"])
        if day < self.since - NEAR:
            return Cause(subject=subject, finding="clear", text=f"Its {subject} has not been edited since {day}.")
        if saved["updated_at"] == saved.get("created_at") and self._backfill_spans_the_rise:
            text = f"Its {subject} has never been edited, and a backfill gave the earlier scores."
            return Cause(subject=subject, finding="clear", text=text)
        if not is_near(day, self.since):
            text = f"{noun} was last saved on {day}, after the rise, which hides any earlier change to the {subject}."
            return Cause(subject=subject, finding="unknown", text=text)
        if subject == "model":
            text = f"Whether the save on {day} changed its model, now {self._model}, is not recorded."
            return Cause(subject=subject, finding="unknown", text=text)
        text = f"{noun} was saved on {day}, about when the rise began. LangSmith does not record what changed."
        return Cause(subject=subject, finding="suspect", text=text)

    @property
    def _backfill_spans_the_rise(self) -> bool:
        start = self.live.rule.get("backfill_from")
        return start is not None and day_of(start) < self.since

    @property
    def _model(self) -> str:
        return preview(self.live.definition.model_name, SETTING_LENGTH)

    def _with_commits(self, definition: Cause, model: Cause) -> tuple[Cause, Cause]:
        """A judge that follows a tag changes with its prompt, though the evaluator itself is never saved."""
        judge = self.live.hosted.get("llm_evaluator") or {}
        if not (handle := judge.get("prompt_repo_handle")):
            return definition, model
        commits = [commit for commit in commits_of(self.api, handle) if commit.get("created_at")]
        reference = judge.get("commit_hash_or_tag") or "latest"
        is_pinned = any(commit["commit_hash"].startswith(reference) for commit in commits)
        near = [commit for commit in commits if is_near(day_of(commit["created_at"]), self.since)]
        earlier = [commit for commit in commits if day_of(commit["created_at"]) < self.since - NEAR]
        if not (near and earlier) or (is_pinned and definition.finding == "clear"):
            return definition, model
        (old_prompt, old_model), (new_prompt, new_model) = (
            read_manifest(manifest_at(self.api, handle, commit["commit_hash"]) or {})
            for commit in (earlier[0], near[0])
        )
        commit = f"The prompt's commit of {day_of(near[0]['created_at'])}"
        if old_prompt != new_prompt:
            definition = Cause(subject="definition", finding="suspect", text=f"{commit} changed its rubric or schema.")
        if old_model != new_model:
            old, new = (
                preview(model_name(each) if each else "none", SETTING_LENGTH) for each in (old_model, new_model)
            )
            change = f"its model from {old} to {new}" if old != new else f"the settings of its model, {new}"
            model = Cause(subject="model", finding="suspect", text=f"{commit} changed {change}.")
        elif new_model and model.finding == "unknown":
            model = Cause(subject="model", finding="clear", text=f"{commit} left its model as it was.")
        return definition, model


def _difference(before: dict[str, str], after: dict[str, str]) -> str:
    if "definition" in before:
        return "Its definition changed"
    changes = [
        f"{name.replace('_', ' ')} went from {preview(old, SETTING_LENGTH)} to {preview(after[name], SETTING_LENGTH)}"
        for name, old in before.items()
        if old != after[name]
    ]
    return f"Its {' and its '.join(changes)}"
