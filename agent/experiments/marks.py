"""What one evaluator made of each example, whether it ran here or in LangSmith, now or earlier."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..common.records import Json
from ..evaluators.paths import is_blank
from ..evaluators.scales import Score
from ..workspace.feedback import IN_THE_UI, kind_of_source
from ..workspace.score_notes import ScoreNotes
from ..workspace.scores import feedback_error


class ExampleMark(NamedTuple):
    """With no score, category or fault, the evaluator does not apply to the example."""

    score: Score | None = None
    value: str | None = None
    comment: str = ""
    fault: Literal["agent", "evaluator"] | None = None
    """Which of them failed. An evaluator may still have scored a run that crashed."""

    @property
    def is_scored(self) -> bool:
        return self.score is not None or self.value is not None

    def after_crash(self, error: str) -> "ExampleMark":
        return self._replace(fault="agent", comment=error.strip().partition("\n")[0])

    def given(self, outputs: Json | None, reference: Json | None) -> "ExampleMark":
        """Many evaluators pass over an empty output, or find no fault in it, which flatters an agent gone silent."""
        is_wanted = bool(reference) and _is_empty(reference)
        if self.fault or is_wanted or not _is_empty(outputs):
            return self
        if not self.is_scored:
            return self.after_crash("The agent's output was empty, and got no score.")
        returned_none = not outputs or ("output" in outputs and outputs["output"] is None)
        return self.after_crash("The agent returned nothing.") if returned_none else self


def _is_empty(outputs: Json | None) -> bool:
    return all(map(is_blank, (outputs or {}).values()))


type Marks = dict[str, ExampleMark]
"""By the example's id."""


def mark_in(row: Json, notes: ScoreNotes) -> ExampleMark:
    """Of a feedback row."""
    if error := feedback_error(row):
        return ExampleMark(comment=error, fault="evaluator")
    score, value, comment = row.get("score"), row.get("value"), row.get("comment") or ""
    if score is None:
        return ExampleMark(value=None if value is None else str(value), comment=comment)
    if not notes.is_in_range(score):
        return ExampleMark(comment=f"Its score, {score:g}, is outside its range.", fault="evaluator")
    return ExampleMark(score, comment=comment)


def newest_rows(rows: Iterable[Json]) -> dict[tuple[str, str], Json]:
    """By key and run id, without what people entered in LangSmith's own pages."""
    automatic = [row for row in rows if kind_of_source(row) != IN_THE_UI]
    automatic.sort(key=lambda row: row.get("created_at") or "")
    return {(row["key"], row.get("run_id") or ""): row for row in automatic}
