"""What people have said in LangSmith of the runs that an evaluator scored."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple

from ..common import progress
from ..common.records import Json
from ..common.together import together
from .api import NO_SUCH_ROUTE, PAGE_SIZE, Api, Refused
from .feedback import IN_THE_UI, PATH, ProjectFeedback
from .queues import review_key
from .run_query import run_rows
from .runs import LONGEST_WINDOW_DAYS
from .targets import Target

SETTLED = ".final"
"""Ends the key under which LangSmith stores how reviewers settled a disagreement."""
MOST_SCORES, MOST_FAILURES = 20_000, 10_000
"""No filter finds a correction, so the scores themselves are read. Each takes 200 of a minute's 2,000 requests."""
_AGES_IN_DAYS = (0, 1, 2, 4, 8, 16, LONGEST_WINDOW_DAYS)


def correction_in(row: Json) -> Json:
    """The API also allows plain text there, which is no verdict."""
    correction = row.get("correction")
    return correction if isinstance(correction, dict) else {}


def result_in(given: Json, *, has_categories: bool) -> tuple[float | None, str | None]:
    """The score or the category of a person's feedback or correction."""
    score, value = given.get("score"), given.get("value")
    if has_categories and isinstance(value, str):
        return None, value  # the UI sends a category's number too
    return (float(score) if isinstance(score, int | float) else None), None


class PartRead(NamedTuple):
    """How far a search of too many scores went."""

    scores: int
    whole_days: int
    """Every score given in this many of the last days is among them."""
    failures: int
    """The newest failing runs, whose scores were read too."""
    has_every_failure: bool


class FeedbackRead(NamedTuple):
    rows: list[Json]
    part: PartRead | None = None
    """None if nothing was left unread."""


@dataclass
class FeedbackSearch:
    """For the scores under an evaluator's `key`, and the answers in the queue of its `name`."""

    api: Api
    project: Target
    name: str
    key: str
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    def on_runs(self, run_ids: Collection[str]) -> FeedbackRead:
        return FeedbackRead(list(self._window.rows_on(filter(None, run_ids), self._keys)))

    def everywhere(self, failing: Callable[[], str | None]) -> FeedbackRead:
        """`failing` gives the filter of the runs that it fails, if that is needed."""
        if (rows := self._if_one_page()) is not None:
            return FeedbackRead(rows)
        progress.report(f"Looking for corrections of {self.name}")
        if not self._window.has_more_than(MOST_SCORES, self._keys):
            return FeedbackRead(list(self._window.rows(self._keys)))
        scores, whole_days = self._newest_scores()
        failures = self._failures(failing())
        rows = self._with_what_people_added(scores, (failures or [])[:MOST_FAILURES])
        has_every_failure = failures is not None and len(failures) <= MOST_FAILURES
        part = PartRead(len(scores), whole_days, min(len(failures or []), MOST_FAILURES), has_every_failure)
        return FeedbackRead(rows, part if whole_days < LONGEST_WINDOW_DAYS else None)

    def added_by_people(self) -> FeedbackRead:
        """Their answers and their own feedback, without the long search for scores that they corrected."""
        rows = self._if_one_page()
        return FeedbackRead(self._with_what_people_added([], []) if rows is None else rows)

    def _if_one_page(self) -> list[Json] | None:
        first: list[Json] = self.api.get(PATH, session=self.project.id, key=self._keys, limit=PAGE_SIZE)
        return first if len(first) < PAGE_SIZE else None

    def _with_what_people_added(self, scores: list[Json], run_ids: list[str]) -> list[Json]:
        """And with the scores on these runs."""
        answers, own = together(
            lambda: list(self._window.rows(self._answer_keys)),
            lambda: list(self.api.by_offset(PATH, session=self.project.id, key=self.key, source=IN_THE_UI)),
        )
        # Whoever answered on a run may have corrected its score too, and the later word wins.
        wanted = {*run_ids, *(row["run_id"] for row in (*answers, *own) if row.get("run_id"))}
        older = self._window.rows_on(sorted(wanted - {row.get("run_id") for row in scores}), [self.key])
        return list({row["id"]: row for row in (*answers, *own, *scores, *older)}.values())

    def _newest_scores(self) -> tuple[list[Json], int]:
        """And how many days they cover in full. By spans of time, since the order of a list is not documented."""
        rows: list[Json] = []
        for youngest, oldest in pairwise(_AGES_IN_DAYS):
            rows += islice(self._aged(youngest, oldest).rows([self.key]), MOST_SCORES - len(rows))
            if len(rows) == MOST_SCORES:
                return rows, youngest
        return rows, LONGEST_WINDOW_DAYS

    def _failures(self, failing: str | None) -> list[str] | None:
        """The newest first, and one more than will be read. None where they cannot be listed."""
        if failing is None:
            return None
        try:
            rows = run_rows(self.api, self.project, MOST_FAILURES + 1, ["id"], since=self._window.since, filter=failing)
            return [row["id"] for row in rows]
        except Refused as refusal:  # not every server can filter on a category
            if refusal.status not in NO_SUCH_ROUTE:
                raise
            return None

    def _aged(self, youngest: int, oldest: int) -> ProjectFeedback:
        until = self.now - timedelta(youngest) if youngest else self.now + timedelta(1)  # our clock may be behind
        return ProjectFeedback(self.api, self.project, self.now - timedelta(oldest), until)

    @property
    def _window(self) -> ProjectFeedback:
        return self._aged(0, LONGEST_WINDOW_DAYS)

    @property
    def _keys(self) -> list[str]:
        return [self.key, *self._answer_keys]

    @property
    def _answer_keys(self) -> list[str]:
        return [review_key(self.name), review_key(self.name) + SETTLED]
