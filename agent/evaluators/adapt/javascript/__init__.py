"""Reading and rewriting a JavaScript or TypeScript evaluator: see `LanguageSupport`."""

from .adapting import adapt
from .hidden_errors import hidden_error
from .scorer import constant_score_line, scoring_line, uses_example
from .slicing import score_only
from .static import static_problems, static_warnings
from .syntax import require_installed

__all__ = [
    "adapt",
    "constant_score_line",
    "hidden_error",
    "require_installed",
    "score_only",
    "scoring_line",
    "static_problems",
    "static_warnings",
    "uses_example",
]
