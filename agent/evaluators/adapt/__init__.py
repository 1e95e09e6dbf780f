"""Turns a user's file into the one text that is approved, tested and uploaded."""

from ...errors import BadInput
from ..remark import Remark
from ..spec import RESERVED_NAMES, CodeEvaluator, Language
from .javascript.adapting import adapt_javascript
from .python.adapting import adapt_python, function_names

__all__ = ["adapt", "function_names", "prefixed"]

MAX_SOURCE_LENGTH = 500_000


def adapt(
    source: str,
    suffix: str,
    *,
    default_name: str,
    name: str | None = None,
    prefix: str = "",
    function: str | None = None,
    for_dataset: bool = False,
) -> tuple[CodeEvaluator, list[Remark]]:
    """The evaluator, and warnings about the file."""
    if len(source) > MAX_SOURCE_LENGTH:
        raise BadInput(f"An evaluator has at most {MAX_SOURCE_LENGTH:,} characters; this one has {len(source):,}.")

    def name_for(own: str | None) -> str:
        return prefixed(prefix, name or (None if own in RESERVED_NAMES else own) or default_name)

    if suffix == ".py":
        adapted = adapt_python(source, function, name_for, for_dataset=for_dataset)
    else:
        adapted = adapt_javascript(source, function, name_for, typed=suffix == ".ts")
    language: Language = "python" if suffix == ".py" else "javascript"
    evaluator = CodeEvaluator(name=adapted.name, source=adapted.source, language=language)
    if not adapted.keyed_by_metric:
        return evaluator, []
    message = 'It returns {"metric": value}, which local experiments refuse, so a wrapper gives that a key and a score.'
    return evaluator, [Remark(kind="return_shape", message=message, fix='Return {"key", "score", "comment"}.')]


def prefixed(prefix: str, name: str) -> str:
    return name if name.startswith(prefix) else prefix + name
