"""The one reader of what an evaluator returns."""

import re
import reprlib
import sys
from typing import NamedTuple

from ...evaluators.adapt.protocol import CATEGORY, NOT_METRICS
from ...evaluators.scales import MAX_CATEGORY_LENGTH
from ...evaluators.spec import RESERVED_NAMES
from ..results import Score

MAX_COMMENT_LENGTH = 2000
SEVERAL_METRICS = "it returned several metrics: "
_SCORE_AS_TEXT = re.compile(r"true|false|0|1|-?[0-9]*\.[0-9]+", re.IGNORECASE)


class Metric(NamedTuple):
    key: str | None
    """None where LangSmith would use the rule's name."""
    score: Score | None
    comment: str
    value: str | None = None
    """A category, in place of a score."""


class SeveralMetrics(ValueError):
    def __init__(self, names: list[object]) -> None:
        super().__init__(SEVERAL_METRICS + storable(", ".join(map(str, names))))


def metric_of(returned: object) -> Metric:
    """Raises ValueError unless it is one finite metric, one category, or "not applicable"."""
    bare_name = CATEGORY if isinstance(returned, str) else "score"
    items = returned if isinstance(returned, dict) else {bare_name: returned}
    names = [name for name in items if name not in NOT_METRICS]
    if len(names) > 1:
        raise SeveralMetrics(names)
    name = names[0] if names else "score"
    if len(listed := _listed_keys(items.get(name))) > 1:
        raise SeveralMetrics(listed)
    score, key = items.get(name), items.get("key", None if name == "score" else name)
    value = None
    if isinstance(score, str) and name != "score":
        value = _category(score)
        score = None
        if name == CATEGORY:
            key = items.get("key")
    if score is not None and not isinstance(score, int | float):
        raise ValueError(f"its score is {reprlib.repr(score)}, not one boolean or number")
    if score is not None and not abs(score) <= sys.float_info.max:
        raise ValueError(f"its score is {reprlib.repr(score)}, not a finite number")
    if key is not None and (not isinstance(key, str) or not key.strip() or key in RESERVED_NAMES):
        raise ValueError(f"{reprlib.repr(key)} cannot be a metric's key")
    comment = items.get("comment") or items.get("reasoning") or ""
    return Metric(key and sys.intern(storable(key)), score, storable(str(comment)), value)


def _category(text: str) -> str:
    if _SCORE_AS_TEXT.fullmatch(text.strip()):
        raise ValueError(f"its score is the text {reprlib.repr(text)}, not one boolean or number")
    if not text.strip() or len(text) > MAX_CATEGORY_LENGTH:
        raise ValueError(f"its category has {len(text.strip()):,} characters, and one has 1 to {MAX_CATEGORY_LENGTH}")
    return storable(text)


def _listed_keys(value: object) -> list[object]:
    """Of a list of results, as in `{"results": [{"key": ...}, ...]}`."""
    if not isinstance(value, list):
        return []
    return [item["key"] for item in value if isinstance(item, dict) and "key" in item]


def storable(text: str) -> str:
    """Bounded, and without the half characters that slicing a JavaScript string leaves."""
    return text[:MAX_COMMENT_LENGTH].encode(errors="replace").decode()
