"""Decides, once for a group of runs, where each role is read from."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ...common.records import Json
from ..records import Run
from . import scores
from .grounding import places_of_documents
from .kinds import may_open
from .places import Place
from .portable import text_of
from .survey import CALLS_AT_ANY_DEPTH, MessagePlaces, Survey

MAX_VOTERS = 60
MAX_PLACES = 3


class Settlement:
    """Ranking a run's fields is the costly step, so only a few runs vote, and those that the winner does not fit.

    Each role is settled when it is first asked for. `layout.py` writes the same rules of reading as Python source.
    """

    def __init__(self, runs: Sequence[Run], answer_path: str | None = None) -> None:
        self.answer_path = answer_path
        self.surveys = [Survey(run, answer_path) for run in runs]
        self.voters = _some(self.surveys)
        self._surveys_by_identity = {id(survey.run): survey for survey in self.surveys}
        self._places: dict[str, list[Place]] = {}
        self._misfits: dict[str, list[Survey]] = {}
        self._holds_turns: dict[Place, bool] = {}

    def survey_of(self, run: Run) -> Survey:
        return self._surveys_by_identity.get(id(run)) or Survey(run, self.answer_path)

    def places(self, role: str) -> list[Place]:
        """Where the role is read from. The first that holds something counts."""
        if role not in self._places:
            self._places[role] = self._settle_listed_calls() if role == "tools" else self._settle_text(role)
            if role == "context" and not self._places[role]:
                self._places[role] = places_of_documents(self.voters)[:MAX_PLACES]
        return self._places[role]

    def text(self, survey: Survey, role: str) -> str:
        for place in self.places(role):
            text = self.text_at(survey, place)
            if text:
                return text
        return ""

    def text_at(self, survey: Survey, place: Place) -> str:
        if self.holds_earlier_replies(place):
            return survey.text_at(place, self.text(survey, "request"))
        return survey.text_at(place)

    def calls(self, survey: Survey) -> list[Json]:
        """Those in the run's own fields."""
        calls = self.calls_in_messages(survey)
        for place in self.places("tools"):
            calls = calls or place.read(survey.run)
        return calls

    def calls_in_messages(self, survey: Survey) -> list[Json]:
        for places in self.call_places:
            calls = self._calls_at(survey, places)
            if calls:
                return calls
        return []

    def holds_earlier_replies(self, place: Place) -> bool:
        """A field that has the user's messages too will, in a thread, have the replies of earlier turns."""
        if place.reader != "last_reply":
            return False
        if place not in self._holds_turns:
            self._holds_turns[place] = any(_user_speaks(place, survey) for survey in self.surveys)
        return self._holds_turns[place]

    @cached_property
    def conversations(self) -> list[MessagePlaces]:
        """Each way in which the runs hold their messages, the most usual first."""
        return _by_frequency(survey.conversation for survey in self._witnesses if survey.conversation)

    @cached_property
    def call_places(self) -> list[MessagePlaces]:
        """The messages that are searched for tool calls. The first that hold any count."""
        talking = [survey for survey in self._witnesses if survey.conversation]
        candidates = _by_frequency(self._without_repeats(survey) for survey in talking)
        useful = []
        without_calls = self.surveys
        for places in candidates[:MAX_PLACES]:
            still_without = [survey for survey in without_calls if not self._calls_at(survey, places)]
            if len(still_without) < len(without_calls):
                useful.append(places)
            without_calls = still_without
        return useful or candidates[:1]

    def _settle_text(self, role: str) -> list[Place]:
        """The place that most runs use, then any sure place of the runs that it does not fit."""
        winners = _favourites(self.voters, role) or _favourites(self.surveys, role)
        if not winners:
            self._misfits[role] = []
            return []
        main = winners[0]
        misfits = [survey for survey in self.surveys if not self._fits(survey, role, main)]
        self._misfits[role] = misfits
        sure = [survey for survey in misfits if max(survey.candidates(role).values(), default=0) > scores.CONFIDENT]
        others = [place for place in _favourites(sure, role) if place != main]
        places = [main, *others][:MAX_PLACES]
        places = [place for place in places if not self._is_superseded(place, places, role)]
        places = sorted(places, key=lambda place: _would_hide_another(place, places))
        return [self._narrowed(place, role) if _would_hide_another(place, places) else place for place in places]

    def _narrowed(self, outer: Place, role: str) -> Place:
        """A field may be plain text in some runs and an object in others. A blank object is not then printed whole."""
        plain = Place(outer.steps, "plain_text")
        users = [survey for survey in self.surveys if survey.best(role) == outer]
        return plain if all(survey.text_at(plain) == survey.text_at(outer) for survey in users) else outer

    def _fits(self, survey: Survey, role: str, place: Place) -> bool:
        """Whether the place has text in this run, other than JSON printed whole that has a better place inside."""
        text = self.text_at(survey, place)
        if place.reader == "as_text" and may_open(text):
            best = survey.best(role)
            return best is None or not place.contains(best)
        return bool(text)

    def _is_superseded(self, place: Place, places: list[Place], role: str) -> bool:
        """`text_of` reads plain text too. Behind it, `as_text` would print a blank stream as `["", ""]`."""
        in_pieces = Place(place.steps, "text_of")
        if place.reader != "as_text" or in_pieces not in places:
            return False
        unread = [survey for survey in self.surveys if not survey.text_at(in_pieces)]
        return not any(survey.best(role) == place and survey.text_at(place) for survey in unread)

    def _settle_listed_calls(self) -> list[Place]:
        """Where the runs whose messages show no call list their calls."""
        without_calls = [survey for survey in self.surveys if not self.calls_in_messages(survey)]
        places = _favourites(without_calls, "tools")
        if CALLS_AT_ANY_DEPTH in places:
            places.remove(CALLS_AT_ANY_DEPTH)
            # A search at any depth could not tell the calls of earlier turns from this turn's.
            if not any(survey.calls_in(each) for survey in without_calls for each in self.conversations):
                places.append(CALLS_AT_ANY_DEPTH)
        return places[:MAX_PLACES]

    @cached_property
    def _witnesses(self) -> list[Survey]:
        """The voters, and the runs that have their request or answer somewhere else."""
        witnesses = list(self.voters)
        for role in ("request", "answer"):
            self.places(role)
            witnesses += self._misfits[role]
        return list(dict.fromkeys(witnesses))

    def _calls_at(self, survey: Survey, places: MessagePlaces) -> list[Json]:
        return survey.calls_in(places, self.text(survey, "request"))

    def _without_repeats(self, survey: Survey) -> MessagePlaces:
        """Where the messages that came out repeat the request, those that went in add nothing."""
        last = survey.conversation[-1]
        if self.text(survey, "request") in _user_texts(last, survey):
            return (last,)
        return survey.conversation


def _some(surveys: list[Survey]) -> list[Survey]:
    """Uniform, the same each time, and in order."""
    if len(surveys) <= MAX_VOTERS:
        return surveys
    return [surveys[index] for index in sorted(random.Random(0).sample(range(len(surveys)), MAX_VOTERS))]


def _favourites(surveys: Iterable[Survey], role: str) -> list[Place]:
    """The best place of each run, the most usual first."""
    best = (survey.best(role) for survey in surveys)
    return _by_frequency(place for place in best if place)


def _by_frequency[T](items: Iterable[T]) -> list[T]:
    return [item for item, _ in Counter(items).most_common()]


def _would_hide_another(place: Place, places: Sequence[Place]) -> bool:
    """`as_text` prints anything, so where one field takes two forms it must be tried last."""
    return place.reader == "as_text" and any(place.contains(other) for other in places)


def _user_speaks(place: Place, survey: Survey) -> bool:
    return any(speaker == "user" for speaker, _ in survey.messages_at([place]))


def _user_texts(place: Place, survey: Survey) -> Iterator[str]:
    """The latest first."""
    return (text_of(fields) for speaker, fields in reversed(survey.messages_at([place])) if speaker == "user")
