"""A user's rating of a reply, as a log writes it."""

import re
from functools import lru_cache

from ...common.records import Json
from .amounts import NO_AMOUNT
from .columns import snake_case
from .log_notes import LogNotes

_UNREAD = "some ratings under {} were not read. Write each as a number, or as up or down."
_RATING = re.compile(
    r"(user_|customer_)?(rating|stars|csat|satisfaction|thumbs|vote)(_score|_rating)?|user_score|feedback"
)
_RATING_WORDS = {
    **dict.fromkeys(["up", "thumbs_up", "good", "positive", "like", "helpful", "satisfied", "👍"], 1),
    **dict.fromkeys(["down", "thumbs_down", "bad", "negative", "dislike", "not_helpful", "unsatisfied", "👎"], 0),
}
_RATING_NUMBER = re.compile(r"(?P<score>-?\d{1,3}([.,]\d+)?)( ?/ ?5| stars?)?")


@lru_cache(maxsize=1024)
def names_a_rating(key: str) -> bool:
    return bool(_RATING.fullmatch(key))


def ratings_in(fields: Json) -> Json:
    """As LangSmith's `feedback_stats`."""
    ratings = {}
    for key in filter(names_a_rating, fields):
        written = str(fields[key]).strip()
        score: float | None = _RATING_WORDS.get(snake_case(written) or written)
        if number := _RATING_NUMBER.fullmatch(written):
            score = float(number["score"].replace(",", "."))
        if score is not None:
            ratings[key] = {"n": 1, "avg": score}
    return ratings


def note_unread_ratings(run: Json, notes: LogNotes) -> None:
    fields = run["extra"]["metadata"]
    for key in filter(names_a_rating, fields):
        if isinstance(fields[key], str) and fields[key] not in NO_AMOUNT and not ratings_in({key: fields[key]}):
            notes.name(_UNREAD, key)
