"""A project's feedback: who gave it, and when its run started."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import batched
from typing import NamedTuple

from ..common.records import Json
from ..traces.run import moment
from .api import PAGE_SIZE, Api
from .runs import starts_by_id
from .scores import feedback_error
from .targets import Target

PATH = "/api/v1/feedback"
IN_THE_UI = "app"
NOT_EVALUATORS = (IN_THE_UI, "api")
"""The sources of a person in LangSmith's site, and of the application's own code."""
RUNS_A_QUERY = 50


class GivenScore(NamedTuple):
    """What an evaluator gave one run or thread, under one key."""

    run_id: str
    """Empty for a thread's feedback that names no run."""
    start: datetime
    """Of the run, so that a backfill is spread over the days that it covers."""
    key: str
    score: float | None = None
    value: str | None = None
    error: str | None = None
    thread_id: str | None = None
    is_corrected: bool = False


def kind_of_source(row: Json) -> str | None:
    source: Json = row.get("feedback_source") or {}
    return source.get("type")


def is_from_an_evaluator(row: Json) -> bool:
    return kind_of_source(row) not in NOT_EVALUATORS


def rule_named_in(row: Json) -> str | None:
    return ((row.get("feedback_source") or {}).get("metadata") or {}).get("rule_id")


@dataclass
class ProjectFeedback:
    api: Api
    project: Target
    since: datetime
    until: datetime = field(default_factory=lambda: datetime.now(UTC))
    """Fixed, so that feedback which arrives meanwhile does not shift the pages."""
    _starts: dict[str, datetime] = field(default_factory=dict)

    def has_more_than(self, count: int, keys: Collection[str]) -> bool:
        return bool(self.api.get(PATH, limit=1, offset=count, **self._match(keys)))

    def rows(self, keys: Collection[str]) -> Iterator[Json]:
        return self.api.by_offset(PATH, **self._match(keys))

    def one_page(self) -> list[Json]:
        """Of what rules have written, under any key."""
        return list(self.api.get(PATH, limit=PAGE_SIZE, source="auto_eval", **self._match(())))

    def runs_rated_by_others(self, keys: Collection[str]) -> set[str]:
        rows = self.api.by_offset(PATH, source=list(NOT_EVALUATORS), **self._match(keys))
        return {row["run_id"] for row in rows if row.get("run_id") and not is_from_an_evaluator(row)}

    def rows_on(self, run_ids: Iterable[str], keys: Collection[str] = ()) -> Iterator[Json]:
        for some in batched(run_ids, RUNS_A_QUERY):
            yield from self.api.by_offset(PATH, run=list(some), session=self.project.id, key=sorted(keys) or None)

    def dated(self, rows: Iterable[Json]) -> list[GivenScore]:
        """The latest row for each run and key, if the run is still there and started within the period."""
        latest: dict[tuple[str, str], tuple[datetime, bool, GivenScore]] = {}
        for row in rows:
            created = moment(row.get("created_at") or self.until.isoformat())
            place = (row.get("run_id") or row["id"], row["key"])
            if place not in latest or created > latest[place][0]:
                needs_start = bool(row.get("run_id")) and not row.get("start_time")
                latest[place] = created, needs_start, _given(row, created)
        undated = {given.run_id for _, needs_start, given in latest.values() if needs_start} - self._starts.keys()
        self._starts |= starts_by_id(self.api, self.project, sorted(undated), self.since)
        results = []
        for _, needs_start, given in latest.values():
            start = self._starts.get(given.run_id) if needs_start else given.start
            if start and start >= self.since:
                results.append(given._replace(start=start.astimezone(UTC)))
        return results

    def _match(self, keys: Collection[str]) -> Json:
        period = {"min_created_at": self.since.isoformat(), "max_created_at": self.until.isoformat()}
        return {"session": self.project.id, "key": sorted(keys) or None, **period}


def _given(row: Json, created: datetime) -> GivenScore:
    score, value = row.get("score"), row.get("value")
    return GivenScore(
        run_id=row.get("run_id") or "",
        start=moment(row["start_time"]) if row.get("start_time") else created,
        key=row["key"],
        score=None if score is None else float(score),
        value=None if value is None else str(value),
        error=feedback_error(row),
        thread_id=row.get("feedback_thread_id"),
        is_corrected=bool(row.get("correction")),
    )


def given_in_statistics(run: Json, key: str) -> GivenScore | None:
    """From a run's `feedback_stats`. None where they blend several rows, which must then be read."""
    stats = run["feedback_stats"][key]
    errors, values, score = stats.get("errors") or 0, stats.get("values") or {}, stats.get("avg")
    results = max(stats.get("n") or 0, sum(values.values())) if values or score is not None else 0
    if results + errors > 1:
        return None
    start = moment(run["start_time"]).astimezone(UTC)
    return GivenScore(run["id"], start, key, score, next(iter(values), None), error="" if errors else None)
