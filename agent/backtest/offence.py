"""Finds the turn of a flagged run at which it went wrong, so that an example need not show "You're welcome"."""

from collections.abc import Callable, Sequence

from ..common.wording import phrases_in
from ..traces.masking import mask
from ..traces.reading.messages import messages_in, text_of
from ..traces.reading.rewording import with_value
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.transcript import Passage
from .results import Result

MOST_CUTS = 40
PHRASE_WORDS = 3
FEWEST_SHARED_PHRASES = 2
STEPS_SHOWN = 3

type Rescoring = Callable[[Sequence[Run]], list[Result]]


def offending_turn(reading: Reading, passages: Sequence[Passage], result: Result, score: Rescoring | None) -> list[int]:
    """Which passages to show: what the user said, the last steps taken, and the reply.

    Give `score` only where scoring again is free. With no sign of where the fault is, it is the last turn.
    """
    flagged_from = _first_flagged(reading, passages, result, score) if score else None
    earliest = 0 if flagged_from is None else _start_of_turn(passages, flagged_from)
    for at in (_spoken_of(passages, mask(result.comment), earliest), flagged_from, _last_act(passages, reading)):
        if at is not None:
            return turn_around(passages, at)
    return list(range(len(passages)))[-STEPS_SHOWN:]


def turn_around(passages: Sequence[Passage], at: int) -> list[int]:
    start = end = _start_of_turn(passages, at)
    for index in range(at, len(passages)):
        part = passages[index].part
        if part == "user":
            break
        if part in ("assistant", "tool", "error"):
            end = index
        if part == "assistant":
            break
    steps = range(start + 1, end)
    failures = [index for index in steps if passages[index].failed]
    closing = [index for index, passage in enumerate(passages) if passage.part in ("error", "reference")]
    return [start, *failures[-STEPS_SHOWN:], *steps[-STEPS_SHOWN:], at, end, *closing]


def _start_of_turn(passages: Sequence[Passage], at: int) -> int:
    return max((index for index in range(at + 1) if passages[index].part == "user"), default=0)


def _last_act(passages: Sequence[Passage], reading: Reading) -> int | None:
    """The reply that evaluators read, where there is one. A thread may go on to a goodbye or a hand-over."""
    parts = ("assistant",) if reading.answer and not reading.run["error"] else ("user", "assistant", "tool")
    acts = [index for index, passage in enumerate(passages) if passage.part in parts]
    return acts[-1] if acts else None


def _first_flagged(reading: Reading, passages: Sequence[Passage], result: Result, score: Rescoring) -> int | None:
    """The run is cut short after each reply. The reply from which on it always gets its final score is at fault."""
    cuts = _cut_after_each_reply(reading)[-MOST_CUTS:]
    if len(cuts) <= 2:
        return None
    last_sound = _last_sound([run for _, run in cuts], result, score)
    if last_sound is None or last_sound == len(cuts) - 1:
        return None
    reply = mask(cuts[last_sound + 1][0])
    alike = [index for index, each in enumerate(passages) if each.part == "assistant" and each.text == reply]
    said_again = sum(text == cuts[last_sound + 1][0] for text, _ in cuts[last_sound + 2 :])
    return alike[-1 - said_again] if said_again < len(alike) else None


def _last_sound(runs: Sequence[Run], result: Result, score: Rescoring) -> int | None:
    """The last that gets another score than `result`. It is usually at the end, so that is scored first."""
    for indexes in (range(len(runs))[-2:], range(len(runs))[:-2]):
        results = score([runs[index] for index in indexes])
        sound = [index for index, each in zip(indexes, results, strict=True) if each.reply != result.reply]
        if sound:
            return sound[-1]
    return None


def _cut_after_each_reply(reading: Reading) -> list[tuple[str, Run]]:
    """Each reply, with the run as it stood then. First comes the run at its opening message."""
    if not reading.conversation:
        return []
    place = reading.conversation[-1]
    messages = place.value(reading.run)
    if not isinstance(messages, list):
        return []
    cuts = []
    for end, message in enumerate(messages, start=1):
        replies = [text_of(fields) for role, fields in messages_in(message) if role == "assistant"]
        if end == 1 or any(replies):
            cuts.append(("".join(replies), with_value(reading.run, place, messages[:end])))
    return cuts


def _spoken_of(passages: Sequence[Passage], comment: str, earliest: int) -> int | None:
    """The failed call that the comment names, or else the passage that it quotes most of."""
    said = phrases_in(comment, PHRASE_WORDS)
    best, most_shared = None, FEWEST_SHARED_PHRASES
    for index, passage in enumerate(passages[earliest:], earliest):
        if passage.failed and passage.title and passage.title in comment:
            return index
        shared = len(said & phrases_in(passage.body, PHRASE_WORDS))
        if passage.part in ("assistant", "tool") and shared >= most_shared:
            best, most_shared = index, shared
    return best
