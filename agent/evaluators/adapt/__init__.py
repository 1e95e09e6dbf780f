"""Turns a user's file into the one text that is approved, tested and uploaded."""

from functools import lru_cache

from ...errors import BadInput
from ..remark import Remark
from ..spec import CodeEvaluator, Language
from . import javascript, python
from .choosing import AdaptOptions, prefixed
from .protocol import LanguageSupport
from .python.adapting import function_names
from .statistics import may_read_statistics

__all__ = ["adapt", "function_names", "language_of", "needs_statistics", "prefixed"]

MAX_SOURCE_LENGTH = 500_000

_SUPPORT: dict[Language, LanguageSupport] = {"python": python, "javascript": javascript}
_LANGUAGE_BY_SUFFIX: dict[str, Language] = {".py": "python", ".js": "javascript", ".ts": "javascript"}


def language_of(evaluator: CodeEvaluator) -> LanguageSupport:
    return _SUPPORT[evaluator.language]


@lru_cache(64)
def needs_statistics(language: Language, source: str) -> bool:
    try:
        return may_read_statistics(source) and _SUPPORT[language].reads_statistics(source)
    except BadInput:  # text that cannot be parsed reads nothing, and the checks say why
        return False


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
    language = _LANGUAGE_BY_SUFFIX[suffix]
    options = AdaptOptions(
        suffix=suffix, function=function, for_dataset=for_dataset, name=name, default_name=default_name, prefix=prefix
    )
    adapted = _SUPPORT[language].adapt(source, options)
    evaluator = CodeEvaluator(name=adapted.name, source=adapted.source, language=language)
    if not adapted.keyed_by_metric:
        return evaluator, []
    message = 'It returns {"metric": value}, which local experiments refuse, so a wrapper gives that a key and a score.'
    return evaluator, [Remark(kind="return_shape", message=message, fix='Return {"key", "score", "comment"}.')]
