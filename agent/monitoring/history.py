"""What earlier reports saw, since LangSmith deletes traces after 14 days and keeps no history of a rule.

It holds counts and settings, and nothing from a trace. Without it a report covers what LangSmith still has.
"""

from datetime import date, timedelta
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from ..common.files import private_folder, read_text, write_whole
from ..common.records import Data, fingerprint
from ..errors import BadInput
from ..workspace.runs import LONGEST_WINDOW_DAYS
from .live import LiveRule
from .records import DailyScores
from .tally import KeyTally

FORMAT = 1
BASE_RETENTION = timedelta(days=14)
_RULE_SETTINGS = ("filter", "trace_filter", "tree_filter", "thread_filter", "sampling_rate")


class Sighting(Data):
    """A rule and its evaluator, as a report found them."""

    definition: str
    model: str
    rule: dict[str, str]

    @classmethod
    def of(cls, live: LiveRule) -> Self:
        settings = {name: str(live.rule.get(name) or "none") for name in _RULE_SETTINGS}
        return cls(definition=live.definition.fingerprint, model=live.definition.model_name, rule=settings)


class History(Data):
    format: int = FORMAT
    counts: dict[str, list[DailyScores]] = {}
    """By rule, key and grading: counts made under another threshold cannot be compared."""
    sightings: dict[str, dict[date, Sighting]] = {}
    """By rule."""

    @classmethod
    def read(cls, root: Path, project_id: str) -> Self:
        path = root / ".evalsmith" / "reports" / _file_name(project_id)
        if not path.exists():
            return cls()
        advice = "Remove it to report from what LangSmith still has"
        try:
            history = cls.model_validate_json(read_text(path))
        except ValidationError:
            raise BadInput(f"{path} is damaged, or from a newer evalsmith. {advice}.") from None
        if history.format != FORMAT:
            raise BadInput(f"{path} is from a newer evalsmith. {advice}, or upgrade.")
        return history

    def write(self, root: Path, project_id: str) -> None:
        write_whole(private_folder(root, "reports") / _file_name(project_id), self.model_dump_json())

    def completed(self, live: LiveRule, key: str, tally: KeyTally, since: date, today: date) -> list[DailyScores]:
        """The tally's days, and the kept counts of those before `since` or whose traces have expired."""
        series = fingerprint(live.id, key, tally.notes, tally.has_verdicts)
        days = {day.date: day for day in tally.daily}
        oldest = today - timedelta(days=LONGEST_WINDOW_DAYS)
        for kept in self.counts.get(series, []):
            has_shrunk = kept.date not in days or days[kept.date].scored < kept.scored
            has_expired = has_shrunk and kept.date <= today - BASE_RETENTION
            if kept.date >= oldest and (has_expired or kept.date < since):
                days[kept.date] = kept
        self.counts[series] = [days[when] for when in sorted(days)]
        return self.counts[series]

    def sight(self, live: LiveRule, today: date) -> None:
        seen = self.sightings.get(live.id, {}) | {today: Sighting.of(live)}
        self.sightings[live.id] = {day: seen[day] for day in sorted(seen)[-LONGEST_WINDOW_DAYS:]}


def _file_name(project_id: str) -> str:
    return f"{fingerprint(project_id)}.json"
