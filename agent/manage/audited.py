"""One live rule under audit, and what can be said of it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from pydantic import Field

from ..common.records import Data, Json
from ..evaluators.grading import Outcome
from ..evaluators.spec import RESERVED_NAMES
from ..evaluators.units import Unit
from ..traces.records import Run
from ..traces.run import moment
from ..workspace.api import Api
from ..workspace.definitions import Definition, inline_definition, saved_definition
from ..workspace.evaluators import our_mark
from ..workspace.rules import is_on, target_of, unit_of
from ..workspace.runs import feedback
from ..workspace.score_notes import ScoreNotes, configured_notes, notes_on
from ..workspace.scores import Scores, feedback_error, outcome_of, scores_in
from ..workspace.targets import Target, target_by_id

TREND_DAYS = 14
FEEDBACK_READ = 1000
_RETURNED_KEY = re.compile(
    r"""
    (?: return \s* \{ \s* (?!["']key["'])   # return {"tone": ...
      | \bkey ["']? \s* : \s*               # {"key": "tone", ...
    )
    ["'] ([^"'\n]+) ["']
    """,
    re.VERBOSE,
)


def live_definition(api: Api, rule: Json, hosted: Json) -> Definition | None:
    """A judge written into its rule has its prompt only there."""
    is_saved = hosted.get("code_evaluator") or (hosted.get("llm_evaluator") or {}).get("prompt_repo_handle")
    return saved_definition(api, hosted) if is_saved else inline_definition(api, rule)


class AuditRemark(Data):
    rule_id: str
    evaluator_id: str | None
    name: str
    kind: str
    problem: str
    fix: str
    is_fault: bool = Field(default=True, exclude=True)


@dataclass
class Audited:
    api: Api
    rule: Json
    hosted: Json
    definition: Definition
    runs: list[Run] | None
    """What its rule would score today: runs, threads or trajectories. None if LangSmith cannot read the filter."""

    @property
    def target(self) -> Target:
        return target_of(self.rule)

    @property
    def unit(self) -> Unit:
        return unit_of(self.rule)

    @cached_property
    def notes(self) -> ScoreNotes:
        """What its scores mean, as far as the workspace says."""
        if noted := notes_on(self.hosted):
            return noted
        scored_keys = {row["key"] for row in self.feedback if row.get("score") is not None}
        if our_mark(self.hosted) or len(scored_keys) != 1:  # one key's config says nothing of another's scores
            return ScoreNotes()
        return configured_notes(self.api, scored_keys.pop()) or ScoreNotes()

    @cached_property
    def scores(self) -> Scores:
        return scores_in(self.feedback, self.notes)

    @property
    def is_enabled(self) -> bool:
        return is_on(self.rule)

    @cached_property
    def keys(self) -> set[str]:
        """Those that its feedback could be stored under."""
        stated = self.definition.score_keys
        returned = [] if stated else _RETURNED_KEY.findall(self.definition.text)
        known = {*(self.hosted.get("feedback_keys") or []), *stated, *returned}
        return (known - {"key", "comment"} if stated else known - RESERVED_NAMES) | {self.rule["display_name"]}

    @cached_property
    def feedback_rows(self) -> list[Json]:
        if self.target.kind == "dataset":
            return []
        since = (datetime.now(UTC) - timedelta(days=TREND_DAYS)).isoformat()
        return feedback(self.api, FEEDBACK_READ, key=sorted(self.keys), session=self.target.id, min_created_at=since)

    @cached_property
    def feedback(self) -> list[Json]:
        """Without those that record the evaluator's own errors."""
        return [row for row in self.feedback_rows if not feedback_error(row)]

    @property
    def is_retention_locked(self) -> bool:
        """The project itself extends retention, so the rule's setting costs nothing."""
        return target_by_id(self.api, "project", self.target.id).extends_retention

    def outcome(self, reply: float | str) -> Outcome:
        return outcome_of(self.notes, None, reply) if isinstance(reply, str) else outcome_of(self.notes, reply)

    def is_of_this_version(self, time: str | None) -> bool:
        """Whether something from this time came after the evaluator's last edit."""
        edited = self.hosted.get("updated_at")
        return not (edited and time and moment(time) < moment(edited))

    def fault(self, kind: str, problem: str, fix: str, *, unless: object = False) -> AuditRemark:
        """Only a note if `unless` holds."""
        ids = {"rule_id": self.rule["id"], "evaluator_id": self.rule.get("evaluator_id")}
        return AuditRemark(
            **ids, name=self.rule["display_name"], kind=kind, problem=problem, fix=fix, is_fault=not unless
        )
