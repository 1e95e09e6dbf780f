"""The one reader of what an evaluator returns."""

import reprlib
import sys
from typing import NamedTuple

from ...evaluators.adapt.protocol import NOT_METRICS
from ...evaluators.spec import RESERVED_NAMES
from ..results import Score

MAX_COMMENT_LENGTH = 2000
SEVERAL_METRICS = "it returned several metrics: "


class Metric(NamedTuple):
    key: str | None
    """None where LangSmith would use the rule's name."""
    score: Score | None
    comment: str


class SeveralMetrics(ValueError):
    def __init__(self, names: list[object]) -> None:
        super().__init__(SEVERAL_METRICS + storable(", ".join(map(str, names))))


def metric_of(returned: object) -> Metric:
    """Raises ValueError unless it is one finite metric, or "not applicable"."""
    items = returned if isinstance(returned, dict) else {"score": returned}
    names = [name for name in items if name not in NOT_METRICS]
    if len(names) > 1:
        raise SeveralMetrics(names)
    name = names[0] if names else "score"
    if len(listed := _listed_keys(items.get(name))) > 1:
        raise SeveralMetrics(listed)
    score, key = items.get(name), items.get("key", None if name == "score" else name)
    if score is not None and not isinstance(score, int | float):
        raise ValueError(f"its score is {reprlib.repr(score)}, not one boolean or number")
    if score is not None and not abs(score) <= sys.float_info.max:
        raise ValueError(f"its score is {reprlib.repr(score)}, not a finite number")
    if key is not None and (not isinstance(key, str) or not key.strip() or key in RESERVED_NAMES):
        raise ValueError(f"{reprlib.repr(key)} cannot be a metric's key")
    comment = items.get("comment") or items.get("reasoning") or ""
    return Metric(key and storable(key), score, storable(str(comment)))


def _listed_keys(value: object) -> list[object]:
    """Of a list of results, as in `{"results": [{"key": ...}, ...]}`."""
    if not isinstance(value, list):
        return []
    return [item["key"] for item in value if isinstance(item, dict) and "key" in item]


def storable(text: str) -> str:
    """Bounded, and without the half characters that slicing a JavaScript string leaves."""
    return text[:MAX_COMMENT_LENGTH].encode(errors="replace").decode()
