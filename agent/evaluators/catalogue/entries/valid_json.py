"""The reply parses as JSON."""

import json

from ..alteration import Alteration, rewriting
from ..entry import CodeEntry
from ..example import Example


def valid_json(answer: str) -> tuple[bool, str]:
    try:
        json.loads(answer)
    except (ValueError, RecursionError) as error:
        return False, f"The reply is not JSON: {error}"
    return True, "The reply is JSON."


def _cut_short(answer: str, _: str) -> str:
    """Prose stays as it is: an evaluator that passed it must be checking the JSON of another field."""
    is_json, _ = valid_json(answer)
    return answer[: len(answer) // 2] if is_json else answer


VALID_JSON = CodeEntry(
    name="valid-json",
    rank=140,
    dimension="valid JSON",
    passes="the reply parses as JSON",
    fails="it does not",
    misses="Whether the JSON has the right fields and values.",
    concerns=(r"(?:valid|invalid|malformed|broken|unparse?able) json",),
    check=valid_json,
    defects=(Alteration("a cut-off answer", rewriting(_cut_short)),),
    examples=(
        Example("pass", "An object", answer='{"day": "Friday"}'),
        Example("pass", "A list, with white space around it", answer="\n[1, 2]\n"),
        Example("pass", "A brace inside a string", answer='{"note": "Ends with }", "late": null}'),
        Example("fail", "Prose"),
        Example("fail", "A code fence is not part of JSON", answer='```json\n{"day": "Friday"}\n```'),
        Example("fail", "Python's quotes", answer="{'day': 'Friday'}"),
        Example("fail", "The last brace is missing", answer='{"day": "Friday"'),
    ),
)
