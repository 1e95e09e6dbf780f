"""Paths for a judge's variables. A judge runs no code, so it can only follow fixed keys and indexes."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..records import Run
from .places import OPEN, Place, Steps, path_text

_PATH_PUNCTUATION = frozenset(".[]")


def judge_path(steps: Steps) -> str:
    """A judge's paths begin with `input` or `output`."""
    side = str(steps[0]).removesuffix("s")
    return path_text((side, *steps[1:]))


def exact_steps(place: Place, texts: Sequence[tuple[Run, str]]) -> Steps | None:
    """A path at or below the place that gives just each run's text, if there is one."""
    if _followable(place.steps) != place.steps:
        return None
    for steps in _leaves(place, texts):
        leaf = Place(steps, "as_text")
        if _followable(steps) == steps and all(leaf.read(run) == text for run, text in texts):
            return steps
    return None


def enclosing_steps(places: Sequence[Place]) -> Steps:
    """The longest path that holds all these places, or else the first of them."""
    shared = places[0].steps
    for place in places[1:]:
        while place.steps[: len(shared)] != shared:
            shared = shared[:-1]
    return _followable(shared or places[0].steps)


def _followable(steps: Steps) -> Steps:
    """A judge cannot open JSON in a string, or name a key that has a dot or bracket in it."""
    for index, step in enumerate(steps):
        if step is OPEN or _PATH_PUNCTUATION.intersection(str(step)):
            return steps[:index]
    return steps


def _leaves(place: Place, texts: Sequence[tuple[Run, str]]) -> list[Steps]:
    """Where the first run that has a text holds it."""
    if place.reader == "as_text":
        return [place.steps]
    for run, text in texts:
        if text:
            return list(_paths_to(text, place.value(run), place.steps))
    return []


def _paths_to(text: str, value: Any, steps: Steps) -> Iterator[Steps]:
    """Counting from the end of a list first, since conversations grow there."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths_to(text, item, (*steps, key))
    elif isinstance(value, list) and value:
        for index in (-1, 0):
            yield from _paths_to(text, value[index], (*steps, index))
    elif value == text:
        yield steps
