"""Reading and rewriting a JavaScript or TypeScript evaluator: see `LanguageSupport`."""

from .adapting import adapt as adapt
from .hidden_errors import hidden_error as hidden_error
from .scorer import can_score as can_score
from .scorer import constant_score_line as constant_score_line
from .scorer import scoring_line as scoring_line
from .scorer import uses_example as uses_example
from .slicing import score_only as score_only
from .static import static_problems as static_problems
from .static import static_warnings as static_warnings
from .statistics import reads_statistics as reads_statistics
from .syntax import require_installed as require_installed
