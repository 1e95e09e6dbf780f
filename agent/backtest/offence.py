"""Finds the turn of a flagged run at which it went wrong, so that an example need not show "You're welcome"."""

import re
from collections.abc import Sequence

from ..traces.reading.messages import messages_in, text_of
from ..traces.reading.rewording import with_value
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.transcript import Passage, transcript_of
from .tester import Scoring

MOST_CUTS = 60
FEWEST_SHARED_PHRASES = 2


def offending_turn(reading: Reading, comment: str, score: Scoring | None) -> tuple[int, list[Passage], int]:
    """Its first passage's number, its passages, and how many the run has. `score` is given only where it is free."""
    passages = transcript_of(reading)
    replies = [index for index, passage in enumerate(passages) if passage.part == "assistant"]
    at = _first_flagged(reading, replies, score) if score else None
    if at is None:
        at = _spoken_of(passages, comment)
    if at is None:
        at = replies[-1] if replies else len(passages) - 1
    start = next((index for index in range(at, -1, -1) if passages[index].part == "user"), at)
    end = next((index for index in replies if index >= at), at)
    errors = [passage for passage in passages[end + 1 : end + 2] if passage.part == "error"]
    return start + 1, [*passages[start : end + 1], *errors], len(passages)


def _first_flagged(reading: Reading, replies: Sequence[int], score: Scoring) -> int | None:
    """The run is cut after each reply. The reply from which on it is always flagged is the one at fault."""
    cuts = _cut_after_each_reply(reading)[-MOST_CUTS:]
    flags = [result.outcome == "fail" for result in score(cuts)] if len(cuts) > 1 else []
    if all(flags) or not flags[-1]:
        return None
    replies_after = flags[::-1].index(False) - 1
    return replies[-1 - replies_after] if replies_after < len(replies) else None


def _cut_after_each_reply(reading: Reading) -> list[Run]:
    place = reading.conversation[-1] if reading.conversation else None
    messages = place.value(reading.run) if place else None
    if not (place and isinstance(messages, list)):
        return []
    ends = [
        end
        for end, message in enumerate(messages, start=1)
        if any(role == "assistant" and text_of(fields) for role, fields in messages_in(message))
    ]
    return [with_value(reading.run, place, messages[:end]) for end in ends]


def _spoken_of(passages: Sequence[Passage], comment: str) -> int | None:
    """The failed call that the comment names, or else the passage that it quotes most of."""
    for index, passage in enumerate(passages):
        if passage.failed and passage.title and passage.title in comment:
            return index
    said = _phrases(comment)
    shared = {
        n: len(said & _phrases(each.body)) for n, each in enumerate(passages) if each.part in ("assistant", "tool")
    }
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best is not None and shared[best] >= FEWEST_SHARED_PHRASES else None


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
