"""A judge's variables for every message that one run holds, tool calls included."""

from collections import Counter

from ..traces.reading.judge_paths import enclosing_steps, judge_path
from ..traces.reading.places import Place, messages_at
from ..traces.reading.reader import Reader

RUNS_LOOKED_AT = 50


def conversation_variables(reader: Reader) -> dict[str, str]:
    """Empty unless some run holds more than one request and its reply."""
    readings = [reading for reading in reader.readings[:RUNS_LOOKED_AT] if reading.conversation]
    if not readings:
        return {}
    places = list(Counter(tuple(reading.conversation) for reading in readings).most_common(1)[0][0])

    def speakers(among: list[Place]) -> list[list[str]]:
        return [[role for role, _ in messages_at(among, each.run) if role != "system"] for each in readings]

    if max(map(len, speakers(places))) <= 2:
        return {}
    if len(places) == 1 or any("user" in roles for roles in speakers(places[-1:])):  # it returns the whole history
        return {"conversation": _judge_path(places[-1])}
    return {"conversation": _judge_path(places[0]), "continuation": _judge_path(places[-1])}


def _judge_path(place: Place) -> str:
    return judge_path(enclosing_steps([place]))
