"""A transcript in less room. Every cut is stated where it is made."""

from collections.abc import Mapping, Sequence

from .transcript import Passage

SHORTEST_CUT = 60
SPEECH_WEIGHT = 3
"""What was said gets this many times the room of a prompt, a tool's result or a document."""
MOST_PASSAGES = 80
OPENING_PASSAGES = 10


def abridged(passages: Sequence[Passage], characters: int) -> dict[str, str]:
    """Of a very long run, the opening and the end."""
    indexes = list(range(len(passages)))
    if len(indexes) > MOST_PASSAGES:
        del indexes[OPENING_PASSAGES : OPENING_PASSAGES - MOST_PASSAGES]
    return selected(passages, indexes, characters)


def selected(passages: Sequence[Passage], indexes: Sequence[int], characters: int) -> dict[str, str]:
    """These passages in about this many characters, under their numbers in the whole. The longest are cut first."""
    chosen = {index: passages[index] for index in sorted(set(indexes))}
    room = _room_for_each(chosen, characters)
    lines = {passage.heading(index): _cut(passage, room) for index, passage in chosen.items()}
    if len(chosen) < len(passages):
        lines["left out"] = f"{len(passages) - len(chosen):,} of its {len(passages):,} parts"
    return lines


def _room_for_each(passages: Mapping[int, Passage], characters: int) -> int:
    room = characters
    while room > SHORTEST_CUT and sum(len(_cut(passage, room)) for passage in passages.values()) > characters:
        room = max(int(room * 0.8), SHORTEST_CUT)
    return room


def _cut(passage: Passage, room: int) -> str:
    """A tool's arguments and result are cut apart, so that long arguments cannot hide a failure."""
    if passage.part in ("user", "assistant", "error"):
        room *= SPEECH_WEIGHT
    if passage.part == "error":
        passage = passage.model_copy(update={"text": _without_frames(passage.text)})
    result = passage.result and _first(passage.result, room)
    shorter = {"title": _first(passage.title, room), "text": _first(passage.text, room), "result": result}
    return passage.model_copy(update=shorter).body


def _without_frames(error: str) -> str:
    """A Python traceback says what went wrong before its frames, or else on its last line."""
    opening, has_frames, frames = error.partition("Traceback (most recent call last):")
    if not has_frames:
        return error
    return opening.strip() or frames.strip().rpartition("\n")[2] or error


def _first(text: str, room: int) -> str:
    cut = f"{text[:room]}… ({len(text) - room:,} more characters)"
    return cut if len(cut) < len(text) else text
