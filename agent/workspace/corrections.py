"""What people have said in LangSmith of the runs that an evaluator scored."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from ..common.records import Json
from ..common.together import together
from .api import PAGE_SIZE, Api
from .feedback import IN_THE_UI
from .queues import review_key
from .runs import LONGEST_WINDOW_DAYS, feedback
from .targets import Target

SETTLED = ".final"
"""Ends the key under which LangSmith stores how reviewers settled a disagreement."""
MOST_ANSWERS = 1000
MOST_SCORES = 2000
"""No filter finds a correction, so the scores themselves are searched: twenty requests."""
_AGES_IN_DAYS = (0, 1, 4, 16, LONGEST_WINDOW_DAYS)


class FeedbackRead(NamedTuple):
    rows: list[Json]
    is_complete: bool


def feedback_to_search(api: Api, project: Target, name: str, key: str) -> FeedbackRead:
    """The evaluator's scores and people's answers. One request, unless there is more than a page of them."""
    answers = [review_key(name), review_key(name) + SETTLED]
    first: list[Json] = api.get("/api/v1/feedback", session=project.id, key=[key, *answers], limit=PAGE_SIZE)
    if len(first) < PAGE_SIZE:
        return FeedbackRead(first, is_complete=True)
    reviews, by_people, scores = together(
        lambda: feedback(api, MOST_ANSWERS, session=project.id, key=answers),
        lambda: feedback(api, MOST_ANSWERS, session=project.id, key=key, source=IN_THE_UI),
        lambda: _newest_scores(api, project, key),
    )
    rows = {row["id"]: row for row in (*first, *reviews, *by_people, *scores)}
    is_complete = len(scores) < MOST_SCORES and max(len(reviews), len(by_people)) < MOST_ANSWERS
    return FeedbackRead(list(rows.values()), is_complete)


def _newest_scores(api: Api, project: Target, key: str) -> list[Json]:
    """By spans of time, since the order of a list is not documented."""
    now = datetime.now(UTC)
    rows: list[Json] = []
    for youngest, oldest in pairwise(_AGES_IN_DAYS):
        since = (now - timedelta(days=oldest)).isoformat()
        until = (now - timedelta(days=youngest)).isoformat() if youngest else None
        room = MOST_SCORES - len(rows)
        rows += feedback(api, room, session=project.id, key=key, min_created_at=since, max_created_at=until)
    return rows
