"""Tool calls that have no run of their own: one model call asks for each, and a later one is shown its result."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from ...common.records import Json
from ..records import Run
from .portable import has_failed, messages_in, text_of, tool_calls

_BEFORE_A_RESULT = re.compile(r"^(?:Observation:|(?=Error:))", re.MULTILINE)


def results_shown_to(model: Run) -> list[Json]:
    return [call for call in tool_calls(messages_in(model["inputs"])) if call["result"] is not None]


def untraced_calls(models: Sequence[Run], traced: Collection[str]) -> dict[int, list[Json]]:
    """By the `id()` of the model call that asked. A call that got no result is only a structured reply."""

    @cache
    def shown_at(place: int) -> list[Json]:
        return results_shown_to(models[place])

    found: dict[int, list[Json]] = {}
    for place, model in enumerate(models[:-1]):
        for call in tool_calls(messages_in(model["outputs"])):
            if call["name"] in traced:
                continue
            later = (_latest_like(call, shown_at(other)) for other in range(place + 1, len(models)))
            if answered := next(filter(None, later), None) or _answered_in_words(call, model, models[place + 1]):
                found.setdefault(id(model), []).append(answered)
    return found


def _latest_like(call: Json, shown: list[Json]) -> Json | None:
    """Earlier ones may be from earlier turns. A framework may also rewrite the arguments."""
    namesakes = [each for each in reversed(shown) if each["name"] == call["name"]]
    same = [each for each in namesakes if each["args"] == call["args"]]
    return next(iter(same or namesakes), None)


def _answered_in_words(call: Json, asker: Run, following: Run) -> Json | None:
    """Some agents write the call and its result into the next prompt as text."""
    before, after = _prompt_of(asker), _prompt_of(following)
    if not after.startswith(before.rstrip()):
        return None
    added = after[len(before.rstrip()) :]
    *earlier, result = _BEFORE_A_RESULT.split(added, maxsplit=1)
    if not earlier or call["name"] not in added:
        return None
    return call | {"result": result.strip(), "failed": has_failed(result.strip())}


def _prompt_of(model: Run) -> str:
    return "\n".join(text_of(fields) for _, fields in messages_in(model["inputs"]))
