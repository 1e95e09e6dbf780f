"""Chooses the function that is the evaluator, and its name, in either language."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ...errors import BadInput
from ..spec import RESERVED_NAMES


@dataclass(frozen=True)
class AdaptOptions:
    suffix: str
    function: str | None
    for_dataset: bool
    name: str | None
    default_name: str
    prefix: str


@dataclass
class FeedbackKeys:
    """The keys that a function returns its score under, as far as its text tells."""

    written: set[str] = field(default_factory=set)
    any_computed: bool = False
    from_metric: bool = False
    """One of them comes from `{"metric": value}`."""

    @property
    def may_vary(self) -> bool:
        """If so, no name is forced on the result: that would hide from the checks that there are several metrics."""
        return len(self.written) > 1 or self.any_computed


def choose_function(wanted: str | None, defined: Collection[str], candidates: Sequence[str]) -> str:
    if wanted:
        if wanted not in defined:
            raise BadInput(f"There is no function named {wanted}. The file defines: {', '.join(defined) or 'none'}.")
        return wanted
    if not candidates:
        raise BadInput("There is no evaluator in the file. Define a function that takes the run.")
    if len(candidates) > 1:
        raise BadInput(f"Several functions could be the evaluator: {', '.join(candidates)}. Name one with --function.")
    return candidates[0]


def choose_name(options: AdaptOptions, keys: FeedbackKeys, function_name: str | None) -> str:
    """The name asked for; else the one key that the function returns, or its own name; else the default."""
    own_name = function_name
    if keys.written and not keys.may_vary:
        (own_name,) = keys.written
    if own_name in RESERVED_NAMES:
        own_name = None
    return prefixed(options.prefix, options.name or own_name or options.default_name)


def prefixed(prefix: str, name: str) -> str:
    return name if name.startswith(prefix) else prefix + name
