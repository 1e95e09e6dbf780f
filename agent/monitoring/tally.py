"""Exact daily counts of one feedback key, and a few of its runs, in memory that does not grow with the traffic."""

import bisect
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache, partial

from ..workspace.feedback import GivenScore
from ..workspace.score_notes import ScoreNotes
from ..workspace.scores import outcome_of
from .records import DailyScores

SAMPLE_SIZE = 100
MOST_CATEGORIES = 50
ERRORS_KEPT = 100
PASSED_OVER_KEPT = 1000


def _lot(run_id: str) -> int:
    """The runs with the lowest lots are a random sample. Every evaluator draws alike, so their samples overlap."""
    return zlib.crc32(run_id.encode())


@dataclass
class _DayTally:
    outcomes: Counter[str] = field(default_factory=Counter)
    numbers: int = 0
    total: float = 0
    samples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Run ids by outcome, in the order of their lots."""


class KeyTally:
    def __init__(self, notes: ScoreNotes, failures_kept: int) -> None:
        self.notes = notes
        self.categories: Counter[str] = Counter()
        self.failures: list[GivenScore] = []
        """The newest, newest first; and so are `errors` and `passed_over`."""
        self.errors: list[GivenScore] = []
        self.passed_over: list[GivenScore] = []
        self.corrected = 0
        self.scored_between: tuple[datetime, ...] = ()
        """The starts of the first and the last run to which it gave a score, if any."""
        self._outcome_of = lru_cache(partial(outcome_of, notes))
        self._failures_kept = failures_kept
        self._days: dict[date, _DayTally] = defaultdict(_DayTally)

    def add(self, given: GivenScore) -> None:
        day = self._days[given.start.date()]
        if given.score is not None and not self.notes.is_in_range(given.score):
            given = given._replace(error=f"It gave {given.score:g}, which is outside its range.")
        if given.error is not None:
            day.outcomes["crashed"] += 1
            _keep_lowest(self.errors, given, ERRORS_KEPT, _age)
            return
        outcome = self._outcome_of(given.score, given.value)
        day.outcomes[outcome] += 1
        self.corrected += given.is_corrected
        if outcome == "not_applicable":
            _keep_lowest(self.passed_over, given, PASSED_OVER_KEPT, _age)
        else:
            first, last = self.scored_between or (given.start, given.start)
            self.scored_between = min(first, given.start), max(last, given.start)
        if given.score is not None:
            day.numbers += 1
            day.total += given.score
        elif given.value is not None:
            has_room = given.value in self.categories or len(self.categories) < MOST_CATEGORIES
            self.categories[given.value if has_room else "(others)"] += 1
        if outcome == "fail":
            _keep_lowest(self.failures, given, self._failures_kept, _age)
        if outcome in ("pass", "fail") and given.run_id:
            _keep_lowest(day.samples[outcome], given.run_id, SAMPLE_SIZE, _lot)

    def count(self, *outcomes: str) -> int:
        return sum(day.outcomes[outcome] for day in self._days.values() for outcome in outcomes)

    @property
    def passed_over_lately(self) -> int:
        """Since its last score."""
        return sum(not self.scored_between or given.start > self.scored_between[-1] for given in self.passed_over)

    @property
    def outcomes_by_day(self) -> dict[date, Counter[str]]:
        return {when: day.outcomes for when, day in self._days.items()}

    @property
    def has_verdicts(self) -> bool:
        """Among numbers that have no threshold, a 0 or a 1 is only another number."""
        return not self.count("scored")

    @property
    def daily(self) -> list[DailyScores]:
        has_verdicts = self.has_verdicts
        days = [
            DailyScores(
                date=when,
                scored=day.outcomes["pass"] + day.outcomes["fail"] + day.outcomes["scored"],
                failed=day.outcomes["fail"] if has_verdicts else None,
                errors=day.outcomes["crashed"],
                mean=day.total / day.numbers if day.numbers else None,
            )
            for when, day in sorted(self._days.items())
        ]
        return [day for day in days if day.scored or day.errors]

    def sample(self, outcomes: Sequence[str], since: date = date.min, before: date = date.max) -> list[str]:
        """The ids of a random sample of the runs with these outcomes."""
        days = [day for when, day in self._days.items() if since <= when < before]
        ids = [run_id for day in days for outcome in outcomes for run_id in day.samples[outcome]]
        return sorted(ids, key=_lot)[:SAMPLE_SIZE]


def _age(given: GivenScore) -> float:
    return -given.start.timestamp()


def _keep_lowest[T](kept: list[T], item: T, most: int, rank: Callable[[T], float]) -> None:
    if len(kept) < most or (kept and rank(item) < rank(kept[-1])):
        bisect.insort(kept, item, key=rank)
        del kept[most:]
