"""What evalsmith asks of a language. The packages `python` and `javascript` each provide it.

The *entry point* is the function that LangSmith calls. The *scorer* is the function that decides the score: the entry
point itself, or the user's function where the entry point is only a *wrapper* that evalsmith added.
"""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, Protocol

from ..remark import Remark
from .choosing import AdaptOptions

WRAPPER_NOTE = "What LangSmith calls. Added by evalsmith."
"""Every wrapper holds this, and is recognised by it."""

NOT_METRICS = ("key", "comment", "reasoning", "metadata")
"""Every other item of a returned dict is a metric."""

CATEGORY = "value"
"""`{"key": ..., "value": "billing"}` gives a category, as it does in a local `evaluate()`."""

EXPLANATIONS = ("comment", "reasoning")

RESULT_LIST = "results"
"""A local `evaluate()` takes several metrics as `{"results": [...]}`."""

HOSTED_PACKAGES = ("numpy", "pandas", "jsonschema", "scipy", "sklearn")
"""LangSmith's sandbox has these beside the standard library. Ours does not."""


class Adapted(NamedTuple):
    name: str
    source: str
    keyed_by_metric: bool = False
    """The file returns `{"metric": value}`."""


class CaughtError(NamedTuple):
    """An error that the evaluator caught, after which it read nothing more of the run."""

    error: str
    line: int
    handler_line: int
    is_lookup: bool


class RaisedError(NamedTuple):
    error: str
    line: int | None


class ErrorClues(NamedTuple):
    """What can be learnt by running an evaluator. Each list has an item for each sampled run that has an output."""

    caught: Sequence[CaughtError | None]
    first_read_line: int
    """Where it first reads data that the runs hold, or 0."""
    raised_by: Callable[[str], Sequence[RaisedError | None]]
    """Runs another source in the evaluator's place."""


class HiddenError(NamedTuple):
    clause: str
    """What hides it, such as "an except"."""
    raised: RaisedError


class LanguageSupport(Protocol):
    def require_installed(self) -> None:
        """Raises BadInput if reading or running the language needs a package that is absent."""

    def adapt(self, source: str, options: AdaptOptions) -> Adapted:
        """Gives the file an entry point that returns one named metric, changing as little of it as it can."""

    def static_problems(self, source: str, *, for_dataset: bool) -> list[Remark]:
        """What is wrong with the text. The methods below are only for a source that has no such problem."""

    def static_warnings(self, source: str) -> list[Remark]: ...

    def reads_statistics(self, source: str) -> bool:
        """Whether it seeks tokens, cost or earlier feedback on the run itself."""

    def scoring_line(self, source: str) -> int:
        """Where the scorer begins."""

    def constant_score_line(self, source: str) -> int | None:
        """Where the score is written, if every way out of the scorer gives the same literal."""

    def can_score(self, source: str) -> bool:
        """Whether some way out of the scorer may give a score, and not only "does not apply"."""

    def uses_example(self, source: str) -> bool:
        """Whether the scorer uses a parameter that is filled from the dataset's example."""

    def score_only(self, source: str, lines_run: Container[int]) -> str:
        """A copy without the comment, and without values that the score makes no use of. Every line stays in place."""

    def hidden_error(self, source: str, clues: ErrorClues) -> HiddenError | None:
        """The mistake, if every run ends in a clause that catches one and then makes up a score."""
